// Package turns runs the conversations that have work, one turn at a time each, on one bounded pool.
package turns

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/dispatch"
	"gatewayd/internal/store"
)

const (
	// commitTimeout bounds the commits that go ahead although their turn was cancelled.
	commitTimeout = 3 * time.Second
	// unknownBotPause is how often the work of a bot that is not configured is looked at. It is kept for the bot's return.
	unknownBotPause = time.Minute
)

// Options configure a [Runner].
type Options struct {
	Workers     int
	Bots        bots.Directory
	Store       *store.Store
	Log         *zap.Logger
	Metrics     *Metrics
	PoolMetrics *executor.Metrics
}

// Runner owns the pool for turns. Once stopped, it never starts another.
type Runner struct {
	options                       Options
	loop                          *dispatch.Loop[claim]
	visits                        *executor.Pool
	unsubscribe, stopIntercepting func()
}

// Start begins to run turns, starting with those that an earlier process left.
func Start(ctx context.Context, options Options) *Runner {
	r := &Runner{options: options}
	r.visits = executor.New(context.WithoutCancel(ctx), executor.Options{Name: "completions", Workers: MaxStatelessTurns, Metrics: options.PoolMetrics})
	r.loop = dispatch.Start(ctx, dispatch.Options[claim]{
		Queue:  queue{options.Store.Conversations()},
		Pool:   executor.Options{Name: "turns", Workers: options.Workers, Metrics: options.PoolMetrics},
		Work:   r.work,
		Failed: r.failed,
		Log:    options.Log,
	})
	r.unsubscribe = options.Store.Subscribe(func(n store.Notice) {
		if n.Conversation != 0 {
			r.loop.Nudge(n.Conversation)
		}
	})
	r.stopIntercepting = options.Store.Intercept(func(tx *store.Tx, n store.Notice) (bool, error) {
		if n.Conversation == 0 {
			return false, nil
		}
		return r.loop.Offer(tx, func() (claim, error) { return r.claimAtOnce(tx, n.Conversation) })
	})
	r.loop.Wake()
	return r
}

// Stop starts no more turns and lets those that are running finish until ctx ends.
// It then cancels them; they resume at the next start.
func (r *Runner) Stop(ctx context.Context) {
	defer r.unsubscribe()
	defer r.stopIntercepting()
	var visits sync.WaitGroup
	defer visits.Wait()
	visits.Go(func() { _ = r.visits.Shutdown(ctx) }) // the client of one that is cut short is told
	if err := r.loop.Stop(ctx); err != nil {
		r.options.Log.Warn("turns were cut short and will resume at the next start")
	}
}

// LastPass is when the runner last looked for work.
func (r *Runner) LastPass() time.Time { return r.loop.LastPass() }

func (r *Runner) work(ctx context.Context, c claim, news <-chan struct{}) error {
	bot := r.options.Bots(c.Key.Bot)
	if bot == nil {
		return r.commit(c, func(tx *store.Tx) error { return tx.Release(c.ID, tx.Now().Add(unknownBotPause)) })
	}
	t := newTurn(r, bot, c.Conversation)
	t.taken = c.taken
	err := t.run(ctx, news)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return r.commit(c, func(tx *store.Tx) error { return tx.Release(c.ID, tx.Now()) })
	case errors.Is(err, context.DeadlineExceeded): // the store is only busy
	case t.conversation.Turn != 0 && r.options.Store.Check(ctx) == nil: // so the turn itself is to blame, and might fail for ever
		return errors.Join(err, r.countCrash(c, store.LeaseTerm))
	}
	return err
}

// countCrash gives up a conversation whose turn has failed, for another attempt after a pause.
func (r *Runner) countCrash(c claim, pause time.Duration) error {
	return r.commit(c, func(tx *store.Tx) error {
		if err := tx.CountCrash(c.ID); err != nil {
			return err
		}
		return tx.Release(c.ID, tx.Now().Add(pause))
	})
}

// failed treats a panic as the crash that it would otherwise have been. After
// a failure of the store the lease runs out, which is a pause before the next attempt.
func (r *Runner) failed(c claim, err error) {
	log := r.options.Log.With(zap.String("bot", string(c.Key.Bot)), zap.Int64("conversation", c.ID))
	if panicked, ok := errors.AsType[*executor.PanicError](err); ok {
		log.Error("a turn panicked", zap.Error(err), zap.ByteString("stack", panicked.Stack))
		err = r.countCrash(c, 0)
	}
	if err != nil {
		log.Error("a turn was cut off and will be resumed", zap.Error(err))
	}
}

// commit is a fenced write that does not depend on the turn's context.
func (r *Runner) commit(c claim, fn func(*store.Tx) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	return r.options.Store.Fenced(ctx, c.Lease, fn)
}
