package compressor

import (
	"strings"
	"testing"

	"gatewayd/internal/transcript"
)

// hundredTokens makes a message of 100 tokens.
var hundredTokens = strings.Repeat("字", 96)

// entriesFrom builds entries from letters: u for a user, a for an answer, c for a call, r for its result, n for a note and
// e for an end. It numbers them as the store would.
func entriesFrom(letters string) (entries []transcript.Entry) {
	var turn transcript.ID
	for i, letter := range letters {
		e := map[rune]transcript.Entry{
			'u': {User: &transcript.User{Text: hundredTokens}},
			'a': {Assistant: &transcript.Assistant{Text: hundredTokens}},
			'c': {Assistant: &transcript.Assistant{Calls: []transcript.Call{{ID: "call"}}}},
			'r': {Result: &transcript.Result{CallID: "call", Text: hundredTokens}},
			'n': {Note: &transcript.Note{}},
			'e': {End: &transcript.End{Outcome: transcript.Answered}},
		}[letter]
		e.ID = transcript.ID(i + 1)
		if turn == 0 {
			turn = e.ID
		}
		e.Turn = turn
		if e.End != nil {
			turn = 0
		}
		entries = append(entries, e)
	}
	return entries
}

func TestSizeTrustsOnlyUsageThatMeasuresTheView(t *testing.T) {
	const overhead, estimate = 50, 50 + 300
	reported := transcript.Usage{Input: 5000}
	for name, c := range map[string]struct {
		answer transcript.Assistant
		shrunk bool
		want   int
	}{
		"reported":      {answer: transcript.Assistant{Usage: reported}, want: 5000 + 200},
		"not reported":  {want: estimate},
		"estimated":     {answer: transcript.Assistant{Usage: transcript.Usage{Input: 5000, Estimated: true}}, want: estimate},
		"shortened":     {answer: transcript.Assistant{Usage: reported, Shortened: true}, want: estimate},
		"revised since": {answer: transcript.Assistant{Usage: reported}, shrunk: true, want: estimate},
	} {
		entries := entriesFrom("uaeu")
		c.answer.Text = hundredTokens
		entries[1].Assistant = &c.answer
		if c.shrunk {
			entries = append(entries, transcript.Entry{ID: 5, Turn: 4, Shrink: &transcript.Shrink{Through: 3}})
		}
		if got := promptTokens(entries, transcript.ModelView(entries), overhead); got != c.want {
			t.Errorf("%s: size %d, want %d", name, got, c.want)
		}
	}
}

func TestCutFallsBetweenTurnsOrRounds(t *testing.T) {
	for _, c := range []struct {
		want string // with | at the cut
		keep int
	}{
		{"|u", 0},
		{"|uuu", 0},
		{"|ucr", 0},
		{"uaeuae|u", 0},
		{"uaeuae|u", 299},
		{"uae|uaeu", 300},
		{"uae|uaeu", 9999},
		{"uae|uucr", 0},
		{"ucrcr|cr", 0},
		{"ucr|crcr", 250},
		{"ucr|crucr", 0},
	} {
		letters := strings.Replace(c.want, "|", "", 1)
		entries := entriesFrom(letters)
		through := cutPoint(entries, transcript.ModelView(entries), c.keep)
		if got := letters[:through] + "|" + letters[through:]; got != c.want {
			t.Errorf("keeping %d tokens: %s, want %s", c.keep, got, c.want)
		}
	}
}

func TestPiecesFitAndLoseNothing(t *testing.T) {
	const maxTokens = 50
	text := strings.Repeat("a short line\n", 40) + strings.Repeat("长", 170) + "\n\n" + strings.Repeat("no end ", 90)
	for text != "" {
		piece := prefixWithin(text, maxTokens)
		if piece == "" || !strings.HasPrefix(text, piece) || strings.ToValidUTF8(piece, "") != piece || transcript.EstimateTokens(piece) > maxTokens {
			t.Fatalf("the piece %q of %q", piece, text)
		}
		text = text[len(piece):]
	}
}
