package dispatch

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

// An activeLease is a lease under which work is running.
type activeLease struct {
	store.Lease
	cancel context.CancelCauseFunc
	// expiry cancels the work unless a renewal resets it in time.
	expiry  *time.Timer
	changes *Changes
}

// lose cancels the work because its lease is gone, or is about to be.
func (a *activeLease) lose() { a.cancel(store.ErrLeaseLost) }

// expireAfterTerm cancels the work one safeLeaseTerm after the lease was requested, or now if that time has passed.
func (a *activeLease) expireAfterTerm(requested time.Time) {
	left := safeLeaseTerm - time.Since(requested)
	if left <= 0 {
		a.lose()
		return
	}
	a.expiry.Reset(left)
}

// start runs a row's work in a slot that was reserved for it. The lease is timed from when it was requested.
func (l *Loop[R]) start(row R, requested time.Time, changes *Changes) {
	ctx, cancel := context.WithCancelCause(l.workCtx)
	active := &activeLease{Lease: row.Held(), cancel: cancel, changes: changes}
	active.expiry = time.AfterFunc(safeLeaseTerm, active.lose)
	active.expireAfterTerm(requested)

	l.mu.Lock()
	if earlier := l.running[active.ID]; earlier != nil {
		earlier.lose()
	}
	l.running[active.ID] = active
	l.mu.Unlock()

	work := func(ctx context.Context) error { return l.options.Work(ctx, row, changes) }
	done := func(err error) {
		l.finish(active)
		if err != nil {
			l.options.Failed(row, err)
		}
	}
	if err := l.pool.Go(ctx, work, done); err != nil {
		done(err)
	}
}

// finish stops renewing the lease of work that has ended, and frees its slot.
func (l *Loop[R]) finish(active *activeLease) {
	defer l.freeSlot()
	l.mu.Lock()
	defer l.mu.Unlock()
	active.expiry.Stop()
	active.cancel(nil)
	if l.running[active.ID] == active {
		delete(l.running, active.ID)
	}
}

// renewLoop renews the leases of all running work in each renewInterval, until ctx ends.
func (l *Loop[R]) renewLoop(ctx context.Context) {
	lastRenewal := time.Now()
	for outbound.Sleep(ctx, renewInterval-time.Since(lastRenewal)) {
		lastRenewal = time.Now()
		if err := l.renew(ctx); err != nil && ctx.Err() == nil {
			l.options.Log.Warn("cannot renew leases", zap.Error(err))
		}
	}
}

// renew extends the leases of all running work, and cancels the work whose lease is lost.
// It signals a change to the rest, in case the store's notice of one was lost.
func (l *Loop[R]) renew(ctx context.Context) error {
	leases := l.runningLeases()
	if len(leases) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, store.LeaseTerm/2)
	defer cancel()
	requested := time.Now()
	held, err := l.options.Queue.Renew(ctx, leases)
	if err != nil {
		return err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lease := range leases {
		renewed := len(held) > 0 && held[0] == lease // held is in the order of leases
		if renewed {
			held = held[1:]
		}
		active := l.running[lease.ID]
		if active == nil || active.Lease != lease { // the work ended meanwhile
			continue
		}
		if renewed {
			active.expireAfterTerm(requested)
			active.changes.add()
		} else {
			active.lose()
		}
	}
	return nil
}

func (l *Loop[R]) runningLeases() []store.Lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	leases := make([]store.Lease, 0, len(l.running))
	for _, active := range l.running {
		leases = append(leases, active.Lease)
	}
	return leases
}
