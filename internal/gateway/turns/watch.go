package turns

import (
	"context"
	"slices"
	"sync"
	"time"

	"gatewayd/internal/store"
)

// cancelCheckInterval is how often a slow fetch checks whether it is still wanted.
const cancelCheckInterval = 250 * time.Millisecond

// watch reads the conversation whenever it may have changed, for as long as the agent runs. A /stop cancels
// the turn, and a new message may interrupt its model call. A read that fails is repeated at the next signal.
func (t *turn) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	queueCheck := time.NewTicker(queueCheckInterval)
	defer queueCheck.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-queueCheck.C:
			t.tellQueued(ctx)
			continue
		case <-t.changes.Signals():
		}
		stopping, err := t.store.Read(ctx).Stopping(t.conversation.ID)
		if err == nil && stopping {
			cancel(errStopped)
			return
		}
		t.interruptIfAsked(ctx)
	}
}

// interruptIfAsked interrupts the current model call if a waiting message calls for that.
func (t *turn) interruptIfAsked(ctx context.Context) {
	// Collect holds the lock while it downloads attachments. Waiting for it would keep watch from seeing a /stop.
	if !t.takenMu.TryLock() {
		return
	}
	defer t.takenMu.Unlock()
	if t.interrupt == nil {
		return
	}
	waiting, err := t.store.Read(ctx).Items(t.conversation.ID, store.Waiting)
	if err != nil {
		return
	}
	interrupts := func(item store.InboxItem) bool { return item.Mode == store.Interrupt || predatesTurn(item, t.taken) }
	if slices.ContainsFunc(itemsToTake(t.taken, waiting), interrupts) {
		t.interrupt()
		t.interrupt = nil
	}
}

// fetchUnlessCancelled runs fetch, which may download for minutes. It cancels fetch if the open turn is stopped,
// or one of these waiting items is cancelled. Neither can be undone, so a partial result never reaches a model.
func (t *turn) fetchUnlessCancelled(ctx context.Context, items []store.InboxItem, fetch func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	var checker sync.WaitGroup
	defer checker.Wait()
	defer cancel()
	checker.Go(func() {
		ticker := time.NewTicker(cancelCheckInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if t.stoppedOrCancelled(ctx, items) {
				cancel()
			}
		}
	})
	fetch(ctx)
}

// stoppedOrCancelled reports whether the open turn has been stopped, or one of the
// items is no longer waiting. A read that fails counts as no, since it is soon repeated.
func (t *turn) stoppedOrCancelled(ctx context.Context, items []store.InboxItem) bool {
	q := t.store.Read(ctx)
	stopping, err := q.Stopping(t.conversation.ID)
	if err == nil && stopping {
		return true
	}
	return slices.ContainsFunc(items, func(item store.InboxItem) bool {
		current, err := q.Item(item.Bot, item.Message.ID)
		return err == nil && current.State != store.Waiting
	})
}
