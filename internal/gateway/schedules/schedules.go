// Package schedules turns each job that falls due into a message in the inbox, and records how its run ends.
//
// The message commits together with the job's next time, under a lease. So a job fires once, however many
// processes there are and whichever of them dies. From there on the run is a message like any other.
package schedules

import (
	"context"
	"errors"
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
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/schedule"
	"gatewayd/internal/tracing"
)

const (
	workers = 32
	// accessTimeout bounds the check of an owner's access, so that a platform that hangs does not hold up other bots' jobs.
	accessTimeout = 5 * time.Second
	// retryPause is how long a job waits if its bot is not configured, or its owner's access is unknown.
	retryPause = time.Minute
)

// An outcome is what became of a job that fell due. It is a metric label.
type outcome string

const (
	fired     outcome = "fired"
	skipped   outcome = "skipped" // the job's last run has not ended
	dayOff    outcome = "day_off" // the job keeps to working days
	postponed outcome = "postponed"
	paused    outcome = "paused"
)

// Options configure a [Scheduler].
type Options struct {
	Bots        bots.Directory
	Store       *store.Store
	Log         *zap.Logger
	Tracer      *tracing.Tracer
	Registerer  prometheus.Registerer
	PoolMetrics *executor.Metrics
}

// Scheduler fires all bots' jobs.
type Scheduler struct {
	options  Options
	loop     *dispatch.Loop[store.DueJob]
	outcomes *prometheus.CounterVec
}

// Start begins to fire jobs, first those whose time has passed. Only Stop ends it; ctx does not.
func Start(ctx context.Context, options Options) *Scheduler {
	s := &Scheduler{options: options}
	s.outcomes = promauto.With(options.Registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_schedules_due_total",
		Help: "Scheduled jobs that fell due, by what became of them.",
	}, []string{"outcome"})
	for _, o := range []outcome{fired, skipped, dayOff, postponed, paused} {
		s.outcomes.WithLabelValues(string(o))
	}
	s.loop = dispatch.Start(ctx, dispatch.Options[store.DueJob]{
		Queue:  options.Store.Schedules(),
		Pool:   executor.Options{Name: "schedules", Workers: workers, Metrics: options.PoolMetrics},
		Work:   s.handleDue,
		Failed: s.logFailure,
		Log:    options.Log,
	})
	return s
}

// Stop fires no more jobs. A job that it cuts short fires at the next start.
func (s *Scheduler) Stop(ctx context.Context) {
	if err := s.loop.Stop(ctx); err != nil {
		s.options.Log.Warn("jobs were cut short and will fire at the next start")
	}
}

func (s *Scheduler) logFailure(due store.DueJob, err error) {
	if !errors.Is(err, store.ErrLeaseLost) {
		s.options.Log.Error("a job was not fired and will be tried again", zap.Int64("schedule", due.ID), zap.Error(err))
	}
}

