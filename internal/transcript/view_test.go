package transcript

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// numbered gives entries their ids and turns, as the store would.
func numbered(entries ...Entry) []Entry {
	var turn ID
	for i := range entries {
		e := &entries[i]
		e.ID = ID(i + 1)
		if turn == 0 && e.User != nil {
			turn = e.ID
		}
		e.Turn = turn
		if e.End != nil {
			turn = 0
		}
	}
	return entries
}

func user(text string, second int64) Entry {
	return Entry{User: &User{Text: text, Created: time.Unix(second, 0)}}
}

func says(text string) Entry { return Entry{Assistant: &Assistant{Text: text}} }

func calls(ids ...string) Entry {
	a := &Assistant{}
	for _, id := range ids {
		a.Calls = append(a.Calls, Call{ID: id})
	}
	return Entry{Assistant: a}
}

func result(id, text string) Entry { return Entry{Result: &Result{CallID: id, Text: text}} }
func end(o Outcome) Entry          { return Entry{End: &End{Outcome: o, Notice: "for people only"}} }

func checkView(t *testing.T, entries []Entry, want ...string) {
	t.Helper()
	var got []string
	for _, m := range ModelView(entries) {
		got = append(got, string(m.Role[0])+m.CallID+":"+m.Text)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryCallGetsOneResultInOrder(t *testing.T) {
	checkView(t, numbered(
		user("go", 1), calls("a", "b", "c"), Entry{Intent: &Intent{CallID: "b"}}, user("also", 2), result("c", "C"), end(OutOfTime),
	), "u:go", "a:", "ta:Not run: the turn ended first.", "tb:"+OutcomeUnknown, "tc:C", "u:also")
}

func TestCallIDsMayRepeatAcrossRounds(t *testing.T) {
	checkView(t, numbered(user("go", 1), calls("a"), result("a", "1"), calls("a"), result("a", "2")),
		"u:go", "a:", "ta:1", "a:", "ta:2")
}

func TestOnlyUnansweredMessagesAreReordered(t *testing.T) {
	checkView(t, numbered(user("c", 3), says("C"), end(Answered), user("b", 2), user("a", 1)), "u:c", "a:C", "u:a", "u:b")
}

func TestCrashedTurnIsLeftOut(t *testing.T) {
	checkView(t, numbered(user("poison", 1), end(Crashed), user("next", 2)), "u:next")
}

func TestWorkedLeavesOutDowntimeAndOverlap(t *testing.T) {
	at := func(second int64, took time.Duration) Entry { return Entry{At: time.Unix(second, 0), Took: took} }
	turn := Turn{at(0, 0), at(1000, 10*time.Second), at(1020, 20*time.Second), at(1020, 20*time.Second)}
	if got := turn.WorkTime(); got != 30*time.Second {
		t.Errorf("worked %v", got)
	}
}

func TestEstimateDependsOnTheAlphabet(t *testing.T) {
	for text, want := range map[string]int{
		"": 0, "fourteen chars": 4, "仓库今天收到": 6, "привет": 3,
		"seven c仓fourteen chars\xff": 8, "é": 1,
	} {
		if got := EstimateTokens(text); got != want {
			t.Errorf("EstimateTokens(%q) = %d, want %d", text, got, want)
		}
	}
}
