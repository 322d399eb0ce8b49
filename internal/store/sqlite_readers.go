package store

import (
	"context"
	"errors"
	"slices"
	"sync"

	"gatewayd/internal/store/sqliteconn"
)

// sqliteReaders is how many queries can run at once outside transactions.
const sqliteReaders = 4

// A readerPool is the querier for reads outside transactions. It opens its connections as they are needed.
type readerPool struct {
	path  string
	slots chan struct{} // holds a token for each connection in use

	mu sync.Mutex
	// idle is a stack, so that a quiet daemon keeps using the one connection that has its statements prepared.
	idle   []*sqliteconn.Conn
	closed bool
}

func newReaderPool(path string) *readerPool {
	return &readerPool{path: path, slots: make(chan struct{}, sqliteReaders)}
}

func (p *readerPool) exec(context.Context, string, ...any) (int, error) {
	return 0, errors.New("a write needs a transaction")
}

// query honours ctx only until the query begins. Queries are short.
func (p *readerPool) query(ctx context.Context, query string, args ...any) (rows, error) {
	conn, err := p.take(ctx)
	if err != nil {
		return nil, err
	}
	result, err := conn.Query(withoutSkip(query), args...)
	if err != nil {
		p.putBack(conn)
		return nil, err
	}
	return &pooledRows{Rows: result, pool: p, conn: conn}, nil
}

func (p *readerPool) take(ctx context.Context) (*sqliteconn.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	conn, err := p.popIdle()
	if conn == nil && err == nil {
		conn, err = sqliteconn.Open(p.path, busyTimeout, "query_only = true", "cache_size = -512")
	}
	if err != nil {
		<-p.slots
	}
	return conn, err
}

// popIdle returns nil if no connection is idle.
func (p *readerPool) popIdle() (*sqliteconn.Conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	if len(p.idle) == 0 {
		return nil, nil
	}
	last := len(p.idle) - 1
	conn := p.idle[last]
	p.idle = p.idle[:last]
	return conn, nil
}

func (p *readerPool) putBack(conn *sqliteconn.Conn) {
	p.mu.Lock()
	p.idle = append(p.idle, conn)
	p.mu.Unlock()
	<-p.slots
}

// closeSpares closes the idle connections, except the one that was used last.
func (p *readerPool) closeSpares() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	spares := max(len(p.idle)-1, 0)
	for _, conn := range p.idle[:spares] {
		err = errors.Join(err, conn.Close())
	}
	p.idle = slices.Delete(p.idle, 0, spares)
	return err
}

// close waits for the queries in progress. Later ones fail.
func (p *readerPool) close() (err error) {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	for range sqliteReaders {
		p.slots <- struct{}{}
	}
	p.mu.Lock()
	for _, conn := range p.idle {
		err = errors.Join(err, conn.Close())
	}
	p.idle = nil
	p.mu.Unlock()
	for range sqliteReaders {
		<-p.slots
	}
	return err
}

// pooledRows gives its connection back when it is closed, or has no more rows.
type pooledRows struct {
	*sqliteconn.Rows
	pool *readerPool
	conn *sqliteconn.Conn // nil once it has been given back
}

func (r *pooledRows) Next() bool {
	hasRow := r.Rows.Next()
	if !hasRow {
		r.release()
	}
	return hasRow
}

func (r *pooledRows) Close() error {
	defer r.release()
	return r.Rows.Close()
}

func (r *pooledRows) release() {
	if r.conn != nil {
		r.pool.putBack(r.conn)
	}
	r.conn = nil
}
