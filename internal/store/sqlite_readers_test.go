package store

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// occupyReaders leaves a query open on each of the store's reading connections.
func occupyReaders(t *testing.T, s *Store) (open []rows) {
	for range sqliteReaders {
		r, err := s.engine.reader().query(t.Context(), `SELECT 1`)
		check(t, err)
		open = append(open, r)
	}
	return open
}

func TestAReadWaitsForAConnectionAndCloseWaitsForReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := Open(t.Context(), t.TempDir(), Config{})
		check(t, err)
		open := occupyReaders(t, s)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := s.engine.ping(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a read with no connection free gave %v", err)
		}
		check(t, open[0].Close())
		check(t, s.engine.ping(t.Context()))

		closed := make(chan error, 1)
		go func() { closed <- s.Close() }()
		synctest.Wait()
		if len(closed) > 0 {
			t.Fatal("the store was closed under its readers")
		}
		for _, r := range open {
			check(t, r.Close())
		}
		check(t, <-closed)
		if err := s.engine.ping(t.Context()); !errors.Is(err, errClosed) {
			t.Errorf("a read after Close gave %v", err)
		}
	})
}

func TestReleaseMemoryClosesSpareReaders(t *testing.T) {
	s := openAt(t, t.TempDir())
	open := occupyReaders(t, s)
	for _, r := range open[1:] {
		check(t, r.Close())
	}
	check(t, s.ReleaseMemory(t.Context()))
	if idle := len(s.engine.(*sqlite).reads.idle); idle != 1 {
		t.Errorf("%d connections are idle, want 1", idle)
	}
	if !open[0].Next() {
		t.Errorf("a query in progress ended: %v", open[0].Err())
	}
	check(t, open[0].Close())
	check(t, s.engine.ping(t.Context()))
}
