package api

import (
	"slices"
	"testing"

	"gatewayd/internal/transcript"
)

func TestPositionAround(t *testing.T) {
	var entries []transcript.Entry
	addTurns := func(turns, length int) {
		for range turns {
			first := transcript.ID(len(entries) + 1)
			for i := range transcript.ID(length) {
				entries = append(entries, transcript.Entry{ID: first + i, Turn: first})
			}
		}
	}
	addJump := func(to transcript.ID, reason string) {
		entries = append(entries, transcript.Entry{ID: transcript.ID(len(entries) + 1), Jump: &transcript.Jump{To: to, Reason: reason}})
	}
	addTurns(5, 2)              // 1 to 10
	addJump(8, "undo")          // 11
	addTurns(1, 2)              // 12 and 13
	addJump(0, "new")           // 14
	addTurns(4, 2)              // 15 to 22
	addTurns(1, maxPageEntries) // 23 to 1022
	var newestRead transcript.ID
	read := func(newest, oldest transcript.ID) ([]transcript.Entry, error) {
		newestRead = max(newestRead, newest)
		page := slices.Clone(entries[oldest-1 : newest])
		slices.Reverse(page)
		return page, nil
	}
	around := func(at transcript.ID) (position, error) {
		jumps := slices.DeleteFunc(slices.Clone(entries), func(e transcript.Entry) bool { return e.Jump == nil || e.ID <= at })
		slices.Reverse(jumps)
		return positionAround(read, jumps, transcript.ID(len(entries)), at, 2)
	}

	for name, tt := range map[string]struct {
		at   transcript.ID
		want position
	}{
		"on the current branch":    {15, position{head: 20, later: 22}},
		"before a very long turn":  {21, position{head: 22, later: 1022}},
		"in the last turn":         {23, position{head: 1022}},
		"beyond the end":           {5000, position{head: 1022}},
		"in a branch that is left": {2, position{head: 6, later: 8, leftBy: "new"}},
		"before an undone turn":    {7, position{head: 13, leftBy: "new"}},
		"in an undone turn":        {9, position{head: 10, leftBy: "undo"}},
	} {
		got, err := around(tt.at)
		if got != tt.want || err != nil {
			t.Errorf("%s: got %+v, %v, want %+v", name, got, err, tt.want)
		}
	}

	addTurns(10_000, 2)
	newestRead = 0
	if got, err := around(15); got != (position{head: 20, later: 22}) || err != nil || newestRead > 15+lookAhead {
		t.Errorf("far back: got %+v, %v, after reading from %d", got, err, newestRead)
	}
}
