package replay

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"unicode"
)

const (
	explainedCalls = 25
	excerptLength  = 60 // characters
)

// Explanation shows why a run was stopped.
type Explanation struct {
	// Calls are the last calls of the turn, up to the stop.
	Calls []ExplainedCall `json:"calls"`
	// Note is what the model would have been told.
	Note string `json:"note"`
}

// ExplainedCall is one call, with the start of its arguments and of its result.
type ExplainedCall struct {
	Number    int     `json:"number"`
	Tool      string  `json:"tool"`
	Arguments string  `json:"arguments"`
	Result    string  `json:"result"`
	Progress  string  `json:"progress,omitempty"` // empty for a call that would not have run
	Score     float64 `json:"score"`
	Verdict   string  `json:"verdict"`
	Detector  string  `json:"detector,omitempty"`
}

// Explain returns the calls that led to the stop. It is empty for a run that was not stopped.
func (o Outcome) Explain() Explanation {
	var e Explanation
	var score float64
	for _, s := range o.Steps[max(0, len(o.Steps)-explainedCalls):] {
		v := s.Verdict
		if v.Progress != "" {
			score = math.Round(v.Score*100) / 100
		}
		e.Calls = append(e.Calls, ExplainedCall{
			Number: s.Number, Tool: excerpt(s.Tool), Arguments: excerpt(s.Arguments), Result: excerpt(s.Result),
			Progress: v.Progress, Score: score, Verdict: v.Action.String(), Detector: string(v.Detector),
		})
		e.Note = v.Note
	}
	return e
}

// Print writes the explanation as an indented table.
func (e Explanation) Print(w io.Writer) error {
	var text strings.Builder
	text.WriteString("  call\tprogress\tscore\tverdict\ttool, arguments and result\n")
	for _, c := range e.Calls {
		fmt.Fprintf(&text, "  %d\t%s\t%.2f\t%s %s\t%s %s -> %s\n", c.Number, c.Progress, c.Score, c.Verdict, c.Detector, c.Tool, c.Arguments, c.Result)
	}
	fmt.Fprintf(&text, "  %s\n", oneLine(e.Note))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}

func excerpt(text string) string {
	line := oneLine(text)
	if start := fmt.Sprintf("%.*s", excerptLength, line); start != line {
		return start + "…"
	}
	return line
}

// oneLine replaces line breaks and control characters with spaces, so that a recorded text cannot drive the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}
