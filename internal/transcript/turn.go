package transcript

import (
	"slices"
	"time"
)

// Turn is the entries of one turn, in order.
type Turn []Entry

// OpenTurn returns the turn that entries end in, or nil if that one has ended.
func OpenTurn(entries []Entry) Turn {
	if len(entries) == 0 {
		return nil
	}
	last := entries[len(entries)-1]
	if last.Turn == 0 || last.End != nil {
		return nil
	}
	first := slices.IndexFunc(entries, func(e Entry) bool { return e.Turn == last.Turn })
	return entries[first:]
}

// SplitTurns splits entries wherever their turn changes.
func SplitTurns(entries []Entry) (all []Turn) {
	start := 0
	for i := 1; i <= len(entries); i++ {
		if i == len(entries) || entries[i].Turn != entries[start].Turn {
			all = append(all, entries[start:i:i])
			start = i
		}
	}
	return all
}

// Requests lists what people said to the model in this turn.
func (t Turn) Requests() (requests []User) {
	for _, e := range t {
		if e.User != nil && !e.User.Compress {
			requests = append(requests, *e.User)
		}
	}
	return requests
}

// Round is one answer of a model with the state of its tool calls.
type Round struct {
	ID    ID // of the Assistant entry
	At    time.Time
	Steps []Step
	// Incomplete means that the answer was cut short, perhaps inside a call.
	Incomplete bool
}

// Step is one call of a round.
type Step struct {
	Call
	Started  bool    // its intent is recorded
	WaitID   string  // the id of its latest Wait
	Result   *Result // nil until it has one
	ResultID ID
	Verdict  Verdict
}

// Rounds lists the turn's rounds, oldest first.
func (t Turn) Rounds() []Round {
	var rounds []Round
	for _, e := range t {
		if e.Assistant != nil && e.Assistant.Cut == "" {
			rounds = append(rounds, newRound(e))
		} else if len(rounds) > 0 {
			rounds[len(rounds)-1].apply(e)
		}
	}
	return rounds
}

func newRound(e Entry) Round {
	r := Round{ID: e.ID, At: e.At, Incomplete: e.Assistant.Incomplete}
	for _, call := range e.Assistant.Calls {
		r.Steps = append(r.Steps, Step{Call: call})
	}
	return r
}

// apply updates the step that a later entry is about.
func (r *Round) apply(e Entry) {
	for i := range r.Steps {
		step := &r.Steps[i]
		switch {
		case e.Intent != nil && e.Intent.CallID == step.ID:
			step.Started = true
		case e.Wait != nil && e.Wait.CallID == step.ID:
			step.WaitID = e.Wait.ID
		case e.Result != nil && e.Result.CallID == step.ID:
			step.Result = e.Result
			step.ResultID = e.ID
		case e.Review != nil:
			if at := slices.IndexFunc(e.Review.Verdicts, func(v Verdict) bool { return v.CallID == step.ID }); at >= 0 {
				step.Verdict = e.Review.Verdicts[at]
			}
		}
	}
}

// Pending lists the steps that have no result yet.
func (r Round) Pending() []Step {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(s Step) bool { return s.Result != nil })
}

// CurrentStep returns the first step of the latest round that has no result yet, if there is one.
func (t Turn) CurrentStep() (step Step, ok bool) {
	if rounds := t.Rounds(); len(rounds) > 0 {
		if pending := rounds[len(rounds)-1].Pending(); len(pending) > 0 {
			return pending[0], true
		}
	}
	return Step{}, false
}

// WorkTime returns the time that the turn has spent in model calls and tools. Time in
// which it waited or the process was down does not count, and parallel work counts once.
func (t Turn) WorkTime() time.Duration {
	var worked time.Duration
	for i := 1; i < len(t); i++ {
		worked += min(t[i].Took, max(0, t[i].At.Sub(t[i-1].At)))
	}
	return worked
}
