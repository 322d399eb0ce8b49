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
	if q.renew == nil {
		return leases, nil
	}
	return q.renew(ctx, leases)
}

func TestOfferedWorkLearnsOfAChangeFromBeforeItStarted(t *testing.T) {
	s, err := store.Open(t.Context(), t.TempDir(), store.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	changed := make(chan bool)
	loop := Start(t.Context(), Options[store.Lease]{
		Queue: &oneRow{}, Pool: executor.Options{Workers: 2}, Log: zap.NewNop(),
		Work: func(_ context.Context, _ store.Lease, changes *Changes) error {
			changed <- changes.Any()
			return nil
		},
	})
	defer func() { _ = loop.Stop(t.Context()) }()
	for changedRow, want := range map[int64]bool{1: true, 2: false} {
		err := s.Write(t.Context(), func(tx *store.Tx) error {
			_, err := loop.Offer(tx, func() (store.Lease, error) { return store.Lease{ID: 1, Epoch: changedRow}, nil })
			loop.NotifyChanged(changedRow)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := <-changed; got != want {
			t.Errorf("after a change of row %d, the work on row 1 saw a change: %v", changedRow, got)
		}
	}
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
					Work: func(ctx context.Context, _ store.Lease, _ *Changes) error {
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
