// Package replay runs the guardrail over transcripts recorded in chat-completions form.
package replay

import (
	"encoding/json"

	"gatewayd/internal/guardrails"
)

// Run is one recorded conversation.
type Run struct {
	ID       json.RawMessage // as the file has it: a number stays a number
	messages []message
}

// Name returns the id as plain text.
func (r Run) Name() string { return string(textOf(r.ID)) }

// Outcome is what the guardrail would have done to a run.
type Outcome struct {
	Calls     int // in the whole run
	Warnings  int // before the stop
	StoppedAt int // counting the run's calls from 1; 0 if it was never stopped
	Detector  guardrails.Detector
}

// Judge replays the run as an unwatched conversation. Each user message starts a new turn.
func (r Run) Judge(cfg guardrails.Config) Outcome {
	var outcome Outcome
	guard := guardrails.New(cfg, false)
	for i, m := range r.messages {
		if m.Role == "user" {
			guard = guardrails.New(cfg, false)
		}
		if outcome.StoppedAt == 0 && len(m.ToolCalls) > 0 {
			outcome.record(guard, m.ToolCalls, answers(m.ToolCalls, r.messages[i+1:]))
		}
		outcome.Calls += len(m.ToolCalls)
	}
	return outcome
}

// record judges one batch. A call with no recorded result keeps its number, but is
// not judged. There is no need for Check, which blocks only tools that have traits.
func (o *Outcome) record(guard *guardrails.Guard, batch []toolCall, answers map[int]string) {
	var (
		calls   []guardrails.Call
		results []guardrails.Result
		numbers []int
	)
	for i, call := range batch {
		if answer, ok := answers[i]; ok {
			arguments := string(call.Function.Arguments)
			calls = append(calls, guardrails.Call{Tool: call.Function.Name, Arguments: arguments})
			results = append(results, infer(arguments, answer))
			numbers = append(numbers, o.Calls+i+1)
		}
	}
	for i, verdict := range guard.Record(calls, results) {
		if verdict.Action == guardrails.Halt {
			o.StoppedAt, o.Detector = numbers[i], verdict.Detector
			return
		}
		if verdict.Action == guardrails.Warn {
			o.Warnings++
		}
	}
}

// answers finds the results of a batch, by position in it, among the messages before the next
// batch. Ids that are missing or used twice are matched in order.
func answers(batch []toolCall, later []message) map[int]string {
	open := map[text][]int{}
	for i, call := range batch {
		open[call.ID] = append(open[call.ID], i)
	}
	found := map[int]string{}
	for _, m := range later {
		if len(m.ToolCalls) > 0 {
			break
		}
		if m.Role != "tool" {
			continue
		}
		id := m.ToolCallID
		if id == "" && len(found) < len(batch) {
			id = batch[len(found)].ID
		}
		if waiting := open[id]; len(waiting) > 0 {
			found[waiting[0]], open[id] = string(m.Content), waiting[1:]
		}
	}
	return found
}
