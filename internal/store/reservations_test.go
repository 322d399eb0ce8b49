package store

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/transcript"
)

func expectUse(t *testing.T, s *Store, p Payer, want BudgetUse) {
	t.Helper()
	q := s.Read(t.Context())
	for _, read := range []func(Payer, BudgetPeriod) (BudgetUse, error){q.UseByPerson, q.UseByAgent} {
		if use, err := read(p, Today); use != want || err != nil {
			t.Errorf("%+v (%v), want %+v", use, err, want)
		}
	}
}

func TestConcurrentReservationsSeeEachOther(t *testing.T) {
	s := open(t)
	payer := Payer{Agent: "default", Bot: "main", Person: "alice"}
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			r := Reservation{ID: fmt.Sprint(i), Payer: payer, Amount: Amount{Tokens: 100}}
			err := s.Write(t.Context(), func(tx *Tx) error {
				if err := tx.LockBudgets(r); err != nil {
					return err
				}
				use, err := tx.UseByPerson(payer, Today)
				if err != nil || use.Reserved.Tokens >= 300 {
					return err
				}
				return tx.Reserve(r)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	expectUse(t, s, payer, BudgetUse{Reserved: Amount{Tokens: 300}})
}

func TestSQLiteReservationsExpireAndTotalsStartEachDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openAt(t, t.TempDir())
		payer := Payer{Agent: "default", Bot: "main", Person: "alice"}
		write := func(fn func(*Tx) error) { check(t, s.Write(t.Context(), fn)) }
		spend := func(tokens int) {
			write(func(tx *Tx) error { return tx.RecordUsage(payer, "main", transcript.Usage{Input: tokens}, 0) })
			write(func(tx *Tx) error { return tx.AddToAgentTotal(payer, Amount{Tokens: tokens}) })
		}
		spend(1) // before the agent has a budget
		write(func(tx *Tx) error { return tx.StartAgentTotal(payer) })
		spend(10)
		write(func(tx *Tx) error { return tx.Reserve(Reservation{ID: "a", Payer: payer, Amount: Amount{Tokens: 100}}) })
		time.Sleep(ReservationTerm - time.Second)
		expectUse(t, s, payer, BudgetUse{Spent: Amount{Tokens: 11}, Reserved: Amount{Tokens: 100}})
		time.Sleep(time.Second)
		expectUse(t, s, payer, BudgetUse{Spent: Amount{Tokens: 11}})

		time.Sleep(24 * time.Hour)
		spend(5)
		expectUse(t, s, payer, BudgetUse{Spent: Amount{Tokens: 5}})
		write(func(tx *Tx) error { return tx.StartAgentTotal(payer) })
		expectUse(t, s, payer, BudgetUse{Spent: Amount{Tokens: 5}})
	})
}
