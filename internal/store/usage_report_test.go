package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

func TestUsageStaysWithTheDepartmentOfItsDay(t *testing.T) {
	s := open(t)
	spend := func(at time.Time, person chat.UserID, departments string, tokens int, cost float64) {
		commitAt(t, s, at, func(tx *Tx, must func(error)) {
			must(tx.SaveDepartmentNames("main", person, strings.Fields(departments)))
			must(tx.RecordUsage(Payer{Agent: "default", Bot: "main", Person: person}, "main", transcript.Usage{Input: tokens}, cost))
		})
	}
	february := time.Date(2026, time.February, 1, 0, 0, 0, 0, time.Local)
	march := february.AddDate(0, 1, 0)
	spend(february.Add(-time.Second), "alice", "sales", 1, 1)
	spend(february, "alice", "sales board", 1, 2)
	spend(february, "bob", "", 900, 0.5) // his department is looked up only later
	spend(march.Add(-time.Second), "alice", "legal", 1, 4)
	spend(march, "bob", "support", 1, 8)

	inFebruary := Period{First: february, Last: march.AddDate(0, 0, -1)}
	for _, c := range []struct {
		by     UsageGroup
		period Period
		want   string
	}{
		{ByDepartment, inFebruary, "legal//4 sales//2 support//0.5"},
		{ByPerson, inFebruary, "alice/legal/6 bob/support/0.5"},
		{ByDay, inFebruary, "2026-02-01//2.5 2026-02-28//4"},
		{ByMonth, Period{Last: march}, "2026-01//1 2026-02//6.5 2026-03//8"},
		{ByBot, inFebruary, "main//6.5"},
	} {
		totals, err := s.Read(t.Context()).UsageTotals(c.by, nil, c.period)
		check(t, err)
		var rows []string
		for _, total := range totals {
			rows = append(rows, fmt.Sprintf("%s/%s/%v", total.Key, total.Department, total.Cost))
		}
		if got := strings.Join(rows, " "); got != c.want {
			t.Errorf("by %s: got %s, want %s", c.by, got, c.want)
		}
	}
}
