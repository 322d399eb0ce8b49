package transcript_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/transcript"
)

// appendRandomTurn appends an ended turn. From its first private result on, all that it writes holds the word "secret".
func appendRandomTurn(r *rand.Rand, entries []transcript.Entry) []transcript.Entry {
	turn := transcript.ID(len(entries) + 1)
	text := "open"
	add := func(e transcript.Entry) {
		e.ID = transcript.ID(len(entries) + 1)
		e.Turn = turn
		added := []transcript.Entry{e}
		transcript.OpenTurn(entries).MarkPrivacy(added)
		entries = append(entries, added...)
	}
	add(transcript.Entry{User: &transcript.User{Text: "request"}})
	for range r.IntN(4) {
		if r.IntN(4) == 0 {
			add(transcript.Entry{Summary: &transcript.Summary{Through: transcript.ID(len(entries)), Text: text}})
		}
		calls := []transcript.Call{{ID: "a", Arguments: text}, {ID: "b", Arguments: text}}
		add(transcript.Entry{Assistant: &transcript.Assistant{Text: text, Calls: calls, Reasoning: transcript.Reasoning{Text: text}}})
		for _, call := range calls {
			privacy := transcript.Public
			if r.IntN(5) == 0 {
				privacy, text = transcript.Private, "secret"
			}
			add(transcript.Entry{Intent: &transcript.Intent{CallID: call.ID}})
			add(transcript.Entry{Result: &transcript.Result{CallID: call.ID, Text: text}, Privacy: privacy})
		}
	}
	add(transcript.Entry{Assistant: &transcript.Assistant{Text: text}})
	add(transcript.Entry{End: &transcript.End{Outcome: transcript.Answered}})
	return entries
}

func TestNoLaterTurnLoadsWhatWasPrivate(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var entries []transcript.Entry
		read := func(newest, oldest transcript.ID) ([]transcript.Entry, error) {
			page := slices.Clone(entries[oldest-1 : newest])
			slices.Reverse(page)
			return page, nil
		}
		for range 4 {
			entries = appendRandomTurn(r, entries)
			recent, err := transcript.Recent(read, transcript.ID(len(entries)))
			if err != nil {
				t.Fatal(err)
			}
			loaded, err := json.Marshal(recent)
			if err != nil || strings.Contains(string(loaded), "secret") {
				t.Fatalf("seed %d: the next turn loads %s (%v)", seed, loaded, err)
			}
			view := transcript.ModelView(recent)
			lostResult := func(m transcript.Message) bool { return m.Role == transcript.RoleTool && m.Failed }
			if slices.ContainsFunc(view, lostResult) || view[len(view)-1].Role != transcript.RoleAssistant {
				t.Fatalf("seed %d: a call lacks its result, or the turn its answer: %+v", seed, view)
			}
		}
	}
}
