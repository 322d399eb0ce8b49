package turns

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/dispatch"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/people"
	"gatewayd/internal/gateway/tasks"
	"gatewayd/internal/llm"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tracing"
	"gatewayd/internal/transcript"
)

var errStopped = errors.New("a person stopped the turn")

// A turn is the work done under one claim of a conversation: a new turn, the rest of an open one, or a command.
type turn struct {
	runner       *Runner
	store        *store.Store
	bot          *bots.Bot
	agent        *agent.Agent
	conversation store.Conversation
	// transact runs a transaction. Unless the turn is stateless, it is fenced by the conversation's lease.
	transact func(context.Context, func(*store.Tx) error) error
	// changes is nil if the turn is stateless.
	changes *dispatch.Changes
	// waiting is what the claim or [turn.begin] left waiting, until [turn.waitingItems] has used it.
	waiting knownItems
	// resumed means that the turn began under an earlier claim.
	resumed bool
	share   *memlimit.Share
	// sizeChecked is set once this claim has compared the stored size of the prompt with its entries.
	sizeChecked bool

	entries  []transcript.Entry // the recent transcript, which ends with this turn
	texts    *llm.TextCache     // for the prompts that are made of entries
	asker    store.Profile      // of the person whose turn it is
	account  *tokenAccount
	progress progress
	span     *tracing.Span
	// hasAdminTools is the value of [tools.Scope.Admin].
	hasAdminTools bool
	// task is nil unless the turn is a task. reported is the zero value unless the turn is the report of background tasks.
	task     *tasks.Running
	reported store.Delegation
	// job is the zero value unless the turn is the run of a job that still exists.
	job assistant.Job
	// modelWait is the zero value unless the turn has waited for its model under an earlier claim.
	modelWait store.ModelWait
	// previewState belongs to the preview's goroutine while that runs.
	previewState chat.PreviewState
	// savedShownText is set once this claim has stored text with [turn.saveShownText].
	savedShownText atomic.Bool

	// takenMu guards the fields below against the goroutine that runs watch.
	// The turn's own goroutine is their only other user, and reads them without the lock.
	takenMu sync.Mutex
	// taken holds the inbox items that the turn answers. They all have the same sender.
	taken []store.InboxItem
	// requestLanguage is the language of the latest taken message, or empty if that is unknown.
	// It is kept because detecting it reads the whole text.
	requestLanguage chat.Language
	// interrupt interrupts the current model call. It is set to nil once it has been called.
	interrupt context.CancelFunc
}

func newTurn(r *Runner, bot *bots.Bot, c store.Conversation) *turn {
	return &turn{
		runner:       r,
		store:        r.options.Store,
		bot:          bot,
		agent:        bot.AgentOf(c.Key),
		conversation: c,
		texts:        &llm.TextCache{},
		previewState: c.Preview,
		transact: func(ctx context.Context, fn func(*store.Tx) error) error {
			if c.Parent != 0 {
				return r.options.Store.FencedTask(ctx, c, fn)
			}
			return r.options.Store.Fenced(ctx, c.Lease, fn)
		},
	}
}

// run works on the conversation until its turn ends or waits. If it returns nil, it has released the conversation.
func (t *turn) run(ctx context.Context) (err error) {
	opened, err := t.open(ctx)
	if err != nil || !opened {
		return err
	}
	ctx = t.startSpan(ctx)
	defer func() { t.endSpan(err) }()
	if err := t.reportDamage(); err != nil {
		return err
	}
	if err := t.loadDelegation(ctx); err != nil {
		return err
	}
	if err := t.loadJob(ctx); err != nil {
		return err
	}
	t.account = newTokenAccount(t)
	if err := t.restoreProgress(ctx); err != nil {
		return err
	}
	switch {
	case t.conversation.Stopping:
		return t.finish(endingWith(transcript.Stopped))
	case t.isDamaged():
		return t.finish(damagedEnding())
	case t.conversation.Crashes >= store.MaxCrashes:
		return t.finish(endingWith(transcript.Crashed))
	case t.conversation.MustEnd:
		return t.finish(endingWith(transcript.OutOfTime))
	case !t.bot.MayDelegateTo(t.conversation.Key.Chat, t.conversation.Key.Agent):
		return t.finish(agent.Ending{End: transcript.End{Outcome: transcript.Failed, Cause: causeNotDelegate}})
	}

	if err := t.loadAsker(ctx); err != nil {
		return err
	}
	if err := t.loadRights(ctx); err != nil {
		return err
	}
	if err := t.collectHeldFiles(ctx); err != nil {
		return err
	}
	done := t.runner.options.Metrics.trackActive(t.bot.Name)
	defer done()
	ending, err := t.runAgent(ctx)
	switch {
	case errors.Is(err, errStopped):
		return t.finish(endingWith(transcript.Stopped))
	case errors.Is(err, errNoMemory):
		return t.waitForMemory()
	case err != nil:
		chargesErr := t.commitCharges()
		return errors.Join(err, chargesErr)
	case !ending.WaitUntil.IsZero():
		return t.suspend(ending.WaitUntil)
	case ending.Outage != nil:
		return t.waitForModel(ctx, ending)
	}
	t.endModelWait(ctx)
	return t.finish(ending)
}

