package agent

import (
	"context"
	"strings"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

const advisorPrompt = "You advise another assistant, who will answer the person. " +
	"Give your own best answer to the latest request, with your reasons, concisely. You have no tools."

// askAdvisors asks all advisors at once and records each one's answer or failure.
// A new message does not interrupt them, since that would waste all their calls.
func (l *turnLoop) askAdvisors(ctx context.Context) error {
	askCtx, cancel := context.WithTimeout(ctx, l.config.AdvisorTimeout)
	defer cancel()
	view := transcript.ModelView(l.Entries())
	advice := make([]transcript.Entry, len(l.config.Advisors))
	var group errgroup.Group
	for i, name := range l.config.Advisors {
		group.Go(func() (err error) {
			advice[i], err = l.askAdvisor(askCtx, l.models(name), view)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return l.Append(ctx, advice...)
}

// askAdvisor records a model's failure in the entry. It returns an error only for other causes, such as a spent budget.
func (l *turnLoop) askAdvisor(ctx context.Context, advisor Model, view []transcript.Message) (transcript.Entry, error) {
	began := time.Now()
	answer, err := llm.Ask(ctx, advisor, llm.Request{
		System: advisorPrompt, Messages: recentDialogue(view, advisor.ContextWindow()/2), Account: l.Account,
	})
	advice := &transcript.Advice{Model: advisor.Name(), Text: answer.Text, Usage: answer.Usage, Failure: string(llm.KindOf(err))}
	switch {
	case err != nil && ctx.Err() != nil:
		advice.Failure = string(llm.Timeout)
	case err != nil && advice.Failure == "":
		return transcript.Entry{}, err
	}
	if err != nil {
		l.Log.Warn("an advisor failed", zap.String("model", advice.Model), zap.Error(err))
	}
	return transcript.Entry{Advice: advice, Took: time.Since(began)}, nil
}

// recentDialogue returns the latest texts of people and the assistant that fit in maxTokens, without tool calls or results.
func recentDialogue(view []transcript.Message, maxTokens int) (dialogue []transcript.Message) {
	for _, m := range view {
		if m.Role != transcript.RoleTool && strings.TrimSpace(m.Text) != "" {
			dialogue = append(dialogue, transcript.Message{Role: m.Role, Text: m.Text})
		}
	}
	size := transcript.EstimateMessages(dialogue)
	for len(dialogue) > 1 && (size > maxTokens || dialogue[0].Role != transcript.RoleUser) {
		size -= transcript.EstimateMessages(dialogue[:1])
		dialogue = dialogue[1:]
	}
	return dialogue
}
