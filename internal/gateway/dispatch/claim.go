package dispatch

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/store"
)

// contendedPause is the wait after a claim that got no rows because another process is claiming them.
const contendedPause = pollInterval / 50

// ErrNoRoom is the error of a [Queue] whose due rows must wait until running work has ended.
var ErrNoRoom = errors.New("there is no room for the next row")

// claimLoop claims due rows whenever it is woken, and at least once in each pollInterval, until ctx ends.
func (l *Loop[R]) claimLoop(ctx context.Context) {
	failing := false
	for ctx.Err() == nil {
		wait, err := l.claimDue(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			l.options.Log.Error("cannot claim work; trying again every second", zap.Error(err))
		}
		failing = err != nil
		l.lastPass.Store(new(time.Now()))
		if wait > 0 {
			l.sleep(ctx, wait)
		}
	}
}

// sleep waits until d has passed, the loop is woken or ctx ends.
func (l *Loop[R]) sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-l.wake:
	case <-ctx.Done():
	}
}

// claimDue starts the work of as many due rows as there is room for. It returns how long to wait before looking again.
func (l *Loop[R]) claimDue(ctx context.Context) (time.Duration, error) {
	wait, found, err := l.options.Queue.UntilDue(ctx)
	if err != nil || !found {
		l.clearBacklog()
		return pollInterval, err
	}
	if wait > 0 {
		l.clearBacklog()
		return min(wait, pollInterval), nil
	}
	slots := l.reserveSlotsForBacklog()
	if slots == 0 {
		return pollInterval, nil // freeSlot wakes the loop sooner
	}

	requested := time.Now()
	rows, err := l.options.Queue.Claim(ctx, slots)
	if err != nil {
		l.returnSlots(slots)
		if errors.Is(err, ErrNoRoom) {
			return pollInterval, nil // freeSlot wakes the loop sooner
		}
		return pollInterval, err
	}
	l.returnSlots(slots - len(rows))
	for _, row := range rows {
		l.start(row, requested, newChanges())
	}
	if len(rows) == 0 {
		return contendedPause, nil
	}
	return 0, nil
}

// Offer calls claim to lease a row inside the transaction that has just made the row due, and starts
// the row's work once that transaction has committed. It declines if the pool is full or other rows are
// waiting. claim returns [store.ErrNotFound] if the row cannot be claimed now.
func (l *Loop[R]) Offer(tx *store.Tx, claim func() (R, error)) (claimed bool, err error) {
	if !l.reserveSlotForOffer() {
		return false, nil
	}
	var row R
	var changes *Changes
	requested := time.Now()
	// This comes before claim, so that the slot is freed even if claim panics.
	tx.Finally(func(committed bool) {
		defer l.openOffers.Done()
		if claimed {
			defer l.stopCollecting(row.Held().ID, changes)
		}
		if committed && claimed {
			l.start(row, requested, changes)
		} else {
			l.freeSlot()
		}
	})
	row, err = claim()
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	changes = l.collectChanges(row.Held().ID)
	return true, nil
}

// collectChanges returns the changes of a row that an offer has claimed, from now until stopCollecting.
func (l *Loop[R]) collectChanges(row int64) *Changes {
	l.mu.Lock()
	defer l.mu.Unlock()
	changes := newChanges()
	l.offered[row] = changes
	return changes
}

func (l *Loop[R]) stopCollecting(row int64, changes *Changes) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.offered[row] == changes { // a later offer may have claimed the row again
		delete(l.offered, row)
	}
}

// clearBacklog notes that no row is known to be due.
func (l *Loop[R]) clearBacklog() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.backlogged = false
}

// reserveSlotsForBacklog notes that rows are due, and reserves the free slots for one claim. It returns their number.
func (l *Loop[R]) reserveSlotsForBacklog() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.backlogged = true
	slots := min(l.options.Pool.Workers-l.usedSlots, maxClaim)
	l.usedSlots += slots
	return slots
}

// returnSlots gives back reserved slots for which a claim got no rows.
func (l *Loop[R]) returnSlots(slots int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.usedSlots -= slots
}

// reserveSlotForOffer reserves one slot and counts an open offer, unless the offer must be declined.
func (l *Loop[R]) reserveSlotForOffer() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped || l.backlogged || l.usedSlots == l.options.Pool.Workers {
		return false
	}
	l.usedSlots++
	l.openOffers.Add(1)
	return true
}

// freeSlot gives back one slot, and wakes the loop if rows are waiting for it.
func (l *Loop[R]) freeSlot() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.usedSlots--
	if l.backlogged {
		l.Wake()
	}
}
