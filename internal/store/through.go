package store

import (
	"context"
	"crypto/rand"
)

// A Gate stands before every transaction of a store. It may call transact once, or
// not at all, and what it returns is what the writer is told. Given a refusal,
// transact runs the statements and then fails with it, as a commit can.
type Gate func(ctx context.Context, transact func(ctx context.Context, refusal error) error) error

// WithFaults returns the same database as another process has it, with leases and
// notices of its own, and with its transactions going through gate. It is how
// the simulation places its faults. Closing it leaves the database open.
func (s *Store) WithFaults(gate Gate) *Store {
	return &Store{engine: gated{s.engine, gate}, owner: rand.Text()}
}

type gated struct {
	engine
	gate Gate
}

func (g gated) transact(ctx context.Context, fn func(context.Context, querier) error) error {
	return g.gate(ctx, func(ctx context.Context, refusal error) error {
		return g.engine.transact(ctx, func(ctx context.Context, db querier) error {
			if err := fn(ctx, db); err != nil {
				return err
			}
			return failed(refusal)
		})
	})
}

func (gated) close() error { return nil }
