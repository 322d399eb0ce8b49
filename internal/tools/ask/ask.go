// Package ask holds the tool by which a model asks the person a question and waits for their answer.
package ask

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gatewayd/internal/tools"
)

// Name is the tool's name.
const Name = "ask_user"

// These limits let a question fit one card on every platform.
const (
	maxQuestionBytes = 1500
	maxOptions       = 10
	maxOptionLength  = 60 // characters
)

// ErrNobodyToAsk means that the turn has no person in a chat.
var ErrNobodyToAsk = errors.New("there is no person in a chat to ask")

// Question is the tool's arguments.
type Question struct {
	Text     string   `json:"question" jsonschema:"One question, in the person's language."`
	Options  []string `json:"options,omitempty" jsonschema:"Up to 10 short answers, each a button's label. The person can always type another."`
	Multiple bool     `json:"multiple,omitempty" jsonschema:"Let them choose several options."`
}

// Answer is the state of a question. It is the zero value if the deadline has passed without an answer.
type Answer struct {
	// PendingUntil is the deadline of a question that is still open.
	PendingUntil time.Time
	Chosen       []string
	Typed        string
}

// Asker puts questions to people.
type Asker interface {
	// Ask asks the question the first time that it sees the call's key. Later calls report the state of that question.
	Ask(ctx context.Context, call tools.Call, question Question) (Answer, error)
}

// New returns the tool ask_user.
func New(asker Asker) tools.Tool {
	spec := tools.Spec{
		Name: Name,
		Description: "Ask the person a question and wait for the answer, when you cannot go on without their choice or a missing fact. " +
			"Do not use it for permission to call a tool, or for what you can look up.",
		Traits: tools.Traits{Idempotent: true},
	}
	return tools.New(spec, func(ctx context.Context, call tools.Call, question Question) tools.Result {
		question = question.tidied()
		if err := question.check(); err != nil {
			return tools.Failure("Not asked: %v.", err)
		}
		answer, err := asker.Ask(ctx, call, question)
		switch {
		case errors.Is(err, ErrNobodyToAsk):
			return tools.Failure("Not asked: %v. Put the question in your answer, or say what you have assumed.", err)
		case err != nil:
			return tools.Failure("Not asked: %v.", err)
		case !answer.PendingUntil.IsZero():
			return tools.Result{Wait: &tools.Wait{ID: "answer", Deadline: answer.PendingUntil}}
		}
		return answer.result()
	})
}

// tidied returns the question with each option on one line, and without empty or repeated options.
func (q Question) tidied() Question {
	var options []string
	for _, option := range q.Options {
		option = strings.Join(strings.Fields(option), " ")
		if option != "" && !slices.Contains(options, option) {
			options = append(options, option)
		}
	}
	return Question{Text: strings.TrimSpace(q.Text), Options: options, Multiple: q.Multiple && len(options) > 1}
}

func (q Question) check() error {
	tooLong := func(option string) bool { return utf8.RuneCountInString(option) > maxOptionLength }
	switch {
	case q.Text == "":
		return errors.New("the question is empty")
	case len(q.Text) > maxQuestionBytes:
		return fmt.Errorf("the question is over %d bytes; write the background as text before the call", maxQuestionBytes)
	case len(q.Options) > maxOptions:
		return fmt.Errorf("there are %d options, and a card holds %d", len(q.Options), maxOptions)
	case slices.ContainsFunc(q.Options, tooLong):
		return fmt.Errorf("an option is over %d characters; explain it in the question", maxOptionLength)
	}
	return nil
}

func (a Answer) result() tools.Result {
	var lines []string
	if len(a.Chosen) > 0 {
		lines = append(lines, "The person chose: "+strings.Join(a.Chosen, "; "))
	}
	if a.Typed != "" {
		lines = append(lines, "The person wrote: "+a.Typed)
	}
	if lines == nil {
		return tools.Failure("No answer came in time. Do not ask again or choose for them: say what you still need, and end your turn.")
	}
	return tools.Result{Text: strings.Join(lines, "\n")}
}
