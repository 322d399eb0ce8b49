package turns

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/turns/enrich"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// maxCrashes is how many processes may die during one turn before it is set aside.
const maxCrashes = 3

var errStopped = errors.New("a person stopped the turn")

// A turn is one claim's work on a conversation: a new turn, the rest of an open one, or a command.
type turn struct {
	runner       *Runner
	store        *store.Store
	bot          *bots.Bot
	agent        *agent.Agent
	conversation store.Conversation
	// transact runs a write for as long as the turn holds its conversation.
	transact func(context.Context, func(*store.Tx) error) error

	entries  []transcript.Entry
	taken    []store.InboxItem // the messages that it answers, which all have one sender
	account  *account
	progress progress
	// previewState belongs to the preview's goroutine while that runs.
	previewState chat.PreviewState

	mail      sync.Mutex    // keeps the watcher from acting on messages that are being collected
	interrupt chan struct{} // nil once closed
}

func newTurn(r *Runner, bot *bots.Bot, c store.Conversation) *turn {
	return &turn{
		runner: r, store: r.options.Store, bot: bot, agent: bot.Agent(c.Key.Chat), conversation: c, previewState: c.Preview,
		transact: func(ctx context.Context, fn func(*store.Tx) error) error {
			return r.options.Store.Fenced(ctx, c.Lease, fn)
		},
	}
}

func (t *turn) run(ctx context.Context, news <-chan struct{}) error {
	if open, err := t.open(ctx); err != nil || !open {
		return err
	}
	t.account = newAccount(t)
	switch {
	case t.conversation.Stopping:
		return t.finish(ended(transcript.Stopped))
	case t.conversation.Crashes >= maxCrashes:
		return t.finish(ended(transcript.Crashed))
	}

	defer t.runner.options.Metrics.begin(t.bot.Name)()
	switch ending, err := t.runAgent(ctx, news); {
	case errors.Is(err, errStopped):
		return t.finish(ended(transcript.Stopped))
	case err != nil:
		return errors.Join(err, t.commit(func(*store.Tx) error { return nil })) // what it has spent still counts
	case !ending.WaitUntil.IsZero():
		return t.suspend(ending.WaitUntil)
	default:
		return t.finish(ending)
	}
}

// fit reports whether the turn is to do any work at all.
func (t *turn) fit() bool { return !t.conversation.Stopping && t.conversation.Crashes < maxCrashes }

func (t *turn) intake() enrich.Enricher {
	return enrich.Enricher{Bot: t.bot, Store: t.store, Conversation: t.conversation, Log: t.log()}
}

func ended(outcome transcript.Outcome) agent.Ending {
	return agent.Ending{End: transcript.End{Outcome: outcome}}
}

// open loads the open turn, or begins one with the first waiting message. If
// there is no turn to run, it has released the conversation.
func (t *turn) open(ctx context.Context) (open bool, err error) {
	q, id := t.store.Read(ctx), t.conversation.ID
	if t.taken != nil { // it began with the claim
		t.entries, err = q.Recent(t.conversation)
		return true, err
	}
	if t.conversation.Turn != 0 {
		if t.taken, err = q.Items(id, store.Taken); err != nil {
			return false, err
		}
		if t.entries, err = q.Recent(t.conversation); err == nil && t.fit() {
			t.gather(ctx, nil, func(ctx context.Context) { t.intake().Restore(ctx, transcript.OpenTurn(t.entries)) })
			t.conversation.Stopping, err = q.Stopping(id)
		}
		return true, err
	}

	waiting, err := q.Items(id, store.Waiting)
	if err != nil {
		return false, err
	}
	items := joining(nil, waiting)
	if len(waiting) > 0 && waiting[0].Command != "" {
		if t.fit() {
			return false, t.runCommand(waiting[0])
		}
		items = waiting[:1] // it keeps crashing, so it gets a turn in which to be set aside
	}
	if until := t.awaitingText(items); until.After(q.Now()) && len(items) == len(waiting) {
		return false, t.commit(func(tx *store.Tx) error { return tx.Release(id, until) })
	}
	if t.entries, err = q.Recent(t.conversation); err != nil {
		return false, err
	}
	if err := t.take(ctx, items); err != nil {
		return false, err
	}
	if len(t.taken) == 0 {
		return false, t.commit(t.release)
	}
	return true, nil
}

// runCommand runs a command that had to wait until no turn was open.
func (t *turn) runCommand(item store.InboxItem) error {
	return t.commit(func(tx *store.Tx) error {
		c, err := tx.Conversation(t.conversation.ID)
		if err != nil {
			return err
		}
		if item, err = tx.Item(item.Bot, item.Message.ID); err != nil {
			return err
		}
		if cmd := commands.Named(item.Command); cmd != nil && item.State == store.Waiting {
			if err := cmd.RunWaiting(commands.NewCall(tx, t.bot, c, item)); err != nil {
				return err
			}
		} else if _, err := tx.Settle(item.ID, store.Done, "command"); err != nil {
			return err
		}
		return t.release(tx)
	})
}

// runAgent runs the agent beside the goroutines that serve it, and outlives them on every path.
func (t *turn) runAgent(ctx context.Context, news <-chan struct{}) (agent.Ending, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer cancel(nil)
	helpers.Go(func() { t.watch(ctx, news, cancel) })
	if previewer, ok := t.bot.Adapter.(chat.Previewer); ok && !t.unattended() {
		preview := t.newPreview(previewer)
		step, _ := transcript.OpenTurn(t.entries).Current()
		t.progress.checking.Store(step.Waiting != "")
		helpers.Go(func() { preview.run(ctx) })
	}

	return t.agent.Run(ctx, agent.Turn{
		Journal: t, Account: t.account, Approver: t, Progress: &t.progress,
		Scope: t.scope(), Prompt: t.bot.Prompt(t.conversation.Key.Chat), Model: t.conversation.Model, Watched: t.watched(), Log: t.log(),
	})
}

func (t *turn) release(tx *store.Tx) error { return tx.ReleaseAfterWork(t.conversation.ID) }

// request is the latest of the turn's messages, which the reply answers.
func (t *turn) request() chat.Message { return t.taken[len(t.taken)-1].Message }

// unattended reports whether the turn is a job's run.
func (t *turn) unattended() bool { return t.taken[0].Job != 0 }

func (t *turn) scope() tools.Scope {
	key, request, name := t.conversation.Key, t.request(), ""
	if first := transcript.OpenTurn(t.entries)[0].User; first.Author == "" {
		name = first.Speaker
	}
	return tools.Scope{
		Bot: string(key.Bot), Conversation: t.conversation.ID, Epoch: t.conversation.Epoch, Chat: string(key.Chat), Thread: string(key.Thread),
		Direct: request.Direct, User: string(request.Sender.ID), Admin: t.bot.IsAdmin(request.Sender.ID),
		UserName: cmp.Or(name, request.Sender.Name), Guest: t.bot.IsGuest(request.Sender.ID),
		Message: string(request.ReplyAddress().ReplyTo), Unattended: t.unattended(), Workspace: t.bot.Workspace(key),
	}
}

func (t *turn) log() *zap.Logger {
	return t.bot.Log.WithLazy(zap.Int64("conversation", t.conversation.ID), zap.Int64("turn", int64(t.conversation.Turn)))
}
