package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/compressor"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

const (
	// maxInterrupts is how many model calls in a row new messages may interrupt. The next
	// call runs to its end, so that a stream of messages cannot delay the answer for ever.
	maxInterrupts = 5
)

// callModel makes one model call. It records an answer that calls tools, and returns any other answer as the ending.
func (l *turnLoop) callModel(ctx context.Context) (*Ending, error) {
	interrupt, err := l.Collect(ctx)
	if err != nil {
		return nil, err
	}
	if l.interrupts < maxInterrupts {
		ctx = llm.WithInterrupt(ctx, interrupt)
	}
	answer, err := l.askModel(ctx, "")
	if errors.Is(err, llm.ErrInterrupted) {
		l.interrupts++
		l.reminder = ""
		return nil, l.KeepShownText(ctx, transcript.CutByMessage)
	}
	l.interrupts = 0
	if ending := blockedEnding(err); ending != nil {
		return ending, nil
	}

	switch {
	case err == nil && l.isSilence(answer.Assistant):
		return l.handleSilence(ctx), nil
	case err == nil && len(answer.Assistant.Calls) > 0:
		l.reminder = ""
		// All of too many calls are refused, so one beyond the limit is enough. The rest would only fill every later prompt.
		calls := answer.Assistant.Calls
		answer.Assistant.Calls = slices.Clone(calls[:min(len(calls), maxCallsPerRound+1)])
		l.repairCalls(ctx, answer.Assistant)
		return nil, l.Append(ctx, answer)
	case err == nil:
		return &Ending{Answer: answer, End: transcript.End{Outcome: transcript.Answered}}, nil
	case errors.Is(err, compressor.ErrNoRoom):
		return &Ending{End: transcript.End{Outcome: transcript.OutOfRoom}}, nil
	case ctx.Err() != nil || llm.KindOf(err) == "":
		return nil, err
	case isRefusal(err) && textOnly(answer).Assistant == nil:
		return l.recoverFromRefusal(llm.WithoutInterrupt(ctx), err)
	}
	return l.fail(answer, err), nil
}

// fail ends the turn because the model failed. The ending keeps any text that the model had written.
func (l *turnLoop) fail(answer transcript.Entry, err error) *Ending {
	l.Log.Error("the model failed", zap.Error(err))
	end := transcript.End{Outcome: transcript.Failed, Cause: string(llm.KindOf(err)), Error: err.Error()}
	return &Ending{Answer: textOnly(answer), End: end, Outage: llm.OutageOf(err)}
}

// askModel sends the conversation to the turn's model, compressed as far as its window requires.
// If closingPrompt is set, it is sent as the last message and the model may call no tool.
func (l *turnLoop) askModel(ctx context.Context, closingPrompt string) (transcript.Entry, error) {
	if err := l.captionImages(ctx); err != nil {
		return transcript.Entry{}, err
	}
	req := l.baseRequest(ctx)
	req.NoCalls = closingPrompt != ""
	req.CanWait = l.WaitsForModel && closingPrompt == ""
	req.OnText = l.Progress.SetText
	lastPrompt := cmp.Or(closingPrompt, l.reminder)
	for {
		view, err := l.viewThatFits(ctx, overheadTokens(req)+transcript.EstimateTokens(lastPrompt))
		if err != nil {
			return transcript.Entry{}, err
		}
		req.Messages = l.adaptImages(view.Messages)
		req.MayBeEmpty = !req.NoCalls && followsResult(req.Messages)
		if lastPrompt != "" {
			req.Messages = append(req.Messages, transcript.Message{Role: transcript.RoleUser, Text: lastPrompt})
		}
		l.Progress.SetText("")
		began := time.Now()
		answer, record, err := l.askForAnswer(ctx, req)
		if llm.KindOf(err) == llm.Overflow {
			if err := l.compressor.Overflowed(); err != nil {
				return transcript.Entry{}, err
			}
			continue
		}
		answer.Shortened = view.Shortened
		if view.Shortened {
			l.addRemark(HistoryShortened)
		}
		l.noteUnseenImages()
		return transcript.Entry{Assistant: &answer, Took: time.Since(began), Moderation: record}, err
	}
}

// baseRequest returns a request without messages. It stays the same until a tool is loaded, so that providers can cache it.
func (l *turnLoop) baseRequest(ctx context.Context) llm.Request {
	req := llm.Request{
		System:    strings.TrimSpace(l.systemPrompt.Text + "\n\n" + l.Prompt),
		Workspace: l.Scope.Workspace,
		Account:   l.Account,
		Cache:     l.Texts,
	}
	if rules := l.Moderator; rules != nil {
		req.System = strings.TrimSpace(req.System + "\n\n" + rules.Facts())
	}
	budget := newToolBudget(l.config, l.model.ContextWindow())
	budget.addTools(&req, l.tools.List(ctx, l.Scope), l.Entries())
	return req
}

// indexPrompt returns the part of the system prompt that lists what a tool offers by name, if it offers anything.
func indexPrompt(spec tools.Spec) string {
	if len(spec.Index) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n\nThe tool %s opens each of these by name. When one fits the task, open it before you begin.", spec.Name)
	for _, offer := range spec.Index {
		fmt.Fprintf(&text, "\n- %s: %s", offer.Name, offer.Description)
	}
	return text.String()
}

// overheadTokens estimates the size of a request's system prompt and tool schemas.
func overheadTokens(req llm.Request) int {
	tokens := transcript.EstimateTokens(req.System)
	for _, tool := range req.Tools {
		tokens += toolTokens(tool)
	}
	return tokens
}

// textOnly removes the tool calls from an answer, since they will never run. It returns an empty entry if no text is left.
func textOnly(answer transcript.Entry) transcript.Entry {
	if answer.Assistant == nil || transcript.WithoutControlWords(answer.Assistant.Text) == "" {
		return transcript.Entry{}
	}
	answer.Assistant.Calls = nil
	return answer
}

// isRefusal reports whether the model service rejected a request because of what it contains.
func isRefusal(err error) bool {
	return slices.Contains([]llm.ErrorKind{llm.BadRequest, llm.Moderation}, llm.KindOf(err))
}
