package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"gatewayd/internal/outbound"
)

const (
	tooManyConnections = "53300" // SQLSTATE

	// shortageLasts is how long after a refusal the pools keep to the sessions that they have.
	shortageLasts = 10 * time.Second
	// A session is closed after it has been idle for maxIdleTime or, in a shortage, when another replica may need it, for maxIdleInShortage.
	maxIdleTime       = 5 * time.Minute
	maxIdleInShortage = time.Second
)

var refusalBackoff = outbound.Backoff{First: 10 * time.Millisecond, Max: 200 * time.Millisecond}

// A sessionShare divides between the pools however few sessions the server allows. When the server
// refuses one, the pools shrink to what they have, so that work waits for a session instead of failing.
type sessionShare struct {
	mu sync.Mutex
	// sizes holds each pool's full size.
	sizes map[*sql.DB]int
	// refused is when the server last refused a session. It is zero while the pools have their full sizes.
	refused time.Time
}

// add makes pool one of those that share, and returns it.
func (s *sessionShare) add(pool *sql.DB, size int) *sql.DB {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sizes == nil {
		s.sizes = map[*sql.DB]int{}
	}
	s.sizes[pool] = size
	resize(pool, size, maxIdleTime)
	return pool
}

func resize(pool *sql.DB, size int, idleTime time.Duration) {
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	pool.SetConnMaxIdleTime(idleTime)
}

// use calls take, which takes a session from pool, until the server does not refuse it. It gives up after networkTimeout of refusals.
func (s *sessionShare) use(ctx context.Context, pool *sql.DB, take func() error) error {
	s.growIfShortageIsOver()
	giveUp := time.Now().Add(networkTimeout)
	for attempt := 1; ; attempt++ {
		err := take()
		if !isRefusal(err) {
			return err
		}
		s.shrink(pool.Stats().OpenConnections == 0)
		if time.Now().After(giveUp) || !outbound.Sleep(ctx, refusalBackoff.After(attempt)) {
			return err
		}
	}
}

// isRefusal reports whether err means that the server, the database or the role has no session to spare.
func isRefusal(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == tooManyConnections
}

// shrink limits each pool to the sessions that it has. If giveOneUp is set, because whoever was refused
// has no session at all, each pool also gives one up: at once if it has several, and otherwise when that is idle.
func (s *sessionShare) shrink(giveOneUp bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused = time.Now()
	for pool := range s.sizes {
		stats := pool.Stats()
		size := min(stats.OpenConnections, stats.MaxOpenConnections)
		if giveOneUp {
			size--
		}
		resize(pool, max(size, 1), maxIdleInShortage)
		if giveOneUp && size == 0 {
			pool.SetMaxIdleConns(0)
		}
	}
}

func (s *sessionShare) growIfShortageIsOver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refused.IsZero() || time.Since(s.refused) < shortageLasts {
		return
	}
	s.refused = time.Time{}
	for pool, size := range s.sizes {
		resize(pool, size, maxIdleTime)
	}
}
