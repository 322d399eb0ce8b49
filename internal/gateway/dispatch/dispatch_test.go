package dispatch

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/executor"
	"gatewayd/internal/store"
)

// oneRow is a queue whose only row is due once due is set.
type oneRow struct {
	due   atomic.Bool
	renew func(context.Context, []store.Lease) ([]store.Lease, error)
}

func (q *oneRow) UntilDue(context.Context) (time.Duration, bool, error) { return 0, q.due.Load(), nil }

func (q *oneRow) Claim(context.Context, int) ([]store.Lease, error) {
	q.due.Store(false)
	return []store.Lease{{ID: 1, Epoch: 1}}, nil
}

func (q *oneRow) Renew(ctx context.Context, leases []store.Lease) ([]store.Lease, error) {
	return q.renew(ctx, leases)
}

func TestWorkLastsAsLongAsItsLease(t *testing.T) {
	renews := func(_ context.Context, leases []store.Lease) ([]store.Lease, error) { return leases, nil }
	renewsNone := func(context.Context, []store.Lease) ([]store.Lease, error) { return nil, nil }
	fails := func(context.Context, []store.Lease) ([]store.Lease, error) { return nil, errors.New("down") }
	hangs := func(ctx context.Context, _ []store.Lease) ([]store.Lease, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	for name, c := range map[string]struct {
		renew func(context.Context, []store.Lease) ([]store.Lease, error)
		cause error
		after time.Duration
	}{
		"renewed":    {renews, executor.ErrShuttingDown, time.Minute},
		"taken over": {renewsNone, store.ErrLeaseLost, renewInterval},
		"store down": {fails, store.ErrLeaseLost, safeLeaseTerm},
		"store hung": {hangs, store.ErrLeaseLost, safeLeaseTerm},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				queue := &oneRow{renew: c.renew}
				var began, ended time.Time
				var cause error
				loop := Start(t.Context(), Options[store.Lease]{
					Queue: queue, Pool: executor.Options{Workers: 1}, Log: zap.NewNop(),
					Work: func(ctx context.Context, _ store.Lease, _ <-chan struct{}) error {
						began = time.Now()
						<-ctx.Done()
						return context.Cause(ctx)
					},
					Failed: func(_ store.Lease, err error) {
						ended = time.Now()
						cause = err
					},
				})
				synctest.Wait()
				queue.due.Store(true) // nothing wakes the loop, so its poll must find the row
				time.Sleep(pollInterval * 3 / 2)
				synctest.Wait()

				drain, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				_ = loop.Stop(drain)
				lasted := ended.Sub(began)
				if !errors.Is(cause, c.cause) || lasted > c.after+pollInterval/2 || lasted < c.after-pollInterval {
					t.Errorf("ended by %v after %v", cause, lasted)
				}
			})
		})
	}
}
