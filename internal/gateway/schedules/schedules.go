// Package schedules turns each job that falls due into a message in the inbox, and counts how its run ends.
//
// The message commits together with the job's next time, under a lease, so a job fires once
// whichever process dies and however many there are. From there on it is a message like any other.
package schedules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/dispatch"
	"gatewayd/internal/store"
	"gatewayd/internal/tools/schedule"
)

const (
	workers = 32
	// accessTimeout bounds asking the platform about an owner, so that one that hangs holds up no other bot's jobs for long.
	accessTimeout = 5 * time.Second
	// retryPause is how long a job waits whose bot is not configured, or whose owner's access is unknown.
	retryPause = time.Minute
)

// An outcome is what became of a job that fell due. It is a metric label.
type outcome string

const (
	fired     outcome = "fired"
	skipped   outcome = "skipped" // its last run has not ended
	postponed outcome = "postponed"
	paused    outcome = "paused"
)

// Options configure a [Scheduler].
type Options struct {
	Bots        bots.Directory
	Store       *store.Store
	Log         *zap.Logger
	Registerer  prometheus.Registerer
	PoolMetrics *executor.Metrics
}

// Scheduler fires all bots' jobs.
type Scheduler struct {
	options Options
	loop    *dispatch.Loop[store.DueJob]
	due     *prometheus.CounterVec
}

// Start begins to fire jobs, starting with those whose time has passed.
func Start(ctx context.Context, options Options) *Scheduler {
	c := &Scheduler{options: options, due: promauto.With(options.Registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_schedules_due_total", Help: "Scheduled jobs that fell due, by what became of them.",
	}, []string{"outcome"})}
	for _, o := range []outcome{fired, skipped, postponed, paused} {
		c.due.WithLabelValues(string(o))
	}
	c.loop = dispatch.Start(ctx, dispatch.Options[store.DueJob]{
		Queue: options.Store.Schedules(),
		Pool:  executor.Options{Name: "schedules", Workers: workers, Metrics: options.PoolMetrics},
		Work:  c.work,
		Failed: func(d store.DueJob, err error) {
			if !errors.Is(err, store.ErrLeaseLost) {
				options.Log.Error("a job was not fired and will be tried again", zap.Int64("schedule", d.ID), zap.Error(err))
			}
		},
		Log: options.Log,
	})
	return c
}

// Stop fires no more jobs. One that it cuts short fires at the next start.
func (c *Scheduler) Stop(ctx context.Context) {
	if err := c.loop.Stop(ctx); err != nil {
		c.options.Log.Warn("jobs were cut short and will fire at the next start")
	}
}

func (c *Scheduler) work(ctx context.Context, d store.DueJob, _ <-chan struct{}) error {
	bot := c.options.Bots(chat.BotID(d.Job.Owner.Bot))
	hindrance, known := c.hindrance(ctx, bot, d.Job)
	result := postponed
	err := c.options.Store.Write(ctx, func(tx *store.Tx) (err error) {
		switch {
		case !known:
			return tx.PostponeJob(d.Lease, retryPause)
		case hindrance == "":
			result, err = fire(tx, bot, d)
			return err
		}
		job, err := tx.LockClaimedJob(d.Lease)
		if result = paused; err != nil {
			return err
		}
		return pause(tx, bot, job, hindrance)
	})
	if err == nil {
		c.due.WithLabelValues(string(result)).Inc()
	}
	return err
}

// hindrance returns why a job may not run any more, if that can be known now.
func (c *Scheduler) hindrance(ctx context.Context, bot *bots.Bot, job assistant.Job) (_ assistant.Pause, known bool) {
	person, in := chat.UserID(job.Owner.Person), chat.ChatID(job.Owner.Chat)
	if bot == nil {
		return "", false
	}
	if !slices.Contains(bot.Agent(in).Config().Tools, schedule.Name) {
		return assistant.NoTool, true
	}
	ctx, cancel := context.WithTimeout(ctx, accessTimeout)
	defer cancel()
	admitted, err := access.Admits(ctx, c.options.Store.Read(ctx), bot, person, in)
	switch {
	case err != nil, !admitted && bot.Departments.InDoubt(person):
		bot.Log.Warn("cannot tell whether a job's owner still has access; the job waits", zap.Int64("schedule", job.ID), zap.Error(err))
		return "", false
	case !admitted:
		return assistant.NoAccess, true
	}
	return "", true
}

// fire advances a job and, unless its last run is still open, puts a new one in the inbox.
// That passes by admission, so its text is never taken for a command.
func fire(tx *store.Tx, bot *bots.Bot, d store.DueJob) (outcome, error) {
	run := runOf(d.Job, tx.Now())
	conversation, err := tx.OpenConversation(bot.ConversationOf(run), "")
	if err != nil {
		return "", err
	}
	job, err := tx.LockClaimedJob(d.Lease)
	if err != nil {
		return "", err
	}
	busy, err := tx.HasOpenRun(job)
	if err != nil {
		return "", err
	}
	if job.Next = job.Timetable.Next(tx.Now()); busy {
		return skipped, tx.SaveJob(job)
	}
	job.Owner.Conversation = conversation.ID
	item := store.InboxItem{Bot: bot.Name, Conversation: conversation.ID, State: store.Waiting, Message: run, Mode: store.Queue, Job: job.ID}
	return fired, errors.Join(tx.SaveJob(job), tx.Accept(item))
}

// runOf makes up the message that asks for a job's run.
func runOf(job assistant.Job, now time.Time) chat.Message {
	owner := job.Owner
	return chat.Message{
		ID:   chat.MessageID(fmt.Sprintf("schedule/%d/%d", job.ID, now.UnixMilli())),
		Chat: chat.ChatID(owner.Chat), Thread: chat.ThreadID(job.Thread), Direct: owner.Direct, Mentioned: true,
		Anchor: cmp.Or(chat.MessageID(job.Anchor), chat.NoAnchor),
		Sender: chat.Person{ID: chat.UserID(owner.Person), Name: owner.Name}, Created: now,
		Text: job.Prompt + "\n\n" + fmt.Sprintf(runNote, job.ID, job.Timetable.Clock(job.Next), silence),
	}
}
