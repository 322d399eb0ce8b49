package compressor

import (
	"context"
	"strings"
	"testing"

	"gatewayd/internal/transcript"
)

// fixedJournal is a transcript that nothing is added to.
type fixedJournal []transcript.Entry

func (j fixedJournal) Entries() []transcript.Entry                     { return j }
func (fixedJournal) Append(context.Context, ...transcript.Entry) error { return nil }

func TestCurrentNotesOutlastTheMessagesThatAreLeftOut(t *testing.T) {
	entries := entriesFrom("unnae" + "unae" + strings.Repeat("uae", 20) + "unn" + strings.Repeat("cr", 20))
	notes := []transcript.Note{
		{Heading: "Facts", Lines: []string{"kept fact", "forgotten fact"}},
		{Heading: "Time", Lines: []string{"old time"}, Dated: true},
		{Heading: "Facts", Lines: []string{"kept fact"}},
		{Heading: "Facts", Lines: []string{"kept fact", "new fact"}},
		{Heading: "Time", Lines: []string{"present time"}, Dated: true},
	}
	for i := range entries {
		if entries[i].Note != nil {
			entries[i].Note = &notes[0]
			notes = notes[1:]
		}
	}
	var prompt string
	for _, m := range New(Options{Journal: fixedJournal(entries), Window: 2000}).dropOldest() {
		prompt += m.Text + "\n"
	}
	for text, want := range map[string]int{"left out": 1, "kept fact": 1, "new fact": 1, "present time": 1, "forgotten fact": 0, "old time": 0} {
		if got := strings.Count(prompt, text); got != want {
			t.Errorf("%q is in the prompt %d times, want %d", text, got, want)
		}
	}
}
