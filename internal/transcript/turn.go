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
	first := 0
	for entries[first].Turn != last.Turn {
		first++
	}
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
	Started   bool      // its intent is recorded
	StartedAt time.Time // when its intent was recorded
	WaitID    string    // the id of its latest Wait
	Result    *Result   // nil until it has one
	ResultID  ID
	Verdict   Verdict
}

// Rounds lists the turn's rounds, oldest first.
func (t Turn) Rounds() []Round {
	var rounds []Round
	steps := map[string]*Step{} // those of the latest round, by call id
	for _, e := range t {
		if !e.beginsRound() {
			updateStep(steps, e)
			continue
		}
		round := Round{ID: e.ID, At: e.At, Incomplete: e.Assistant.Incomplete}
		for _, call := range e.Assistant.Calls {
			round.Steps = append(round.Steps, Step{Call: call})
		}
		clear(steps)
		for i := range round.Steps {
			steps[round.Steps[i].ID] = &round.Steps[i]
		}
		rounds = append(rounds, round)
	}
	return rounds
}

// LastRound returns the turn's latest round, if it has one. It reads no entry before that round.
func (t Turn) LastRound() (round Round, ok bool) {
	for i, e := range slices.Backward(t) {
		if e.beginsRound() {
			return t[i:].Rounds()[0], true
		}
	}
	return Round{}, false
}

// CountRounds returns the number of the turn's rounds.
func (t Turn) CountRounds() int {
	count := 0
	for _, e := range t {
		if e.beginsRound() {
			count++
		}
	}
	return count
}

func (e Entry) beginsRound() bool { return e.Assistant != nil && e.Assistant.Cut == "" }

// updateStep applies an entry to the steps that it is about, if any.
func updateStep(steps map[string]*Step, e Entry) {
	switch {
	case e.Intent != nil && steps[e.Intent.CallID] != nil:
		steps[e.Intent.CallID].Started = true
		steps[e.Intent.CallID].StartedAt = e.At
		steps[e.Intent.CallID].WaitID = "" // a wait before the intent belonged to the call's description
	case e.Wait != nil && steps[e.Wait.CallID] != nil:
		steps[e.Wait.CallID].WaitID = e.Wait.ID
	case e.Result != nil && steps[e.Result.CallID] != nil:
		step := steps[e.Result.CallID]
		step.Result = e.Result
		step.ResultID = e.ID
	case e.Review != nil:
		for _, verdict := range e.Review.Verdicts {
			if step := steps[verdict.CallID]; step != nil {
				step.Verdict = verdict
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
	round, _ := t.LastRound()
	if pending := round.Pending(); len(pending) > 0 {
		return pending[0], true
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
