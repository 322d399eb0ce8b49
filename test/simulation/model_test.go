package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/tasks"
	"gatewayd/internal/llm"
	"gatewayd/internal/outbound"
	"gatewayd/internal/tools/ask"
	"gatewayd/internal/transcript"
	strict "gatewayd/test/model"
)

const contextWindow = 3000

// A model makes the tool calls that the plan gives for the latest request, and then answers with the tags of all open requests.
type model struct{ *process }

func (model) Name() string                 { return "main" }
func (model) ContextWindow() int           { return contextWindow }
func (model) ImageMode(bool) llm.ImageMode { return llm.SendImages }

func (m model) Complete(ctx context.Context, req llm.Request) (answer transcript.Assistant, err error) {
	settle, err := req.Account.Admit(ctx, llm.Estimate{Usage: transcript.Usage{Input: transcript.EstimateMessages(req.Messages)}})
	if err != nil {
		return answer, err
	}
	defer settle()
	w := m.world
	size, err := w.validate(req)
	if err != nil {
		w.t.Errorf("an invalid request: %v\n%+v", err, req.Messages)
	} else if size > contextWindow {
		return answer, &llm.Error{Kind: llm.Overflow}
	}
	if err := w.outageError(); err != nil {
		w.sleepRandomly()
		return answer, err
	}
	var thinking time.Duration
	err = m.call("model", func() { answer, thinking = w.answer(req) })
	switch {
	case errors.Is(err, errDead):
		return transcript.Assistant{}, err
	case err != nil:
		return transcript.Assistant{}, &llm.Error{Kind: llm.NoResponse}
	case !outbound.Sleep(ctx, thinking):
		if errors.Is(context.Cause(ctx), llm.ErrInterrupted) {
			w.count("interrupt")
		}
		return transcript.Assistant{}, &llm.Error{Kind: llm.Cancelled}
	}
	answer.Usage = transcript.Usage{Input: size, Output: strict.CountTokens(answer.Text)}
	req.Account.Charge(llm.Charge{Model: "main", Usage: answer.Usage})
	return answer, nil
}

// validate returns a request's size in tokens. It returns an error if a provider would refuse
// the request, or if the request holds something that the model should never see.
func (w *world) validate(req llm.Request) (size int, err error) {
	var plain []strict.Message
	chats := map[chat.ChatID]bool{}
	for _, m := range req.Messages {
		p := strict.Message{Role: string(m.Role), Text: m.Text, ToolCallID: m.CallID}
		for _, call := range m.Calls {
			p.Calls = append(p.Calls, strict.ToolCall{ID: call.ID, Name: call.Name})
		}
		plain = append(plain, p)
		size += strict.CountTokens(m.Text)
		if strings.Contains(m.Text, secret) {
			return 0, errors.New("it holds the secret")
		}
		for _, name := range tagsIn(m.Text) {
			if planned, ok := w.messageOf(name); ok {
				chats[planned.chat] = true
			}
		}
	}
	switch {
	case len(chats) > 1:
		return 0, errors.New("it holds messages from two chats")
	case len(plain) == 0 || req.Messages[0].Role != transcript.RoleUser || req.Messages[len(plain)-1].Role == transcript.RoleAssistant:
		return 0, errors.New("it must begin with a user and must not end with the assistant")
	}
	return size, strict.Validate(plain)
}

func (w *world) messageOf(name string) (planned plannedMessage, ok bool) {
	if n, err := strconv.Atoi(strings.TrimPrefix(name, "Q")); err == nil {
		return w.plan.messages[n], true
	}
	return planned, false
}

// answer returns the model's answer to a request, and how long the model takes over it.
func (w *world) answer(req llm.Request) (answer transcript.Assistant, takes time.Duration) {
	if len(req.Tools) == 0 && !req.NoCalls {
		return transcript.Assistant{Text: "Goal: stock.\nFinished: -\nOpen: -"}, 200 * time.Millisecond
	}
	if strings.Contains(req.System, tasks.Prompt) {
		return w.answerTask(req)
	}
	unanswered := []string{""}
	rounds := 0
	for _, m := range req.Messages {
		switch named := tagsIn(withoutQuotes(m.Text)); {
		case m.Role == transcript.RoleUser && strings.Contains(withoutQuotes(m.Text), reportMark):
			unanswered = append(unanswered, "report")
		case m.Role == transcript.RoleUser && named != nil:
			unanswered = append(unanswered, named...)
			rounds = 0
		case len(m.Calls) > 0:
			rounds++
		case m.Role == transcript.RoleAssistant:
			unanswered = []string{""}
		}
	}
	latest := unanswered[len(unanswered)-1]
	planned, _ := w.messageOf(latest)
	if rounds >= len(planned.rounds) || req.NoCalls {
		n := w.nextNumber()
		answer.Text = fmt.Sprintf("Answer %d to%s", n, strings.Join(unanswered, " "))
		if planned.twoParts {
			answer.Text += fmt.Sprintf("%sMore of answer %d: %s", partBreak, n, secret)
		}
		return answer, planned.thinking
	}
	for _, tool := range planned.rounds[rounds] {
		n := w.nextNumber()
		call := transcript.Call{ID: fmt.Sprint("c", n), Name: tool, Arguments: fmt.Sprintf(`{"for":%q,"call":"c%d"}`, latest, n)}
		switch tool {
		case "schedule":
			call.Arguments = fmt.Sprintf(`{"action":"create","prompt":"R%d","in":"1s"}`, n)
		case foreground, background:
			call = delegateCall(n, latest, planned, tool == background)
		}
		if tool == ask.Name {
			call.Arguments = questionArguments(n, latest)
		}
		answer.Calls = append(answer.Calls, call)
	}
	return answer, planned.thinking
}

// withoutQuotes leaves out what a request quotes of the turns in a group's other conversations.
func withoutQuotes(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.HasPrefix(line, "> ") }), "\n")
}

func (w *world) nextNumber() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastNumber++
	return w.lastNumber
}
