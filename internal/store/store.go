// Package store holds every SQL statement of gatewayd, and the migrations.
//
// Reads go through [Store.Read] and writes through [Store.Write]. When Write
// returns nil, the change is on disk.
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
	// owner names this process in leases. It is new at every start.
	owner        string
	subscribers  subscribers
	interceptors listeners[Interceptor]
	holds        holds
	failure      atomic.Pointer[databaseError] // the last failed write, until a probe succeeds
}

// An engine is what differs between databases. The statements do not.
type engine interface {
	// reader runs statements outside any transaction.
	reader() querier
	// transact runs fn and commits what it did, unless it returns an error.
	transact(ctx context.Context, fn func(context.Context, querier) error) error
	// serialize makes transactions that give the same name run one after another from here on.
	serialize(ctx context.Context, q querier, name string) error
	// announce gives notices to the database's other users, if the transaction commits.
	announce(ctx context.Context, q querier, notices []Notice) error
	// ping reports what can be learnt of the database's health without changing it.
	ping(ctx context.Context) error
	// now is the clock that all users of the database agree on.
	now() time.Time
	close() error
}

// Open opens the database, creating or migrating it as needed. One that a newer
// version wrote is refused untouched.
func Open(ctx context.Context, dataDir string, config Config) (*Store, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, fmt.Errorf("data_dir: %w", err)
	}
	s := &Store{owner: rand.Text()}
	var err error
	if config.URL != "" {
		if s.engine, err = openPostgres(ctx, config.URL, s.subscribers.publish); err != nil {
			return nil, err
		}
		return s, nil
	}
	if s.engine, err = openSQLite(ctx, dataDir); err != nil {
		return nil, err
	}
	// Nobody else can have the file open, so whoever holds a lease is dead.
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
	s.holds.close()
	return s.engine.close()
}

// Now is the time by the database's clock, which deadlines in the store follow.
func (s *Store) Now() time.Time { return s.engine.now() }

// Read returns the queries, to be run under ctx.
func (s *Store) Read(ctx context.Context) Queries {
	return Queries{ctx: ctx, db: s.engine.reader(), now: s.Now()}
}

// Tx is one transaction. Its queries see its own writes.
type Tx struct {
	Queries
	store   *Store
	notices []Notice
	finally []func(committed bool)
}

// Write runs fn in a transaction, and commits it if fn returns nil. Other writes
// wait for fn, so it must do nothing slow and must not call Write. fn runs
// at most once.
//
// A transaction is whole. After its first failed statement no other runs, and Write
// returns that failure whatever fn returns. An expected outcome, such as [ErrNotFound],
// [ErrDuplicate] or [ErrLeaseLost], is not a failure: fn may go on after it.
//
// An error means that nothing was written, with one exception: if the connection
// to PostgreSQL breaks during the commit, all of it may have been. So after an
// error, go by what the store says and not by what was known before.
//
// On PostgreSQL writes run side by side, and each statement sees what others have
// committed. Lock a conversation first (OpenConversation, Fenced, Poke), then touch its other rows.
func (s *Store) Write(ctx context.Context, fn func(*Tx) error) error {
	tx, committed := &Tx{store: s}, false
	defer func() { tx.conclude(committed) }()
	err := s.engine.transact(ctx, func(ctx context.Context, db querier) error {
		tx.Queries = Queries{ctx: ctx, db: db, now: s.Now(), failure: new(error)}
		if err := tx.result(fn(tx)); err != nil {
			return err
		}
		if err := tx.result(tx.offerNotices()); err != nil {
			return err
		}
		return s.engine.announce(ctx, db, tx.notices)
	})
	if err != nil {
		if failure, ok := errors.AsType[*databaseError](err); ok && ctx.Err() == nil {
			s.failure.Store(failure)
		}
		return err
	}
	committed = true
	s.subscribers.publish(tx.notices)
	return nil
}

// result returns err, unless err hides a failed statement: then it returns that statement's error.
func (tx *Tx) result(err error) error {
	failure := *tx.failure
	if failure != nil && !errors.Is(err, failure) {
		return failure
	}
	return err
}

// Check reports why the database cannot be relied on, or nil. After a failed
// write it stays unhealthy until a write of realistic size has succeeded.
func (s *Store) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	failure := s.failure.Load()
	if failure == nil {
		return s.engine.ping(ctx)
	}
	var ballast [32 << 10]byte
	rand.Read(ballast[:]) // a page that does not change is not written
	err := s.Write(ctx, func(tx *Tx) error {
		return tx.exec(`INSERT INTO probe (id, ballast) VALUES (1, $1)
			ON CONFLICT (id) DO UPDATE SET ballast = excluded.ballast`, fmt.Sprintf("%x", ballast))
	})
	if err != nil {
		return fmt.Errorf("cannot commit: %w", err)
	}
	s.failure.CompareAndSwap(failure, nil)
	return nil
}
