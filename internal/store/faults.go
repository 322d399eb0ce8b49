package store

import (
	"context"
	"crypto/rand"
)

// Faults are the hooks with which the simulation makes a store's transactions fail.
type Faults struct {
	// Transaction is called in place of every transaction, and the writer gets what it returns. It may call
	// run once or not at all. If commitErr is not nil, run runs the statements and then fails as a commit can.
	Transaction func(ctx context.Context, run func(ctx context.Context, commitErr error) error) error
	// Statement is called before each statement of a transaction. If it returns an error, the statement
	// fails with that error and the engine itself rolls back, as SQLite does after an I/O error.
	Statement func(query string) error
}

// WithFaults returns a store on the same database that acts as another process would: it has its own
// leases and notices. Its transactions go through faults. Closing it leaves the database open.
func (s *Store) WithFaults(faults Faults) *Store {
	return &Store{engine: faultyEngine{s.engine, faults}, owner: rand.Text()}
}

type faultyEngine struct {
	engine
	faults Faults
}

func (e faultyEngine) transact(ctx context.Context, fn func(context.Context, querier) error) error {
	return e.faults.Transaction(ctx, func(ctx context.Context, commitErr error) error {
		return e.engine.transact(ctx, func(ctx context.Context, db querier) error {
			if err := fn(ctx, faultyQuerier{db, e.faults}); err != nil {
				return err
			}
			return asDatabaseError(commitErr)
		})
	})
}

func (faultyEngine) close() error { return nil }

// rollbackTrigger breaks a constraint in a way that makes SQLite roll back the whole transaction.
// PostgreSQL cannot parse it, and so aborts the transaction.
const rollbackTrigger = `INSERT OR ROLLBACK INTO probe (id, ballast) VALUES (0, NULL)`

type faultyQuerier struct {
	db     querier
	faults Faults
}

func (q faultyQuerier) inject(ctx context.Context, query string) error {
	err := q.faults.Statement(query)
	if err != nil {
		_, _ = q.db.exec(ctx, rollbackTrigger) // it always fails
	}
	return err
}

func (q faultyQuerier) exec(ctx context.Context, query string, args ...any) (int, error) {
	if err := q.inject(ctx, query); err != nil {
		return 0, err
	}
	return q.db.exec(ctx, query, args...)
}

func (q faultyQuerier) query(ctx context.Context, query string, args ...any) (rows, error) {
	if err := q.inject(ctx, query); err != nil {
		return nil, err
	}
	return q.db.query(ctx, query, args...)
}
