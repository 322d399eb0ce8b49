package store

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func hold(t *testing.T, s *Store, name string) (held context.Context, release func()) {
	t.Helper()
	held, release, err := s.AcquireLock(t.Context(), name)
	check(t, err)
	t.Cleanup(release)
	return held, release
}

func expectTaken(t *testing.T, s *Store, name string, timeout time.Duration) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	if _, _, err := s.AcquireLock(ctx, name); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a second Hold: %v", err)
	}
}

func TestLockHasOneHolderAtATime(t *testing.T) {
	s := open(t)
	held, release := hold(t, s, "poller")
	hold(t, s, "another")
	expectTaken(t, s, "poller", lockPoll/2)
	release()
	if held.Err() == nil {
		t.Error("it is held after its release")
	}
	check(t, lock{s, "poller", "next"}.take(t.Context()))
}

func TestHoldEndsWhenAnotherHasTheLease(t *testing.T) {
	s := open(t)
	held, release := hold(t, s, "poller")
	commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE locks SET holder = 'another', due_at = due_at + 3600000`) })
	<-held.Done()
	if !errors.Is(context.Cause(held), ErrLeaseLost) {
		t.Error(context.Cause(held))
	}
	release()
	expectTaken(t, s, "poller", lockPoll/2)
}

func TestSQLiteHoldLastsUntilCloseAndIsFreeAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := openAt(t, dir)
		held, _ := hold(t, s, "poller")
		expectTaken(t, s, "poller", 3*LeaseTerm)
		check(t, held.Err())
		check(t, s.Close())
		if _, _, err := s.AcquireLock(t.Context(), "poller"); held.Err() == nil || !errors.Is(err, errClosed) {
			t.Errorf("after Close: held: %v, Hold: %v", held.Err(), err)
		}
		began := time.Now()
		hold(t, openAt(t, dir), "poller")
		if time.Since(began) > 0 {
			t.Errorf("a restart waited %v", time.Since(began))
		}
	})
}

func TestSQLiteHoldThatCannotRenewEndsBeforeTheNextBegins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openAt(t, t.TempDir())
		first, _ := hold(t, s, "poller")
		commit(t, s, func(tx *Tx) error {
			return tx.exec(`CREATE TRIGGER broken BEFORE UPDATE ON locks WHEN OLD.holder = NEW.holder BEGIN SELECT RAISE(ABORT, 'no'); END`)
		})
		began := time.Now()
		<-first.Done()
		if time.Since(began) != lockTrust {
			t.Errorf("it ended after %v", time.Since(began))
		}
		hold(t, s, "poller")
		if time.Since(began) != LeaseTerm {
			t.Errorf("the next began after %v", time.Since(began))
		}
	})
}
