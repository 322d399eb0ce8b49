package llm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/transcript"
)

const ledgerParagraph = "I should look at the ledger once more before I reply, since the totals may not agree.\n\n"

func numbered(format string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format, n)
	}
	return text.String()
}

// streams emits text in small pieces until the request is cancelled.
func streams(text string, as func(piece string) Delta) fakeAttempt {
	return func(ctx context.Context, _ Prompt, emit func(Delta)) (Outcome, error) {
		for piece := range slices.Chunk([]rune(text), 50) {
			if ctx.Err() != nil {
				return Outcome{}, ctx.Err()
			}
			emit(as(string(piece)))
		}
		return Outcome{}, nil
	}
}

func asText(piece string) Delta      { return Delta{Text: piece} }
func asReasoning(piece string) Delta { return Delta{Reasoning: piece} }
func asArguments(piece string) Delta { return Delta{Arguments: piece, OtherBytes: len(piece)} }

func TestRunawayIsCutToOneCopy(t *testing.T) {
	for name, passage := range map[string]string{
		"a paragraph":             ledgerParagraph,
		"Chinese":                 "我需要再核对一遍账目，然后回复。",
		"one character":           "哈",
		"a row":                   "| 0 | 0 |\n",
		"a page of similar lines": numbered("Check line %d of the ledger against the delivery notes.\n", 100),
	} {
		t.Run(name, func(t *testing.T) {
			const opening = "Here it is:"
			runaway := opening + strings.Repeat(passage, 200_000/len(passage))
			for _, attempt := range []fakeAttempt{streams(runaway, asText), says(runaway + "The end.")} {
				f := newFakeCatalog(map[string]Config{"a": {Fallback: []string{"b"}}, "b": {}}, script{"a": {attempt}})
				answer, err := f.ask(t, Request{})
				if routes := f.takeRoutes(); KindOf(err) != Runaway || routes != "a a" {
					t.Errorf("got %v by %q", err, routes)
				}
				if want := strings.TrimSpace(opening + passage); answer.Text != want {
					t.Errorf("kept %d bytes, want %d: %.200q", len(answer.Text), len(want), answer.Text)
				}
			}
		})
	}
}

func TestRunawayIsTriedOnceMore(t *testing.T) {
	runaway := strings.Repeat(ledgerParagraph, 1000)
	for name, first := range map[string]fakeAttempt{
		"in text":       streams(runaway, asText),
		"in reasoning":  streams(runaway, asReasoning),
		"in think tags": streams("<think>"+runaway, asText),
		"in arguments":  streams(runaway, asArguments),
		"up to the cap": says(strings.Repeat(ledgerParagraph, 40)).then(Outcome{Truncated: true}, nil),
	} {
		t.Run(name, func(t *testing.T) {
			second := func(ctx context.Context, prompt Prompt, emit func(Delta)) (Outcome, error) {
				if sent := fmt.Sprint(prompt); !strings.Contains(sent, "say each thing once") || strings.Contains(sent, "ledger") {
					t.Errorf("the second prompt is %.300q", sent)
				}
				return says("ok")(ctx, prompt, emit)
			}
			answer, err := newFakeCatalog(map[string]Config{"a": {}}, script{"a": {first, second}}).ask(t, Request{})
			if answer.Text != "ok" || err != nil {
				t.Errorf("got %.100q, %v", answer.Text, err)
			}
		})
	}
}

func TestRepetitionThatIsMeantPasses(t *testing.T) {
	for name, tt := range map[string]struct{ request, text string }{
		"a table":            {"", numbered("| item %d | in stock | none | none |\n", 5000)},
		"an empty form":      {"", strings.Repeat("|      |      |      |\n", 1000)},
		"code":               {"", "```\n" + strings.Repeat("nop\n", 5000) + "```"},
		"a matrix":           {"", strings.Repeat(strings.Repeat("0, ", 100)+"\n", 100)},
		"a log":              {"", strings.Repeat("12:00:07 WARN the connection was refused\n", 500)},
		"a refrain":          {"", numbered("Verse %d\n"+strings.Repeat("Row, row, row your boat\n", 8), 200)},
		"a numbered list":    {"", numbered("%d. I will not talk in class.\n", 5000)},
		"copies, requested":  {"Write this 1,000 times.", strings.Repeat(ledgerParagraph, 1000)},
		"a log of sentences": {"", strings.Repeat("12:00:07 The connection was refused.\n", 500)},
		"copies of a laugh":  {"把“哈哈哈哈”写1000遍", strings.Repeat("哈哈哈哈", 1000)},
		"a mixed number":     {"抄一百二十五遍", strings.Repeat(ledgerParagraph, 125)},
		"after a long paste": {strings.Repeat(ledgerParagraph, 100) + "Write that 300 times.", strings.Repeat(ledgerParagraph, 310)},
		"copies, in Chinese": {"把这句话抄一千遍", strings.Repeat("我再也不迟到了。\n", 1000)},
	} {
		t.Run(name, func(t *testing.T) {
			check := newRunawayCheck(Request{Messages: []transcript.Message{{Role: transcript.RoleUser, Text: tt.request}}})
			if passed := check.scan(asText(tt.text)); check.found || passed.Text != tt.text {
				t.Errorf("stopped after %d of %d bytes", len(passed.Text), len(tt.text))
			}
		})
	}
}

func TestANumberDoesNotExcuseARunaway(t *testing.T) {
	for name, tt := range map[string]struct{ request, passage string }{
		"in the request":        {"Explain the last 20 lines of the log.", ledgerParagraph},
		"in a Chinese request":  {"第12行是什么意思？我问了十次了", ledgerParagraph},
		"in the passage":        {"", "I should look at the 2025 ledger once more before I reply.\n\n"},
		"in a Chinese sentence": {"", "我需要再核对一遍第3季度的账目，然后回复。"},
	} {
		t.Run(name, func(t *testing.T) {
			check := newRunawayCheck(Request{Messages: []transcript.Message{{Role: transcript.RoleUser, Text: tt.request}}})
			passed := check.scan(asText(strings.Repeat(tt.passage, 1000)))
			if !check.found || len(passed.Text) > 3*proseLimit {
				t.Errorf("%d bytes passed", len(passed.Text))
			}
		})
	}
}

func TestRequestedCopiesOutlastRoundsAndNotesButNotTheAnswer(t *testing.T) {
	messages := []transcript.Message{
		{Role: transcript.RoleUser, Text: "Write it 900 times."},
		{Role: transcript.RoleAssistant, Text: "Done."},
		{Role: transcript.RoleUser, Text: "Now 200 times."},
		{Role: transcript.RoleAssistant, Calls: []transcript.Call{{Name: "read_file"}}},
		{Role: transcript.RoleTool, Text: "800 lines"},
		{Role: transcript.RoleUser, Text: "Alice has asked 700 times.", Note: true},
		{Role: transcript.RoleUser, Text: "Go on."},
	}
	if got := requestedCopies(messages); got != 400 {
		t.Errorf("got %d, want twice 200", got)
	}
}

func BenchmarkRunawayCheck(b *testing.B) {
	delta := asText(numbered("| item %d | in stock |\n", 5000))
	b.SetBytes(int64(len(delta.Text)))
	for b.Loop() {
		newRunawayCheck(Request{}).scan(delta)
	}
}
