package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
)

// A statementCache is a querier that prepares each statement once. Statements are constants, so it stays small.
type statementCache struct {
	prepare  func(context.Context, string) (*sql.Stmt, error)
	prepared sync.Map // from the text of a statement to its *sql.Stmt
}

func (s *statementCache) get(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := s.prepared.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.prepare(ctx, strings.ReplaceAll(query, "{skip}", ""))
	if err != nil {
		return nil, err
	}
	first, raced := s.prepared.LoadOrStore(query, stmt)
	if raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func (s *statementCache) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	stmt, err := s.get(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(ctx, args...)
}

// QueryContext does not interrupt a query that has begun. Queries are short, and to be able to interrupt
// them the driver starts a goroutine for each, and discards a connection that it has interrupted.
func (s *statementCache) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	stmt, err := s.get(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(context.WithoutCancel(ctx), args...)
}

func (s *statementCache) close() (err error) {
	for _, stmt := range s.prepared.Range {
		err = errors.Join(err, stmt.(*sql.Stmt).Close())
	}
	return err
}