// runnable reports whether the turn may do any work. One that is stopped, is out of time or has crashed too often is only finished.
func (t *turn) runnable() bool {
	return !t.conversation.Stopping && !t.conversation.MustEnd && t.conversation.Crashes < store.MaxCrashes
}

// runAgent runs the agent, with a goroutine that watches the conversation and one that shows the preview.
// Both have ended by the time that it returns. The watcher starts at the conversation's first change. A renewal
// of the lease counts as one, so the senders of messages that were already queued are also told that they must wait.
func (t *turn) runAgent(ctx context.Context) (agent.Ending, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	waitForWatcher := runLater(t.changes.AfterFirst, func() { t.watch(ctx, cancel) })
	defer waitForWatcher()
	defer cancel(nil)
	if refusal := t.refusalOfCommand(ctx); refusal != nil {
		return *refusal, context.Cause(ctx)
	}
	step, _ := transcript.OpenTurn(t.entries).CurrentStep()
	t.progress.checkingWait.Store(step.WaitID != "" || t.waitsForModel())
	preview := &previewRunner{turn: t}
	preview.start(ctx)
	defer preview.stop()

	return t.agent.Run(ctx, agent.Turn{
		Journal:  t,
		Account:  t.account,
		Approver: explainingApprover{Approver: t.runner.options.NewApprover(t.bot, t), turn: t, preview: preview},
		Progress: &t.progress,
		Texts:    t.texts,
		Scope:    t.scope(),
		Prompt:   t.prompt(),
		TimeLeft: t.timeLeft(),
		Model:    t.conversation.Model,
		Watched:  t.watched(),
		Log:      t.log(),

		Moderator:     t.moderator(),
		WaitsForModel: t.agent.Config().WaitForModel > 0,
	})
}

// Conversation implements [waits.Turn].
func (t *turn) Conversation() store.Conversation { return t.conversation }

// Request returns the latest of the turn's messages, which is the one that the reply answers.
func (t *turn) Request() chat.Message { return t.taken[len(t.taken)-1].Message }

// Language returns the language of the gateway's own phrases in this turn.
func (t *turn) Language() chat.Language {
	if first := t.taken[0]; first.Delegation != 0 { // a model may have written its text
		return t.bot.Language(first.Language)
	}
	return t.bot.Language(cmp.Or(t.requestLanguage, t.conversation.Language))
}

// addTaken adds items to those that the turn answers.
func (t *turn) addTaken(items []store.InboxItem) {
	if len(items) == 0 {
		return
	}
	t.taken = append(t.taken, items...)
	request := t.Request()
	t.requestLanguage = cmp.Or(request.Language, i18n.Detect(request.Text))
}

// Read implements [waits.Turn].
func (t *turn) Read(ctx context.Context) store.Queries { return t.store.Read(ctx) }

// CanWait implements [waits.Turn].
func (t *turn) CanWait() bool { return true }

// isScheduledRun reports whether a job started the turn, so that no person is waiting for it.
func (t *turn) isScheduledRun() bool { return t.taken[0].Job != 0 }

// scope tells tools for whom, and where, they are running.
func (t *turn) scope() tools.Scope {
	key := t.conversation.Key
	request := t.Request()
	return tools.Scope{
		Bot:           string(key.Bot),
		Conversation:  t.conversation.ID,
		Epoch:         t.conversation.Epoch,
		Chat:          string(key.Chat),
		Thread:        string(key.Thread),
		Direct:        request.Direct,
		User:          string(request.Sender.ID),
		UserName:      cmp.Or(people.CleanName(request.Sender.Name), t.asker.Name),
		Zone:          people.Zone(t.asker),
		ZoneChosen:    t.asker.Zone != "",
		Admin:         t.hasAdminTools,
		Guest:         t.bot.IsGuest(request.Sender.ID),
		Message:       string(request.ReplyAddress().ReplyTo),
		Language:      t.Language(),
		SharedGroup:   !request.Direct && t.bot.SharesConversation(key.Chat),
		AnswersInChat: t.answersInChat(),
		Unattended:    t.isUnattended(),
		Task:          t.isTask(),
		ParentAccess:  t.parentAccess(),
		Delegator:     t.delegator(),
		Workspace:     t.bot.Workspace(key),
		Disk:          t.bot.Disk,
		Documents:     t.bot.Documents,
		SavedFiles:    t.savedFilesLister(),

		LookUpDepartments: func(ctx context.Context) ([]string, error) {
			return t.bot.People.Departments.Of(ctx, request.Sender.ID)
		},
	}
}

func (t *turn) log() *zap.Logger {
	trace := zap.Skip()
	if id := t.span.TraceID(); id != "" {
		trace = zap.String("trace_id", id)
	}
	return t.bot.Log.WithLazy(zap.Int64("conversation", t.conversation.ID), zap.Int64("turn", int64(t.conversation.Turn)), trace)
}
