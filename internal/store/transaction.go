package store

import (
	"context"
	"errors"

	"gatewayd/internal/tracing"
)

// Tx is one transaction. Its queries see its own writes.
type Tx struct {
	Queries
	store *Store
	// span is the caller's. Inbox items and replies that the transaction adds go on in its trace.
	span    *tracing.Span
	notices []Notice
	// pendingWakes lists the conversations that are still to be made due: see [Tx.wakeAtEnd].
	pendingWakes []int64
	finally      []func(committed bool)
}

// Write runs fn in a transaction, and commits it if fn returns nil. fn runs at most once.
// Other writes wait for fn, so it must do nothing slow and must not call Write.
//
// A transaction is whole. After its first failed statement no other runs, and Write
// returns that failure whatever fn returns. An expected outcome, such as [ErrNotFound],
// [ErrDuplicate] or [ErrLeaseLost], is not a failure: fn may go on after it.
//
// An error means that nothing was written, with one exception: if the session with
// PostgreSQL breaks during the commit, everything may have been written. So after an
// error, read the store again instead of trusting what was known before.
//
// On PostgreSQL, writes run concurrently and each statement sees what others have committed.
// Lock a conversation ([Tx.OpenConversation], [Store.Fenced], [Tx.Wake]) before touching its other rows.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	tx := &Tx{store: s, span: tracing.Current(ctx)}
	committed := false
	defer func() {
		for _, callback := range tx.finally {
			callback(committed)
		}
	}()
	err := s.engine.transact(ctx, func(ctx context.Context, db querier) error {
		tx.Queries = Queries{ctx: ctx, db: db, now: s.Now(), failure: new(error)}
		if err := tx.failureOr(fn(tx)); err != nil {
			return err
		}
		if err := tx.failureOr(tx.runInterceptors()); err != nil {
			return err
		}
		if err := tx.storePendingWakes(); err != nil {
			return err
		}
		return s.engine.broadcast(ctx, db, tx.notices)
	})
	if err != nil {
		if failure, ok := errors.AsType[*databaseError](err); ok && ctx.Err() == nil {
			s.writeFailure.Store(failure)
		}
		return err
	}
	committed = true
	s.publish(tx.notices)
	return nil
}

// failureOr returns the error of the transaction's failed statement if err does not include it, and otherwise err.
func (tx *Tx) failureOr(err error) error {
	failure := *tx.failure
	if failure != nil && !errors.Is(err, failure) {
		return failure
	}
	return err
}

// Finally arranges for fn to be called when the transaction is over, on the goroutine that called [Store.Write].
func (tx *Tx) Finally(fn func(committed bool)) { tx.finally = append(tx.finally, fn) }

// writeAndReturn is [Store.Write] for a function with a result.
func writeAndReturn[T any](ctx context.Context, s *Store, fn func(*Tx) (T, error)) (T, error) {
	var result T
	err := s.Write(ctx, func(tx *Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	return result, err
}
