// Package turns runs the conversations that have work, one turn at a time each, on one bounded pool.
package turns

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/dispatch"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/store"
)

const (
	// commitTimeout bounds the commits that only release a conversation. If one fails, the lease runs out instead.
	commitTimeout = 3 * time.Second
	// unknownBotDelay is how long work for a bot that is not configured is put off. It is kept in case the bot returns.
	unknownBotDelay = time.Minute
)

// Options configure a [Runner].
type Options struct {
	Workers int
	// TaskTimeout is the Timeout of [bots.TaskLimits].
	TaskTimeout time.Duration
	// Memory is the pool from which each turn takes its share.
	Memory *memlimit.Pool
	// TranscriptCacheSize is how many bytes of transcripts are kept between turns.
	TranscriptCacheSize int64
	Bots                bots.Directory
	Store               *store.Store
	// NewApprover returns the approver for one turn's tool calls.
	NewApprover func(*bots.Bot, waits.Turn) agent.Approver
	Log         *zap.Logger
	Metrics     *Metrics
	PoolMetrics *executor.Metrics
}

// Runner runs turns on pools that it owns. Once stopped, it never starts another turn.
type Runner struct {
	options          Options
	loop             *dispatch.Loop[claim]
	statelessPool    *executor.Pool
	transcripts      transcriptCache
	unsubscribe      func()
	stopIntercepting func()
	// commits is the context of turns' commits. It ends when Stop cuts turns short.
	commits    context.Context
	endCommits context.CancelFunc
}

// Start begins to run turns, starting with those that an earlier process left.
//
// A turn starts in one of two ways. Usually the transaction that makes a conversation due also claims it, through
// [store.Store.Intercept]. If the pool is full or another process made it due, the dispatch loop claims it later.
func Start(ctx context.Context, options Options) *Runner {
	r := &Runner{options: options, transcripts: transcriptCache{maxBytes: options.TranscriptCacheSize}}
	r.commits, r.endCommits = context.WithCancel(context.WithoutCancel(ctx))
	r.statelessPool = executor.New(context.WithoutCancel(ctx), executor.Options{
		Name: "completions", Workers: MaxStatelessTurns, Metrics: options.PoolMetrics,
	})
	started := make(chan struct{}) // the loop may claim a task, and that task may end, before r.loop is set
	defer close(started)
	wake := func() {
		<-started
		r.loop.Wake()
	}
	r.loop = dispatch.Start(ctx, dispatch.Options[claim]{
		Queue:  newPriorityQueue(options, wake),
		Pool:   executor.Options{Name: "turns", Workers: options.Workers, Metrics: options.PoolMetrics},
		Work:   r.work,
		Failed: r.handleFailure,
		Log:    options.Log,
	})
	r.unsubscribe = options.Store.Subscribe(func(n store.Notice) {
		if n.Conversation != 0 {
			r.loop.NotifyChanged(n.Conversation)
		}
	})
	r.stopIntercepting = options.Store.Intercept(func(tx *store.Tx, n store.Notice) (bool, error) {
		if n.Conversation == 0 {
			return false, nil
		}
		return r.loop.Offer(tx, func() (claim, error) { return r.claimWithShare(tx, n.Conversation) })
	})
	r.loop.Wake()
	return r
}

// Stop starts no more turns and lets those that are running finish until ctx ends.
// It then cancels them, and they resume at the next start.
func (r *Runner) Stop(ctx context.Context) {
	stopWatching := context.AfterFunc(ctx, r.endCommits)
	defer stopWatching()
	defer r.unsubscribe()
	defer r.stopIntercepting()
	var stateless sync.WaitGroup
	defer stateless.Wait()
	stateless.Go(func() {
		_ = r.statelessPool.Shutdown(ctx) // a stateless turn that is cut short reports that to its own client
	})
	if err := r.loop.Stop(ctx); err != nil {
		r.options.Log.Warn("turns were cut short and will resume at the next start")
	}
}

// LastPass returns when the runner last looked for work.
func (r *Runner) LastPass() time.Time { return r.loop.LastPass() }

// ReleaseMemory frees the transcripts that are kept between turns.
func (r *Runner) ReleaseMemory() { r.transcripts.clear() }

// work runs the turn of a claimed conversation.
func (r *Runner) work(ctx context.Context, c claim, changes *dispatch.Changes) error {
	defer c.free()
	bot := r.options.Bots(c.Key.Bot)
	if bot == nil {
		return r.release(c, unknownBotDelay)
	}
	if c.Crashes > 0 {
		defer r.wakeSuspects()
	}
	if len(c.taken) > 0 {
		bot.People.RefreshIfDue(c.taken[0].Message.Sender, c.asker)
	}
	t := newTurn(r, bot, c.Conversation)
	t.addTaken(c.taken)
	t.entries = c.requests
	t.asker = c.asker
	t.share = c.share
	t.waiting = c.waiting
	t.changes = changes
	err := t.run(ctx)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return r.release(c, 0)
	case errors.Is(err, context.DeadlineExceeded): // the store is busy, which is not the turn's fault
		return err
	case t.conversation.Turn == 0 || r.options.Store.Check(ctx) != nil:
		return err
	}
	// The store is healthy, so the turn itself caused the failure. Counting it as a crash keeps it from repeating for ever.
	countErr := r.countCrash(c, store.LeaseTerm)
	return errors.Join(err, countErr)
}

// handleFailure logs a turn that failed, and counts a panic as a crash. After a failure of the
// store the conversation is not released: its lease runs out, which delays the next attempt.
func (r *Runner) handleFailure(c claim, err error) {
	c.free() // the pool may have refused to run the work
	log := r.options.Log.With(zap.String("bot", string(c.Key.Bot)), zap.Int64("conversation", c.ID))
	if panicked, ok := errors.AsType[*executor.PanicError](err); ok {
		log.Error("a turn panicked", zap.Error(err), zap.ByteString("stack", panicked.Stack))
		err = r.countCrash(c, 0)
	}
	if err != nil {
		log.Error("a turn was cut off and will be resumed", zap.Error(err))
	}
}

// wakeSuspects lets the next suspects resume. If it fails, they do so a few seconds later.
func (r *Runner) wakeSuspects() {
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	_ = r.options.Store.Conversations().WakeSuspects(ctx)
}

// release gives up a conversation, which is due again after the delay.
func (r *Runner) release(c claim, delay time.Duration) error {
	return r.commit(c, func(tx *store.Tx) error { return tx.Release(c.ID, tx.Now().Add(delay)) })
}

// countCrash records that a conversation's turn has crashed, and releases it for another attempt after the delay.
func (r *Runner) countCrash(c claim, delay time.Duration) error {
	return r.commit(c, func(tx *store.Tx) error {
		if err := tx.CountCrash(c.ID); err != nil {
			return err
		}
		return tx.Release(c.ID, tx.Now().Add(delay))
	})
}

// commit is a fenced write that does not depend on the turn's context.
func (r *Runner) commit(c claim, fn func(*store.Tx) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	return r.options.Store.Fenced(ctx, c.Lease, fn)
}
