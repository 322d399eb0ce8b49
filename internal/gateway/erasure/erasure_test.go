package erasure

import (
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/test/bottest"
)

// addTurn stores a person's request and its answer, and returns the id of their conversation.
func addTurn(f *bottest.Fixture, person chat.UserID, in chat.ChatID, text string) int64 {
	c := f.BeginTurn(chat.Message{Sender: chat.Person{ID: person}, Chat: in, Text: text})
	f.Write(func(tx *store.Tx) error {
		answer := transcript.Entry{Assistant: &transcript.Assistant{Text: "re " + text}}
		if _, err := tx.Append(c.ID, answer, transcript.Entry{End: &transcript.End{Outcome: transcript.Answered}}); err != nil {
			return err
		}
		return tx.EndTurn(c.ID, transcript.Answered)
	})
	return c.ID
}

func textsOf(f *bottest.Fixture, conversation int64) string {
	c, err := f.Read().Conversation(conversation)
	f.Must(err)
	entries, err := f.Read().RecentEntries(c)
	f.Must(err)
	var texts []string
	for _, e := range entries {
		if e.User != nil {
			texts = append(texts, e.User.Text)
		}
		if e.Assistant != nil && !e.Assistant.Erased {
			texts = append(texts, e.Assistant.Text)
		}
	}
	return strings.Join(texts, ", ")
}

func TestAnErasureDoesWhatItsPreviewSaidAndOnlyOnce(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		addTurn(f, "alice", "", "direct")
		group := addTurn(f, "bob", "group", "before")
		addTurn(f, "alice", "group", "secret")
		addTurn(f, "bob", "group", "after")
		want := Counts{Found: true, Conversations: 1, Turns: 1, Answers: 1, Messages: 2}

		preview, err := Preview(t.Context(), f.Store, f.Bot, "alice")
		if err != nil || preview != want || !strings.Contains(textsOf(f, group), "secret") {
			t.Fatalf("the preview gave %+v and %v, and left %q", preview, err, textsOf(f, group))
		}
		for _, want := range []Counts{want, {}} {
			report, err := Erase(t.Context(), f.Store, f.Bot, "alice", chat.Operator)
			if err != nil || report.Counts != want {
				t.Errorf("got %+v and %v, want %+v", report, err, want)
			}
			if got := textsOf(f, group); got != "before, re before, after" {
				t.Errorf("the group is left with %q", got)
			}
		}
	})
}

func TestAnExposureFollowsJumps(t *testing.T) {
	jump := func(id, to transcript.ID) transcript.Entry {
		return transcript.Entry{ID: id, Jump: &transcript.Jump{To: to}}
	}
	var x exposure
	x.begin(transcript.Entry{ID: 10})
	x.jump(transcript.Entry{ID: 15, Jump: &transcript.Jump{}, Damaged: true})
	x.jump(jump(20, 0))  // /new
	x.jump(jump(30, 12)) // /resume
	x.jump(jump(40, 9))  // /undo
	x.begin(transcript.Entry{ID: 51, Turn: 50, Privacy: transcript.Private})
	for _, test := range []struct {
		id, turn transcript.ID
		want     bool
	}{{9, 0, false}, {10, 0, true}, {16, 0, true}, {21, 0, false}, {31, 0, true}, {41, 0, false}, {52, 50, true}, {61, 60, false}} {
		if got := x.covers(transcript.Entry{ID: test.id, Turn: test.turn}); got != test.want {
			t.Errorf("entry %d: got %t", test.id, got)
		}
	}
}

func TestQuotesAreFoundOnlyInTheFormOfTheirEntry(t *testing.T) {
	const text = "> Alice: in a context…\n> Alice Smith: a namesake\nAlice: no quote\n2026-01-02T03:04:05Z Alice: in a search\n"
	for want, entry := range map[string]transcript.Entry{
		"in a context": {User: &transcript.User{Context: text}},
		"in a search":  {Result: &transcript.Result{Text: text}},
	} {
		if got := quotesUnder([]string{"Alice"}, entry); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
