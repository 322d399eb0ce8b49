package gateway

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

const clockCheckInterval = 5 * time.Second

// A clockWatcher notices that the store's clock has been set back, and then corrects the times that it had written.
type clockWatcher struct {
	store *store.Store
	log   *zap.Logger
	// latest is the clock's time at the last check that succeeded. It has no monotonic reading, which would hide a change.
	latest time.Time
}

// watchClock checks once, and then keeps checking in the background until stop is called.
func watchClock(ctx context.Context, db *store.Store, log *zap.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	w := &clockWatcher{store: db, log: log}
	w.check(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for outbound.Sleep(ctx, clockCheckInterval) {
			w.check(ctx)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// check ignores a failure of the store, which Problems reports. The next check tries again.
func (w *clockWatcher) check(ctx context.Context) {
	q := w.store.Read(ctx)
	hasFutureTimes, err := q.HasFutureTimes()
	if err != nil {
		return
	}
	if hasFutureTimes || q.Now().Before(w.latest) {
		if err := w.store.CorrectFutureTimes(ctx); err != nil {
			return
		}
		w.log.Warn("the clock has been set back; stored times in the future were brought to the present")
	}
	w.latest = q.Now().Round(0)
}
