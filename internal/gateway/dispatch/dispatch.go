// Package dispatch works through a queue of leased rows on a pool of its own. It claims only the rows
// that it has room for, and renews their leases. If it cannot renew a lease, it cancels that row's work
// before another process could claim the row.
package dispatch

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/executor"
	"gatewayd/internal/store"
)

const (
	pollInterval  = time.Second
	renewInterval = store.LeaseTerm / 4
	// safeLeaseTerm is how long work goes on after its lease was requested or renewed. It ends a second before the lease does.
	safeLeaseTerm = store.LeaseTerm - time.Second
	// maxClaim bounds the rows that one transaction claims.
	maxClaim = 128
)

// Row is a claimed row of a [Queue].
type Row interface {
	Held() store.Lease
}

// Queue is a table of rows that fall due.
type Queue[R Row] interface {
	// UntilDue returns the time until a row can be claimed. found is false if there is no row to wait for.
	UntilDue(ctx context.Context) (wait time.Duration, found bool, err error)
	// Claim leases up to limit rows that are due. It may return [ErrNoRoom].
	Claim(ctx context.Context, limit int) ([]R, error)
	// Renew extends leases, and returns those that are still held, in the order given.
	Renew(ctx context.Context, leases []store.Lease) (held []store.Lease, err error)
}

// Options configure a [Loop].
type Options[R Row] struct {
	Queue Queue[R]
	Pool  executor.Options
	// Work does a row's work and releases the row. A row that it does not release falls due
	// again when the lease runs out.
	Work func(ctx context.Context, row R, changes *Changes) error
	// Failed is called with Work's error, or with an [executor.PanicError] if Work panicked.
	Failed func(row R, err error)
	Log    *zap.Logger
}

// Loop claims a queue's rows and runs their work.
type Loop[R Row] struct {
	options Options[R]
	// workCtx is the parent of every row's context. It never ends.
	workCtx  context.Context
	pool     *executor.Pool
	wake     chan struct{}
	lastPass atomic.Pointer[time.Time]

	stopClaiming func()
	stopRenewing func()
	// openOffers counts the calls of Offer whose transactions have not ended.
	openOffers sync.WaitGroup

	mu sync.Mutex
	// usedSlots counts the pool's slots whose work is running or being claimed.
	usedSlots int
	// backlogged means that rows may be due for which there was no room. They go before any offer.
	backlogged bool
	stopped    bool
	// running holds the work in progress, by row id.
	running map[int64]*activeLease
	// offered collects, by row id, the changes that come between an offer's commit and the start of its work.
	offered map[int64]*Changes
}

// Start begins to work through the queue. Only Stop ends it; ctx does not.
func Start[R Row](ctx context.Context, options Options[R]) *Loop[R] {
	ctx = context.WithoutCancel(ctx)
	l := &Loop[R]{
		options: options,
		workCtx: ctx,
		pool:    executor.New(ctx, options.Pool),
		wake:    make(chan struct{}, 1),
		running: map[int64]*activeLease{},
		offered: map[int64]*Changes{},
	}
	l.lastPass.Store(new(time.Now()))
	l.stopClaiming = spawn(ctx, l.claimLoop)
	l.stopRenewing = spawn(ctx, l.renewLoop)
	return l
}

// spawn runs fn in a goroutine. stop cancels that goroutine and waits for it.
func spawn(ctx context.Context, fn func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() { fn(ctx) })
	return func() {
		cancel()
		wg.Wait()
	}
}

// Stop claims no more rows and lets running work finish until ctx ends. It then cancels
// that work with [executor.ErrShuttingDown] and waits for it. It returns an error if it had to cancel.
func (l *Loop[R]) Stop(ctx context.Context) error {
	l.mu.Lock()
	l.stopped = true
	l.mu.Unlock()
	l.openOffers.Wait()
	l.stopClaiming()
	defer l.stopRenewing()
	return l.pool.Shutdown(ctx)
}

// Wake makes the loop look at the queue now rather than at its next poll.
func (l *Loop[R]) Wake() { signal(l.wake) }

// NotifyChanged reports that a row has changed. It signals the row's work, if that is running, and wakes the loop.
func (l *Loop[R]) NotifyChanged(row int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if active := l.running[row]; active != nil {
		active.changes.add()
	}
	if changes := l.offered[row]; changes != nil {
		changes.add()
	}
	l.Wake()
}

// LastPass returns when the loop last looked at the queue. In a healthy process that is under a second ago.
func (l *Loop[R]) LastPass() time.Time { return *l.lastPass.Load() }

// signal sends on c without blocking. A signal that is already pending stands for this one too.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
