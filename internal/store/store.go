// Package store holds gatewayd's two database engines, SQLite and PostgreSQL, its migrations, and every SQL statement.
//
// Reads go through [Store.Read] and writes through [Store.Write]. When Write returns nil, the change is on disk.
// A commit can start work, such as a turn, that its caller never mentions: see [Store.Intercept].
//
// The statements that every turn runs avoid RETURNING, for which SQLite sets up a temporary table each time.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

// checkTimeout is how long Check waits for the database.
const checkTimeout = 5 * time.Second

// ErrNotFound reports that a row does not exist.
var ErrNotFound = errors.New("not found")

// Store is an open database. It is safe for concurrent use.
type Store struct {
	engine engine
	// owner identifies this process in leases. It is new at every start.
	owner        string
	subscribers  callbacks[func(Notice)]
	interceptors callbacks[Interceptor]
	locks        heldLocks
	// staging holds a token for each piece of a blob that is being written.
	staging chan struct{}
	// writeFailure is the last database error of a write. Check clears it once a test write succeeds.
	writeFailure atomic.Pointer[databaseError]
}

// An engine is the part of the store that differs between SQLite and PostgreSQL. Both run the same statements.
type engine interface {
	// reader returns a querier that runs statements outside any transaction.
	reader() querier
	// transact runs fn in a transaction, and commits it unless fn returns an error.
	transact(ctx context.Context, fn func(context.Context, querier) error) error
	// serialize takes a lock of this name until the end of q's transaction.
	serialize(ctx context.Context, q querier, name string) error
	// broadcast sends notices to the other processes that use the database, if q's transaction commits.
	broadcast(ctx context.Context, q querier, notices []Notice) error
	// ping checks the database's health as far as that is possible without changing it.
	ping(ctx context.Context) error
	// now returns the time by the clock that all processes using the database share.
	now() time.Time
	// releaseMemory frees what the engine keeps only to be quick under load.
	releaseMemory(ctx context.Context) error
	close() error
}

// Open opens the database, and creates or migrates it as needed.
// It refuses a database that a newer version wrote, and leaves that unchanged.
func Open(ctx context.Context, dataDir string, config Config) (*Store, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, fmt.Errorf("data_dir: %w", err)
	}
	s := &Store{owner: rand.Text(), staging: make(chan struct{}, maxStaging)}
	var err error
	if config.URL != "" {
		s.engine, err = openPostgres(ctx, config.URL, s.publish)
		if err != nil {
			return nil, err
		}
		return s, nil
	}
	s.engine, err = openSQLite(ctx, dataDir)
	if err != nil {
		return nil, err
	}
	// Only one process can have the SQLite file open, so every lease in it belongs to a process that has ended.
	if err := s.Write(ctx, (*Tx).reclaim); err != nil {
		return nil, errors.Join(fmt.Errorf("reclaim unfinished work: %w", err), s.Close())
	}
	return s, nil
}

// reclaim makes the leases and locks of an earlier process free to take.
func (tx *Tx) reclaim() error {
	if err := tx.expireLeases(); err != nil {
		return err
	}
	return tx.freeLocks()
}

// Close waits for the writes in progress and closes the database.
func (s *Store) Close() error {
	s.locks.close()
	return s.engine.close()
}

// ReleaseMemory frees the caches and connections that load has left behind. They are made again as they are needed.
func (s *Store) ReleaseMemory(ctx context.Context) error { return s.engine.releaseMemory(ctx) }

// Now returns the time by the database's clock. Every deadline in the store follows that clock.
func (s *Store) Now() time.Time { return s.engine.now() }

// Read returns the queries, which then run under ctx and outside any transaction.
func (s *Store) Read(ctx context.Context) Queries {
	return Queries{ctx: ctx, db: s.engine.reader(), now: s.Now()}
}

// Check returns why the database cannot be relied on, or nil. After a write has failed,
// Check keeps returning an error until a test write of a realistic size succeeds.
func (s *Store) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	failure := s.writeFailure.Load()
	if failure == nil {
		return s.engine.ping(ctx)
	}
	var filler [32 << 10]byte
	rand.Read(filler[:]) // random, because SQLite does not write a page that has not changed
	err := s.Write(ctx, func(tx *Tx) error {
		return tx.exec(`INSERT INTO probe (id, ballast) VALUES (1, $1)
			ON CONFLICT (id) DO UPDATE SET ballast = excluded.ballast`, fmt.Sprintf("%x", filler))
	})
	if err != nil {
		return fmt.Errorf("cannot commit: %w", err)
	}
	s.writeFailure.CompareAndSwap(failure, nil)
	return nil
}
