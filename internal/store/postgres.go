package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/semaphore"
)

const (
	postgresWriters = 12
	postgresReaders = 4

	// A replica that freezes keeps its row locks until its last statement ends (writeTimeout) and its
	// transaction has then been idle (idleTimeout). The two add up to LeaseTerm, so its locks are gone when
	// its leases expire. writeTimeout is the longer, so that a healthy replica can wait out a frozen one's lock.
	writeTimeout = LeaseTerm - idleTimeout
	idleTimeout  = 3 * time.Second
	readTimeout  = 30 * time.Second

	readOnlyTransaction = "25006" // SQLSTATE
)

var errCommitUnknown = errors.New("the connection was lost during a commit, which may have happened")

// postgres is the PostgreSQL engine: a pool of writers, a pool of readers, and one session that listens for notices.
type postgres struct {
	reads, writes *sql.DB
	// writerSlots lets writers in by order of arrival. The pool alone picks at random, which could starve a lease renewal.
	writerSlots *semaphore.Weighted
	sessions    sessionShare
	closed      atomic.Bool
	clock       serverClock
	codec       noticeCodec

	stopListening context.CancelFunc
	listening     sync.WaitGroup
}

// openPostgres connects and migrates. From then on it calls deliver with the notices of other processes.
func openPostgres(ctx context.Context, url string, deliver func([]Notice)) (*postgres, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("store.url %w", err)
	}
	config = primaryOnly(config)
	if err := migratePostgres(ctx, config); err != nil {
		return nil, fmt.Errorf("open %s: %w", describe(config), err)
	}
	p := &postgres{writerSlots: semaphore.NewWeighted(postgresWriters)}
	if err := p.startListening(ctx, config, deliver); err != nil {
		return nil, fmt.Errorf("open %s: %w", describe(config), err)
	}
	p.writes = p.sessions.add(openPostgresPool(config, writeTimeout), postgresWriters)
	p.reads = p.sessions.add(openPostgresPool(config, readTimeout), postgresReaders)
	return p, nil
}

// describe names a database for an error message, without its password.
func describe(config *pgx.ConnConfig) string {
	return fmt.Sprintf("PostgreSQL database %q at %s:%d", config.Database, config.Host, config.Port)
}

func (p *postgres) reader() querier { return postgresQuerier{retryingReader{p.reads, &p.sessions}} }

func (p *postgres) now() time.Time { return p.clock.now() }

// transact gives up when ctx ends, unless it has already sent the commit.
func (p *postgres) transact(ctx context.Context, fn func(context.Context, querier) error) error {
	if err := p.writerSlots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.writerSlots.Release(1)
	if p.closed.Load() {
		return errClosed
	}
	conn, tx, err := p.begin(ctx)
	if err != nil {
		return asDatabaseError(err)
	}
	defer conn.Close()
	err = runAndCommit(ctx, tx, fn)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == readOnlyTransaction {
		discard(conn) // the server is no longer the primary, and a new session may reach the one that is
	}
	return err
}

func runAndCommit(ctx context.Context, tx *sql.Tx, fn func(context.Context, querier) error) error {
	defer tx.Rollback() //nolint:errcheck // if it fails, the session is gone and the transaction with it
	if err := fn(ctx, postgresQuerier{tx}); err != nil {
		return err
	}
	err := tx.Commit()
	if err != nil && !rolledBack(err) {
		err = fmt.Errorf("%w: %w", errCommitUnknown, err)
	}
	return asDatabaseError(err)
}

// begin starts a transaction. It skips pooled sessions that the server has closed since their last use.
func (p *postgres) begin(ctx context.Context) (*sql.Conn, *sql.Tx, error) {
	for attempt := 0; ; attempt++ {
		var conn *sql.Conn
		err := p.sessions.use(ctx, p.writes, func() (err error) {
			conn, err = p.writes.Conn(ctx)
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		tx, err := conn.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		if err == nil {
			return conn, tx, nil
		}
		discard(conn)
		if !closedByServer(err) || attempt == postgresWriters {
			return nil, nil, err
		}
	}
}

// rolledBack reports whether a commit's error is the server's confirmation that nothing was stored.
func rolledBack(err error) bool {
	if errors.Is(err, pgx.ErrTxCommitRollback) {
		return true
	}
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.SeverityUnlocalized == "ERROR"
}

func (p *postgres) serialize(ctx context.Context, q querier, name string) error {
	_, err := q.exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, name)
	return asDatabaseError(err)
}

// ping runs a DELETE that matches no row, which a server that has become read-only still refuses.
func (p *postgres) ping(ctx context.Context) error {
	return p.transact(ctx, func(ctx context.Context, q querier) error {
		_, err := q.exec(ctx, `DELETE FROM probe WHERE FALSE`)
		return err
	})
}

// releaseMemory does nothing, because the caches are the server's.
func (p *postgres) releaseMemory(context.Context) error { return nil }

func (p *postgres) close() error {
	p.closed.Store(true)
	if err := p.writerSlots.Acquire(context.Background(), postgresWriters); err != nil {
		return err
	}
	defer p.writerSlots.Release(postgresWriters)
	p.stopListening()
	p.listening.Wait()
	return errors.Join(p.writes.Close(), p.reads.Close())
}
