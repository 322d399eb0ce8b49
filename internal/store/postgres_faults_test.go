package store

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	pgtest "gatewayd/test/postgres"
)

// fillPools opens every session of both pools.
func fillPools(t *testing.T, s *Store) {
	var users sync.WaitGroup
	for range postgresWriters {
		users.Go(func() {
			_, err := queryOne(s.Read(t.Context()), scanValue[any], `SELECT pg_sleep(0.05)`)
			if err == nil {
				err = s.Write(t.Context(), func(tx *Tx) error { return tx.exec(`SELECT pg_sleep(0.2)`) })
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	users.Wait()
}

func TestPostgresRestartIsSurvived(t *testing.T) {
	own := pgtest.New(t)
	url := own.Database(t)
	a, b := openURL(t, url), openURL(t, url)
	notices := listenTo(t, b)
	commitMessage(t, a, "a", "m1")
	fillPools(t, a)

	own.Stop()
	expectError(t, b.Check(t.Context()), "refused")
	own.Restart(t)
	_, err := a.Read(t.Context()).Item("main", "m1")
	check(t, err)
	claim(t, a, 1)
	check(t, b.Check(t.Context()))
	eventually(t, "notices to flow again", func() bool {
		announce(t, a, -1)
		return len(notices) > 0 && (<-notices).Conversation == -1
	})
}

func TestPostgresReadOnlyServerIsUnhealthy(t *testing.T) {
	url := pgtest.New(t).Database(t)
	s := openURL(t, url)
	check(t, s.Check(t.Context()))
	set := func(readOnly string) {
		pgtest.Exec(t, url, `ALTER SYSTEM SET default_transaction_read_only = `+readOnly)
		pgtest.Exec(t, url, `SELECT pg_reload_conf()`)
	}
	set("on")
	eventually(t, "Check to fail", func() bool { return s.Check(t.Context()) != nil })
	expectError(t, s.Check(t.Context()), "read")
	set("off")
	eventually(t, "Check to pass", func() bool { return s.Check(t.Context()) == nil })
}

func TestPostgresLostCommitIsCalledUnknownAndNotRepeated(t *testing.T) {
	url := server.Database(t)
	s := openURL(t, url)
	pgtest.Exec(t, url, `CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(1); RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER die AFTER INSERT ON inbox INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION die()`)
	runs := 0
	err := s.Write(t.Context(), func(tx *Tx) error {
		runs++
		return accept(tx, "a", "m1")
	})
	if !errors.Is(err, errCommitUnknown) || runs != 1 {
		t.Errorf("after %d runs: %v", runs, err)
	}
	check(t, s.Check(t.Context()))
}

// To the server, a replica frozen by SIGSTOP is one whose open transactions send nothing more.
// Here all of its writers queue for one row, and each stops once it has the lock.
func TestPostgresFrozenReplicaIsTakenOverWhenItsLeaseEnds(t *testing.T) {
	url := server.Database(t)
	frozen, healthy := openURL(t, url), openURL(t, url)
	commitMessage(t, frozen, "a", "m1")
	fillPools(t, frozen)
	c := claim(t, frozen, 1)[0]
	ctx, thaw := context.WithCancel(t.Context())
	var locked atomic.Int32
	var writers sync.WaitGroup
	defer writers.Wait()
	defer thaw()
	for range postgresWriters {
		writers.Go(func() {
			err := frozen.Fenced(t.Context(), c.Lease, func(*Tx) error {
				locked.Add(1)
				<-ctx.Done()
				return nil
			})
			if err == nil {
				t.Error("a frozen write was committed")
			}
		})
	}
	eventually(t, "the takeover", func() bool {
		claimed, err := healthy.Conversations().Claim(t.Context(), 1)
		check(t, err)
		return len(claimed) == 1
	})
	if count := locked.Load(); count > 2 {
		t.Errorf("the takeover waited for %d frozen writers, each for %v", count, idleTimeout)
	}
}

func TestPostgresSilentConnectionIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		_, err := timeoutConn{near, time.Minute}.Read(make([]byte, 1))
		expectError(t, err, "has not answered for 1m0s")
	})
}
