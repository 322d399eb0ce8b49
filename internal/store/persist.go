package store

import (
	"context"
	"errors"
	"time"

	"gatewayd/internal/outbound"
)

// commitGrace is how long [Store.Persist] goes on after its context has ended.
const commitGrace = 3 * time.Second

var persistBackoff = outbound.Backoff{First: 50 * time.Millisecond, Max: time.Second}

// Persist calls write, which makes one transaction, again and again while the database stalls or fails. It is for
// what cannot be had again for free, such as a model's answer. It stops trying a few seconds after ctx has ended.
//
// It does not repeat a write that failed for a reason of its own or that may have committed.
// Nor does it go on for longer than a [LeaseTerm] once the database takes other writes.
func (s *Store) Persist(ctx context.Context, write func(context.Context) error) error {
	ctx, cancel := withGrace(ctx, commitGrace)
	defer cancel()
	nextCheck := time.Now().Add(LeaseTerm)
	wasHealthy := false
	for attempt := 1; ; attempt++ {
		err := write(ctx)
		if !errors.As(err, new(*databaseError)) || errors.Is(err, errCommitUnknown) || wasHealthy {
			return err
		}
		if !outbound.Sleep(ctx, persistBackoff.After(attempt)) {
			return err
		}
		if time.Now().After(nextCheck) {
			wasHealthy = s.Check(ctx) == nil
			nextCheck = time.Now().Add(LeaseTerm)
		}
	}
}

// withGrace returns a context that ends the given time after parent does, or after now if parent has ended.
func withGrace(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		outbound.Sleep(ctx, grace)
		cancel()
	})
	return ctx, func() {
		stop()
		cancel()
	}
}
