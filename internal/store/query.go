package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"
)

// Queries has the store's read methods. It is bound to a context, and to either a transaction or the pool of readers.
type Queries struct {
	ctx context.Context
	db  querier
	now time.Time
	// failure points at the error of the transaction's first failed statement. It is nil outside a transaction.
	failure *error
}

// Now returns the time at which the transaction or read began.
func (q Queries) Now() time.Time { return q.now }

// databaseError marks a failure of the database, as opposed to a caller's own error.
type databaseError struct{ error }

func (e *databaseError) Unwrap() error { return e.error }

// asDatabaseError marks err as a [databaseError], unless it is nil.
func asDatabaseError(err error) error {
	if err == nil {
		return nil
	}
	return &databaseError{err}
}

// runStatement calls run, which runs one statement. In a transaction it remembers the first failure,
// and from then on returns that failure without calling run. SQLite rolls a transaction back by
// itself after an I/O error or on a full disk, and each later statement would then commit alone.
func (q Queries) runStatement(run func() error) error {
	if q.failure == nil {
		return run()
	}
	if *q.failure == nil {
		*q.failure = run()
	}
	return *q.failure
}

// exec runs a statement that returns no rows.
func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.execCount(query, args...)
	return err
}

// execCount runs a statement and counts the rows that it touched.
func (tx *Tx) execCount(query string, args ...any) (int, error) {
	var count int
	err := tx.runStatement(func() (err error) {
		count, err = tx.db.exec(tx.ctx, query, args...)
		return asDatabaseError(err)
	})
	return count, err
}

// serialize takes a lock of this name until the transaction ends, so transactions that use the name run one at a time.
func (tx *Tx) serialize(name string) error {
	return tx.runStatement(func() error { return tx.store.engine.serialize(tx.ctx, tx.db, name) })
}

// execChanged runs a statement and reports whether it touched any row.
func (tx *Tx) execChanged(query string, args ...any) (bool, error) {
	count, err := tx.execCount(query, args...)
	return count > 0, err
}

// A scanner returns pointers into v, one for each column of a row.
type scanner[T any] func(v *T) []any

// scanValue is the scanner for a row of one column.
func scanValue[T any](v *T) []any { return []any{v} }

// queryAll returns every row of a query. For what becomes of a damaged row, see [Queries.salvage].
func queryAll[T any](q Queries, scan scanner[T], query string, args ...any) ([]T, error) {
	var found []T
	var scanErrs []error
	err := q.runStatement(func() error {
		rows, err := q.db.query(q.ctx, query, args...)
		if err != nil {
			return asDatabaseError(err)
		}
		defer rows.Close()
		for rows.Next() {
			var zero T
			found = append(found, zero)
			scanErrs = append(scanErrs, scanRow(rows, scan, &found[len(found)-1]))
		}
		return asDatabaseError(rows.Err())
	})
	if err != nil {
		return nil, err
	}
	for i := range found {
		if err := q.salvage(&found[i], scanErrs[i]); err != nil {
			return nil, q.runStatement(func() error { return err }) // it fails the transaction, as a statement would
		}
	}
	return found, nil
}

// queryOne returns the first row, or ErrNotFound.
func queryOne[T any](q Queries, scan scanner[T], query string, args ...any) (v T, err error) {
	found, err := queryAll(q, scan, query, args...)
	if err != nil {
		return v, err
	}
	if len(found) == 0 {
		return v, ErrNotFound
	}
	return found[0], nil
}

// paged iterates over the pages that next returns, until one is empty.
// next is given the last row so far, which at first is the zero value.
func paged[T any](next func(last T) ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var last T
		for {
			page, err := next(last)
			if err != nil {
				yield(last, err)
				return
			}
			if len(page) == 0 {
				return
			}
			for _, row := range page {
				if !yield(row, nil) {
					return
				}
			}
			last = page[len(page)-1]
		}
	}
}

// parameterList returns the text of an IN list for values, which must not be empty, and the statement's
// arguments, which begin with earlier. The list is padded, so that only a few statements are ever prepared.
func parameterList[T any](values []T, earlier ...any) (list string, args []any) {
	const step = 16
	args = earlier
	var parameters []string
	for i := 0; i < len(values) || i%step != 0; i++ {
		args = append(args, values[min(i, len(values)-1)])
		parameters = append(parameters, fmt.Sprintf("$%d", len(args)))
	}
	return strings.Join(parameters, ", "), args
}

// optional turns ErrNotFound into the zero value.
func optional[T any](v T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return v, err
}
