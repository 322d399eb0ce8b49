package store

import (
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/transcript"
)

func TestSQLiteMonthlyUseAddsUpTheDaysOfOneMonth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openAt(t, t.TempDir())
		alice := Payer{Agent: "default", Bot: "main", Person: "alice"}
		asDelegate := Payer{Agent: "other", Delegate: "default", Bot: "main", Person: "alice"}
		spend := func(p Payer, tokens int) {
			used := Amount{Tokens: tokens, Cost: float64(tokens) / 4}
			check(t, s.Write(t.Context(), func(tx *Tx) error { return tx.RecordUsage(p, "main", transcript.Usage{Input: tokens}, used.Cost) }))
			check(t, s.Write(t.Context(), func(tx *Tx) error { return tx.AddToAgentTotal(p, used) }))
		}
		expect := func(period BudgetPeriod, byAlice, byAll int) {
			t.Helper()
			own, err := s.Read(t.Context()).UseByPerson(alice, period)
			check(t, err)
			all, err := s.Read(t.Context()).UseByAgent(alice, period)
			check(t, err)
			if own.Spent != (Amount{byAlice, float64(byAlice) / 4}) || all.Spent != (Amount{byAll, float64(byAll) / 4}) {
				t.Errorf("alice has spent %v and all %v, want %d and %d tokens", own.Spent, all.Spent, byAlice, byAll)
			}
		}
		sleepPast := func(period BudgetPeriod) { time.Sleep(time.Until(s.Read(t.Context()).EndOf(period))) }

		sleepPast(ThisMonth)
		spend(alice, 1)
		sleepPast(Today)
		spend(asDelegate, 10)
		expect(ThisMonth, 11, 11)
		check(t, s.Write(t.Context(), func(tx *Tx) error { return tx.StartAgentTotal(alice) }))
		spend(Payer{Agent: "default", Bot: "main", Person: "bob"}, 100)
		expect(Today, 10, 110)
		expect(ThisMonth, 11, 111)
		time.Sleep(time.Until(s.Read(t.Context()).EndOf(ThisMonth)) - time.Second)
		spend(alice, 1000)
		expect(ThisMonth, 1011, 1111)
		sleepPast(ThisMonth)
		expect(ThisMonth, 0, 0)
	})
}
