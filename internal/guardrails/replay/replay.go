// Package replay runs the guardrail over transcripts recorded in chat-completions or Anthropic form.
package replay

import (
	"encoding/json"
	"slices"

	"gatewayd/internal/guardrails"
)

// Run is one recorded conversation.
type Run struct {
	ID       json.RawMessage // as the file has it: a number stays a number
	messages []message
	declared Traits
}

// Name returns the id as plain text.
func (r Run) Name() string { return string(textOf(r.ID)) }

// Outcome is what the guardrail would have done to a run.
type Outcome struct {
	Calls     int // in the whole run
	Warnings  int // before the stop, blocked calls included
	StoppedAt int // counting the run's calls from 1; 0 if it was never stopped
	Detector  guardrails.Detector
	// Steps are the judged calls of the turn that was stopped, up to the stop.
	Steps []Step
}

// Step is one call and how the guardrail judged it.
type Step struct {
	Number                  int // counting the run's calls from 1
	Tool, Arguments, Result string
	Verdict                 guardrails.Verdict
}

// Judge replays the run as an unwatched conversation. Each user message starts a new turn.
// The given traits come before those that the run declares or that a tool's name suggests.
func (r Run) Judge(cfg guardrails.Config, traits Traits) Outcome {
	var outcome Outcome
	var guard *guardrails.Guard
	for i, m := range r.messages {
		if m.Role == "user" {
			guard = nil
		}
		if outcome.StoppedAt == 0 && len(m.ToolCalls) > 0 {
			if guard == nil {
				guard = newGuard(cfg, r.messages[:i])
				outcome.Steps = nil
			}
			outcome.add(r.batchAt(i, outcome.Calls, traits).judge(guard))
		}
		outcome.Calls += len(m.ToolCalls)
	}
	if outcome.StoppedAt == 0 {
		outcome.Steps = nil
	}
	return outcome
}

func newGuard(cfg guardrails.Config, earlier []message) *guardrails.Guard {
	guard := guardrails.New(cfg, false)
	for _, m := range slices.Backward(earlier) {
		if !guard.AddContext(m.Content.text) {
			break
		}
	}
	return guard
}

// add takes the steps of one batch, up to the first that halts the turn.
func (o *Outcome) add(steps []Step) {
	for _, s := range steps {
		o.Steps = append(o.Steps, s)
		if s.Verdict.Action == guardrails.Halt {
			o.StoppedAt, o.Detector = s.Number, s.Verdict.Detector
			return
		}
		if s.Verdict.Action != guardrails.Allow {
			o.Warnings++
		}
	}
}

// A batch holds the calls of one message that have a recorded result. The others keep their numbers, but are not judged.
type batch struct {
	calls   []guardrails.Call
	results []guardrails.Result
	steps   []Step
}

func (r Run) batchAt(index, callsBefore int, traits Traits) batch {
	var b batch
	calls := r.messages[index].ToolCalls
	found := answers(calls, r.messages[index+1:])
	for i, call := range calls {
		answer, ok := found[i]
		if !ok {
			continue
		}
		name, arguments := call.Function.Name, string(call.Function.Arguments)
		result := infer(arguments, answer.Content.text)
		result.Failed = result.Failed || answer.IsError
		b.calls = append(b.calls, guardrails.Call{Tool: name, Arguments: arguments, Traits: traitsOf(name, traits, r.declared)})
		b.results = append(b.results, result)
		b.steps = append(b.steps, Step{Number: callsBefore + i + 1, Tool: name, Arguments: arguments, Result: result.Text})
	}
	return b
}

// judge gives each step its verdict. A call that the guard blocks would not have run, so its recorded result is left out.
func (b batch) judge(guard *guardrails.Guard) []Step {
	for i, verdict := range guard.Check(b.calls) {
		if verdict.Action == guardrails.Block {
			b.results[i] = guardrails.Result{Blocked: true}
			b.steps[i].Verdict = verdict
		}
	}
	for i, verdict := range guard.Record(b.calls, b.results) {
		if verdict.Action >= b.steps[i].Verdict.Action {
			b.steps[i].Verdict = verdict
		}
	}
	return b.steps
}

// answers finds the results of a batch, by position in it, among the messages before the next
// batch. Ids that are missing or used twice are matched in order.
func answers(batch []toolCall, later []message) map[int]message {
	open := map[text][]int{}
	for i, call := range batch {
		open[call.ID] = append(open[call.ID], i)
	}
	found := map[int]message{}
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
			found[waiting[0]], open[id] = m, waiting[1:]
		}
	}
	return found
}
