package guardrails

import (
	"slices"
	"time"
)

// progress says how much a call, or the best call of a round, added to the turn.
type progress int

const (
	rerun    progress = iota // a repeat of a repeat, with no productive round between that could have changed its result
	recheck                  // any other repeat of a call and its result
	reworded                 // a known result, from a call that was no new attempt at a change
	attempt                  // a known result, from a new call that may have changed something
	fresh                    // a new result, or a poller's repeat within its budget
)

// observation is how one round compares with the rounds before it.
type observation struct {
	progress    progress
	fingerprint digest // of the calls and their results, in any order
	changed     bool   // a tool that is not read-only succeeded at a call not made before
}

// history remembers which calls gave which results.
type history struct {
	calls            boundedMap[bool]
	answers          boundedMap[bool] // results, of whichever call
	outcomes         boundedMap[outcome]
	productiveRounds int // rounds that were attempts or fresh
}

// outcome is the record of one call giving one result.
type outcome struct {
	times            int
	first            time.Time
	productiveRounds int // history.productiveRounds when it last happened
}

// observe compares a round with those before it, then adds it to them.
func (h *history) observe(steps []step, cfg Config) observation {
	var round observation
	keys := make([]string, len(steps))
	for i, s := range steps {
		keys[i] = string(s.outcome[:])
		round.progress = max(round.progress, h.classify(s, cfg))
		round.changed = round.changed || (!h.calls.get(s.id) && !s.Failed && !s.Traits.ReadOnly)
	}
	slices.Sort(keys)
	round.fingerprint = digestOf(keys...)

	if round.progress >= attempt {
		h.productiveRounds++
	}
	for _, s := range steps {
		h.remember(s)
	}
	return round
}

func (h *history) classify(s step, cfg Config) progress {
	before := h.outcomes.get(s.outcome)
	switch {
	case before.times > 0 && withinPollBudget(s, before, cfg):
		return fresh
	case before.times > 1 && before.productiveRounds == h.productiveRounds:
		return rerun
	case before.times > 0:
		return recheck
	case !s.distinctive || !h.answers.get(s.answer):
		return fresh
	case s.Traits.ReadOnly || h.calls.get(s.id):
		return reworded
	default:
		return attempt
	}
}

// withinPollBudget reports whether a poller is still within its budget for an unchanged result.
func withinPollBudget(s step, before outcome, cfg Config) bool {
	return s.Traits.Poller && !s.Failed && before.times < cfg.PollLimit && s.At.Sub(before.first) <= cfg.PollBudget
}

func (h *history) remember(s step) {
	o := h.outcomes.get(s.outcome)
	if o.times == 0 {
		o.first = s.At
	}
	o.times++
	o.productiveRounds = h.productiveRounds
	h.outcomes.put(s.outcome, o)
	h.calls.put(s.id, true)
	h.answers.put(s.answer, true)
}