// handleDue fires, postpones or pauses a claimed job.
func (s *Scheduler) handleDue(ctx context.Context, due store.DueJob, _ *dispatch.Changes) error {
	bot := s.options.Bots(chat.BotID(due.Job.Owner.Bot))
	span := s.options.Tracer.StartJob(ctx, due.Job.Owner.Bot, due.ID)
	defer span.End()
	ctx = span.Within(ctx)
	reason, known := s.reasonToPause(ctx, bot, due.Job)
	var result outcome
	err := s.options.Store.Write(ctx, func(tx *store.Tx) (err error) {
		switch {
		case !known:
			result = postponed
			err = tx.PostponeJob(due.Lease, retryPause)
		case reason != "":
			result = paused
			err = pauseDue(tx, bot, due, reason)
		default:
			result, err = fire(tx, bot, due)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.outcomes.WithLabelValues(string(result)).Inc()
	span.SetOutcome(string(result))
	return nil
}

// reasonToPause returns why a job may no longer run, or "" if it may. known is false if that cannot be told now.
// A run goes into the inbox without the access check that other messages get, so its owner's access is checked here.
func (s *Scheduler) reasonToPause(ctx context.Context, bot *bots.Bot, job assistant.Job) (reason assistant.PauseReason, known bool) {
	if bot == nil {
		return "", false
	}
	if job.Damaged {
		return assistant.PausedDamaged, true
	}
	owner := chat.UserID(job.Owner.Person)
	in := chat.ChatID(job.Owner.Chat)
	ctx, cancel := context.WithTimeout(ctx, accessTimeout)
	defer cancel()
	hasTool, err := hasScheduleTool(ctx, bot, owner, in)
	if err != nil {
		bot.Log.Warn("cannot tell whether a job's owner may still use schedules; the job waits", zap.Int64("schedule", job.ID), zap.Error(err))
		return "", false
	}
	if !hasTool {
		return assistant.PausedNoTool, true
	}
	hasAccess, err := access.CheckOwner(ctx, s.options.Store.Read(ctx), bot, owner, in)
	if err == nil && hasAccess {
		return "", true
	}
	if err != nil || bot.People.Departments.LookupFailing(owner) {
		bot.Log.Warn("cannot tell whether a job's owner still has access; the job waits", zap.Int64("schedule", job.ID), zap.Error(err))
		return "", false
	}
	return assistant.PausedNoAccess, true
}

// hasScheduleTool reports whether the agent that answers a person in a chat offers them the tool schedule.
func hasScheduleTool(ctx context.Context, bot *bots.Bot, person chat.UserID, in chat.ChatID) (bool, error) {
	routed, err := bot.RoutedFor(ctx, person, in)
	if err != nil {
		return false, err
	}
	settings := routed.Agent(in).Config()
	if !slices.Contains(settings.Tools, schedule.Name) {
		return false, nil
	}
	return settings.ToolAccess.Allows(ctx, tools.Scope{
		User:              string(person),
		LookUpDepartments: func(ctx context.Context) ([]string, error) { return bot.People.Departments.Of(ctx, person) },
	}, schedule.Name)
}

func pauseDue(tx *store.Tx, bot *bots.Bot, due store.DueJob, reason assistant.PauseReason) error {
	job, err := tx.LockClaimedJob(due.Lease)
	if err != nil {
		return err
	}
	if job.Damaged {
		if err := reportDamaged(tx, bot, job); err != nil {
			return err
		}
	}
	return pauseJob(tx, bot, job, reason)
}

// skipDayOff gives a job its next time, even if that is on a day off too, since the calendar may yet change.
func skipDayOff(tx *store.Tx, due store.DueJob) error {
	job, err := tx.LockClaimedJob(due.Lease)
	if err != nil {
		return err
	}
	job.Next = job.Timetable.Next(tx.Now())
	return tx.SaveJob(job)
}

// fire gives a job its next time and, unless its last run is still open, puts a new run in the inbox.
// It stores the inbox item itself, so a job's prompt is never read as a command.
func fire(tx *store.Tx, bot *bots.Bot, due store.DueJob) (outcome, error) {
	// After downtime the time that fell due may be on a day off while a later one, which was missed too, is not.
	at := bot.Calendar.FirstRun(due.Job.Timetable, due.Job.Next)
	if !at.Equal(due.Job.Next) && (at.IsZero() || at.After(tx.Now())) {
		return dayOff, skipDayOff(tx, due)
	}
	due.Job.Next = at
	run := runMessage(due.Job, tx.Now())
	conversation, err := tx.OpenConversation(bot.ConversationOf(run), "")
	if err != nil {
		return "", err
	}
	job, err := tx.LockClaimedJob(due.Lease)
	if err != nil {
		return "", err
	}
	stillRunning, err := tx.HasOpenRun(job)
	if err != nil {
		return "", err
	}
	job.Next = job.Timetable.Next(tx.Now())
	if stillRunning {
		return skipped, tx.SaveJob(job)
	}
	job.Owner.Conversation = conversation.ID
	if err := tx.SaveJob(job); err != nil {
		return "", err
	}
	return fired, tx.Accept(store.InboxItem{
		Bot:          bot.Name,
		Conversation: conversation.ID,
		State:        store.Waiting,
		Message:      run,
		Mode:         store.Queue,
		Job:          job.ID,
	})
}
