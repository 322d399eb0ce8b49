package agent

import (
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/agent/moderator"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/filetext"
	"gatewayd/internal/transcript"
)

// ModerationRules returns the agent's moderator, or nil if it has none.
func (a *Agent) ModerationRules() *moderator.Moderator { return a.moderator }

// A moderatedModel is sent only prompts that a moderator has cleaned. That holds for its fallbacks too.
type moderatedModel struct {
	Model
	moderator *moderator.Moderator
}

func (m moderatedModel) Complete(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
	req.CleanForTrace = m.moderator.CleanAnswer
	return m.Model.Complete(ctx, m.moderator.Prompt(req))
}

// withModerator returns a copy of the agent in which every model is moderated, whatever it is asked for.
func (a *Agent) withModerator(rules *moderator.Moderator) *Agent {
	if rules == nil {
		return a
	}
	moderated := *a
	moderated.models = func(name string) Model { return moderatedModel{a.models(name), rules} }
	return &moderated
}

// A blockedError says that moderation has dropped a model's answer.
type blockedError struct{ record *transcript.Moderation }

func (e blockedError) Error() string { return "the answer is blocked by " + string(e.record.Rule) }

// askForAnswer makes the one kind of model call whose text and calls reach people and tools.
func (l *turnLoop) askForAnswer(ctx context.Context, req llm.Request) (transcript.Assistant, *transcript.Moderation, error) {
	rules := l.Moderator
	if rules == nil {
		answer, err := llm.Ask(ctx, l.model, req)
		return answer, nil, err
	}
	req.OnText = rules.Stream(req.OnText)
	answer, err := llm.Ask(ctx, l.model, req)
	record := rules.Answer(ctx, &answer) // a call that failed may have written text too
	switch {
	case !record.Blocks():
		return answer, record, err
	case ctx.Err() != nil:
		return transcript.Assistant{}, nil, context.Cause(ctx)
	}
	return transcript.Assistant{}, nil, blockedError{record}
}

// blockedEnding ends a turn whose answer was dropped, and otherwise returns nil.
func blockedEnding(err error) *Ending {
	blocked, ok := errors.AsType[blockedError](err)
	if !ok {
		return nil
	}
	return &Ending{End: transcript.End{Outcome: transcript.Blocked, Cause: string(blocked.record.Rule)}, Blocked: blocked.record}
}

// moderateResult checks a step's result and the files that it sends, if it has a result and the turn is moderated.
func (l *turnLoop) moderateResult(ctx context.Context, t *toolRun) {
	if t.review == nil || t.result == nil {
		return
	}
	if l.Moderator.CanBlock() {
		for _, name := range t.result.Sent {
			blocked, err := l.checkFile(ctx, name)
			if blocked != nil {
				t.refuse("Not sent: the company's content check has stopped this file. Do not try to send its content in another way.")
				t.moderation = blocked
				return
			}
			if err != nil {
				t.refuse(fmt.Sprintf("Not sent: the company's content check cannot read the file: %v.", err))
				return
			}
		}
	}
	t.moderation = t.review.Result(ctx, t.result)
}

// checkFile returns a record if the text of a file in the workspace is blocked. A file without text, such as a picture, passes.
func (l *turnLoop) checkFile(ctx context.Context, name string) (*transcript.Moderation, error) {
	dir, err := l.Scope.OpenWorkspace(ctx)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	text, err := filetext.Open(ctx, dir, name, filetext.Options{Documents: l.Scope.Documents})
	if errors.Is(err, tools.ErrBinary) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer text.Close()
	var readErr error
	blocked := l.Moderator.File(ctx, func(yield func(string) bool) {
		for line, err := range text.Lines(ctx) {
			readErr = err
			if err != nil || !yield(line.Text) {
				return
			}
		}
	})
	return blocked, readErr
}
