package api

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/transcript"
)

func TestATurnShowsEachCallWithWhatCameOfIt(t *testing.T) {
	call := func(ids ...string) *transcript.Assistant {
		a := &transcript.Assistant{Origin: "openai:host/org/model", Usage: transcript.Usage{Input: 10, Output: 1}}
		for _, id := range ids {
			a.Calls = append(a.Calls, transcript.Call{ID: id, Name: "shell"})
		}
		return a
	}
	entries := transcript.Turn{
		{Note: &transcript.Note{}},
		{Assistant: call("a", "b"), Took: time.Second},
		{Intent: &transcript.Intent{CallID: "a", ApprovedBy: "root"}},
		{Result: &transcript.Result{CallID: "a", Text: "<b>"}, Took: time.Minute},
		{Result: &transcript.Result{CallID: "b", Failed: true, Denied: true}},
		{Summary: &transcript.Summary{Through: 1, Text: "*so far*"}},
		{Assistant: call("a", "c")}, // providers use an id again
		{Result: &transcript.Result{CallID: "a", Failed: true, Blocked: true}},
		{Review: &transcript.Review{Verdicts: []transcript.Verdict{{CallID: "a", Detector: "repeat", Halt: true}}}},
		{End: &transcript.End{Outcome: transcript.Halted, Cause: "repeat"}},
	}
	for i := range entries {
		entries[i].ID, entries[i].Turn = transcript.ID(i+1), 1
	}
	usage := call().Usage
	want := turn{ID: 1, LastEntry: 10, Outcome: "halted", Cause: "repeat", Usage: usage.Plus(usage), Items: []turnItem{
		{ID: 2, Kind: "assistant", Took: 1000, Model: "org/model", Usage: usage},
		{ID: 4, Kind: "tool", Tool: "shell", Status: "ok", ApprovedBy: "root", Text: "<b>", Took: 60_000},
		{ID: 5, Kind: "tool", Tool: "shell", Status: "denied"},
		{ID: 6, Kind: "summary", Text: "*so far*", HTML: "<p><em>so far</em></p>\n", Entry: 1},
		{ID: 7, Kind: "assistant", Model: "org/model", Usage: usage},
		{ID: 8, Kind: "tool", Tool: "shell", Status: "blocked", Verdict: verdict{Detector: "repeat", Halt: true}},
		{ID: 7, Kind: "tool", Tool: "shell", Status: "not_run"},
	}}
	if diff := cmp.Diff(want, turnOf(entries, false)); diff != "" {
		t.Error(diff)
	}
}

func TestPointsFollowTheLocalClock(t *testing.T) {
	now := time.Date(2026, 3, 1, 0, 20, 5, 0, time.FixedZone("Kathmandu", 345*60))
	for step, want := range map[string]string{"hour": "2026-02-28 23:00:00", "day": "2026-02-28 00:00:00"} {
		if got := emptyPoints(now, step, 2)[0].At.Format(time.DateTime); got != want {
			t.Errorf("the %s before began at %s, want %s", step, got, want)
		}
	}
}
