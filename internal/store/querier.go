package store

import (
	"context"
	"database/sql"
	"strings"

	"gatewayd/internal/store/sqliteconn"
)

// A querier runs statements, whose parameters are $1, $2 and so on. It replaces {skip} in a statement
// with the engine's clause that makes a SELECT lock its rows and skip those that are already locked.
type querier interface {
	// exec returns the number of rows that the statement touched.
	exec(ctx context.Context, query string, args ...any) (int, error)
	query(ctx context.Context, query string, args ...any) (rows, error)
}

// rows is the result of a query. Its methods are those of [sql.Rows].
type rows interface {
	Next() bool
	Scan(targets ...any) error
	Err() error
	Close() error
}

// A sqlHandle is a pool, a connection or a transaction of database/sql.
type sqlHandle interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A sqlQuerier runs statements through database/sql as they are written, so they must not contain {skip}.
type sqlQuerier struct{ db sqlHandle }

func (s sqlQuerier) exec(ctx context.Context, query string, args ...any) (int, error) {
	result, err := s.db.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	count, err := result.RowsAffected()
	return int(count), err
}

func (s sqlQuerier) query(ctx context.Context, query string, args ...any) (rows, error) {
	return s.db.QueryContext(ctx, query, args...) //nolint:rowserrcheck,sqlclosecheck // the caller reads and closes them
}

// A sqliteWriter is the querier of SQLite's transactions. A statement runs to its end whatever becomes of its context.
type sqliteWriter struct{ conn *sqliteconn.Conn }

func (w sqliteWriter) exec(_ context.Context, query string, args ...any) (int, error) {
	return w.conn.Exec(withoutSkip(query), args...)
}

func (w sqliteWriter) query(_ context.Context, query string, args ...any) (rows, error) {
	return w.conn.Query(withoutSkip(query), args...)
}

// withoutSkip removes {skip}, since SQLite runs one write at a time and has no row locks.
func withoutSkip(query string) string { return strings.ReplaceAll(query, "{skip}", "") }
