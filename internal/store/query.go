package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"
)

// querier runs statements, whose parameters are $1, $2 and so on. It expands
// {skip} to whatever makes a SELECT lock its rows and pass over locked ones.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Queries are the reads, bound to a context and either a transaction or the read pool.
type Queries struct {
	ctx context.Context
	db  querier
	now time.Time
	// failure points at the error of the transaction's first failed statement. It is nil outside a transaction.
	failure *error
}

// Now is the time at which the transaction or read began.
func (q Queries) Now() time.Time { return q.now }

// databaseError marks a failure of the database, as opposed to a caller's own error.
type databaseError struct{ error }

func (e *databaseError) Unwrap() error { return e.error }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return &databaseError{err}
}

// statement calls run, which runs one statement. In a transaction it remembers the first failure,
// and from then on returns that failure without calling run. SQLite rolls a transaction back by
// itself after an I/O error or on a full disk, and each later statement would then commit alone.
func (q Queries) statement(run func() error) error {
	if q.failure == nil {
		return run()
	}
	if *q.failure == nil {
		*q.failure = run()
	}
	return *q.failure
}

func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.affected(query, args...)
	return err
}

// affected runs a statement and counts the rows that it touched.
func (tx *Tx) affected(query string, args ...any) (int, error) {
	var count int64
	err := tx.statement(func() error {
		result, err := tx.db.ExecContext(tx.ctx, query, args...)
		if err != nil {
			return failed(err)
		}
		count, err = result.RowsAffected()
		return failed(err)
	})
	return int(count), err
}

// serialize makes transactions that give the same name run one after another from here on.
func (tx *Tx) serialize(name string) error {
	return tx.statement(func() error { return tx.store.engine.serialize(tx.ctx, tx.db, name) })
}

// changes runs a statement and reports whether it touched any row.
func (tx *Tx) changes(query string, args ...any) (bool, error) {
	count, err := tx.affected(query, args...)
	return count > 0, err
}

// A scanner lists the destinations in v for the columns of a row.
type scanner[T any] func(v *T) []any

func scanValue[T any](v *T) []any { return []any{v} }

// all returns every row of a query.
func all[T any](q Queries, scan scanner[T], query string, args ...any) ([]T, error) {
	var found []T
	err := q.statement(func() error {
		rows, err := q.db.QueryContext(q.ctx, query, args...)
		if err != nil {
			return failed(err)
		}
		defer rows.Close()
		for rows.Next() {
			var v T
			if err := rows.Scan(scan(&v)...); err != nil {
				return fmt.Errorf("unreadable row: %w", err)
			}
			found = append(found, v)
		}
		return failed(rows.Err())
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

// one returns the first row, or ErrNotFound.
func one[T any](q Queries, scan scanner[T], query string, args ...any) (v T, err error) {
	found, err := all(q, scan, query, args...)
	if err != nil {
		return v, err
	}
	if len(found) == 0 {
		return v, ErrNotFound
	}
	return found[0], nil
}

// paged walks the rows that next returns, given the last row so far, until it returns none.
func paged[T any](next func(last T) ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for last := *new(T); ; {
			page, err := next(last)
			if err != nil {
				yield(last, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for _, last = range page {
				if !yield(last, nil) {
					return
				}
			}
		}
	}
}

// optional turns ErrNotFound into the zero value.
func optional[T any](v T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return v, err
}

// millis is a time as a column: Unix milliseconds, and NULL for the zero time.
type millis time.Time

func (m millis) Value() (driver.Value, error) {
	if time.Time(m).IsZero() {
		return nil, nil
	}
	return time.Time(m).UnixMilli(), nil
}

func (m *millis) Scan(column any) error {
	var n sql.NullInt64
	err := n.Scan(column)
	if *m = (millis{}); n.Valid {
		*m = millis(time.UnixMilli(n.Int64))
	}
	return err
}

func scanTime(t *time.Time) []any { return []any{(*millis)(t)} }

// document is a value as a column of JSON. To be scanned, it holds a pointer.
type document struct{ value any }

func (d document) Value() (driver.Value, error) {
	encoded, err := json.Marshal(d.value)
	return string(encoded), err
}

// Scan decodes with a library that is several times faster, since each turn reads its conversation's recent entries.
func (d document) Scan(column any) error {
	var encoded sql.NullString
	if err := encoded.Scan(column); err != nil {
		return err
	}
	return fastjson.Unmarshal([]byte(encoded.String), d.value)
}

// storable makes outside text fit a TEXT column of any engine.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
