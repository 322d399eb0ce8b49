package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"gatewayd/internal/chat"
)

// makeSQLiteRollBack runs a statement that fails and on which SQLite itself rolls the
// transaction back, as it does after an I/O error. PostgreSQL refuses it and aborts the transaction.
func makeSQLiteRollBack(tx *Tx) error {
	return tx.exec(`INSERT OR ROLLBACK INTO probe (id, ballast) VALUES (7, ''), (7, '')`)
}

func expectMessages(t *testing.T, s *Store, want ...string) {
	t.Helper()
	got, err := queryAll(s.Read(t.Context()), scanValue[string], `SELECT message_id FROM inbox ORDER BY message_id`)
	check(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("the inbox holds %q, want %q", got, want)
	}
}

func TestFirstFailedStatementFailsTheTransaction(t *testing.T) {
	failures := map[string]func(*Tx) error{
		"the engine rolls back": makeSQLiteRollBack,
		"a constraint is broken": func(tx *Tx) error {
			return tx.exec(`INSERT INTO probe (id, ballast) VALUES (7, ''), (7, '')`)
		},
		"an argument cannot be encoded": func(tx *Tx) error {
			return tx.exec(`INSERT INTO probe (id, ballast) VALUES (7, $1)`, jsonColumn{make(chan int)})
		},
		"a query fails at its second row": func(tx *Tx) error {
			_, err := queryAll(tx.Queries, scanValue[int64], `SELECT abs(-9223372036854775807 - n) FROM (SELECT 0 AS n UNION ALL SELECT 1) AS t`)
			return err
		},
		"a row cannot be read": func(tx *Tx) error {
			_, err := queryOne(tx.Queries, scanValue[int], `SELECT 'text'`)
			return err
		},
	}
	for name, fail := range failures {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			s.Subscribe(func(n Notice) { t.Errorf("published %+v", n) })
			s.Intercept(func(_ *Tx, n Notice) (bool, error) {
				t.Errorf("offered %+v", n)
				return false, nil
			})
			for _, returned := range []error{nil, ErrNotFound} {
				var first error
				err := s.Write(t.Context(), func(tx *Tx) error {
					if err := accept(tx, "a", "before"); err != nil {
						return err
					}
					first = fail(tx)
					_, readErr := tx.CountOpen("main")
					for _, later := range []error{accept(tx, "a", "after"), tx.Wake(1), tx.serialize("name"), readErr} {
						if !errors.Is(later, first) {
							t.Errorf("a later statement returned %v, want %v", later, first)
						}
					}
					return returned
				})
				if first == nil || !errors.Is(err, first) || errors.Is(err, ErrNotFound) {
					t.Errorf("Write returned %v after the failure %v", err, first)
				}
				expectMessages(t, s)
			}
			check(t, s.Check(t.Context()))
		})
	}
}

func TestFailureThatAnInterceptorDropsFailsTheTransaction(t *testing.T) {
	s := open(t)
	s.Intercept(func(tx *Tx, _ Notice) (bool, error) {
		_ = tx.exec(`SELECT no_such_column`)
		return true, nil
	})
	err := s.Write(t.Context(), func(tx *Tx) error { return accept(tx, "a", "m1") })
	expectError(t, err, "no_such_column")
	expectMessages(t, s)
}

func TestExpectedOutcomesDoNotFailTheTransaction(t *testing.T) {
	s := open(t)
	commitMessage(t, s, "a", "m1")
	commit(t, s, func(tx *Tx) error {
		if _, err := tx.Conversation(404); !errors.Is(err, ErrNotFound) {
			t.Errorf("a missing row: %v", err)
		}
		if err := accept(tx, "a", "m1"); !errors.Is(err, ErrDuplicate) {
			t.Errorf("a repeated message: %v", err)
		}
		if err := tx.AdvanceReply(OutboxReply{Parts: []chat.Part{{}}}); !errors.Is(err, ErrLeaseLost) {
			t.Errorf("a reply that is not held: %v", err)
		}
		return accept(tx, "a", "m2")
	})
	expectMessages(t, s, "m1", "m2")
}

// writeAsOneGroup makes the writes share a commit, in the order given, and returns their errors.
func writeAsOneGroup(t *testing.T, s *Store, writes ...func(*Tx) error) []error {
	var writers sync.WaitGroup
	queued := make(chan struct{})
	writers.Go(func() {
		_ = s.Write(t.Context(), func(*Tx) error { // it only keeps the committer busy
			<-queued
			return nil
		})
	})
	synctest.Wait()
	errs := make([]error, len(writes))
	for i, write := range writes {
		writers.Go(func() { errs[i] = s.Write(t.Context(), write) })
		synctest.Wait()
	}
	close(queued)
	writers.Wait()
	return errs
}

func TestSQLiteRollbackFailsEveryWriteThatRanInItsGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openAt(t, t.TempDir())
		errs := writeAsOneGroup(t, s,
			func(tx *Tx) error { return accept(tx, "a", "earlier") },
			func(tx *Tx) error { return accept(tx, "a", "earlier") }, // a duplicate of a row that will not be stored
			func(tx *Tx) error {
				_ = makeSQLiteRollBack(tx)
				_ = accept(tx, "b", "half")
				return nil
			},
			func(tx *Tx) error { return accept(tx, "c", "later") },
		)
		for i, err := range errs[:3] {
			if !strings.Contains(fmt.Sprint(err), "the transaction was lost") || errors.Is(err, ErrDuplicate) {
				t.Errorf("write %d: %v", i, err)
			}
		}
		check(t, errs[3])
		expectMessages(t, s, "later")
	})
}

func TestSQLiteFailureWithoutRollbackSparesTheRestOfItsGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openAt(t, t.TempDir())
		errs := writeAsOneGroup(t, s,
			func(tx *Tx) error { return accept(tx, "a", "earlier") },
			func(tx *Tx) error {
				_ = accept(tx, "b", "half")
				_ = tx.exec(`SELECT no_such_column`)
				return nil
			},
			func(tx *Tx) error { return accept(tx, "c", "later") },
		)
		check(t, errs[0])
		expectError(t, errs[1], "no_such_column")
		check(t, errs[2])
		expectMessages(t, s, "earlier", "later")
	})
}
