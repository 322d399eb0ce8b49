package guardrails

import (
	"slices"
	"time"
)

// progress says how much a call added to the turn. The values go from least to most.
type progress int

const (
	rerun         progress = iota // a repeat of a repeat, with no productive round between that could have changed its result
	recheck                       // any other repeat of a call and its result, or of a write
	knownError                    // another call's error or empty result again
	rewordedError                 // the same, but for what it quotes from the call
	countedID                     // a known result for the next of some ids that nobody gave
	noisyReading                  // the last call again, with a number that only goes up and down
	reworded                      // a known result, from a call that was no new attempt at a change
	listItem                      // a known result, for the next item of a list that the conversation gave
	attempt                       // a known result, from a new call that may have changed something
	newError                      // an error or an empty result not seen before
	fresh                         // a new result, or a poller's repeat within its budget
)

func (p progress) isDeadEnd() bool { return knownError <= p && p <= noisyReading }

// String describes the progress to an operator.
func (p progress) String() string {
	return [...]string{
		rerun: "repeated again", recheck: "repeated", knownError: "known error", rewordedError: "reworded error",
		countedID: "counted id", noisyReading: "noise", reworded: "known result", listItem: "list item",
		attempt: "attempt", newError: "new error", fresh: "news",
	}[p]
}

// observation is how one round compares with the rounds before it.
type observation struct {
	best        step   // the call that made the most progress
	fingerprint digest // of the calls and their results, in any order
	changed     bool   // a tool that is not read-only succeeded at a call not made before
}

// history remembers which calls gave which results.
type history struct {
	calls            boundedMap[bool]
	answers          boundedMap[bool] // results, of whichever call
	errors           boundedMap[bool] // by their wording
	guesses          guesses
	noise            noise
	outcomes         boundedMap[outcome]
	productiveRounds int // rounds that were more than repeats, known results and dead ends
}

// outcome is the record of one call giving one result.
type outcome struct {
	times            int
	first            time.Time
	productiveRounds int // history.productiveRounds when it last happened
}

// observe compares a round with those before it, sets the progress of its steps, and adds it to the history.
func (h *history) observe(steps []step, cfg Config) observation {
	var round observation
	keys := make([]string, len(steps))
	for i := range steps {
		s := &steps[i]
		keys[i] = string(s.outcome[:])
		s.progress = h.classify(*s, h.follow(*s), cfg)
		if s.progress >= round.best.progress {
			round.best = *s
		}
		round.changed = round.changed || (!h.calls.get(s.id) && !s.Failed && !s.Traits.ReadOnly)
	}
	slices.Sort(keys)
	round.fingerprint = digestOf(keys...)

	if round.best.progress >= listItem {
		h.productiveRounds++
	}
	for _, s := range steps {
		h.remember(s)
	}
	return round
}

// A sequence is how a call relates to the calls just before it.
type sequence struct {
	nextItem, counting, noisy bool
}

func (h *history) follow(s step) sequence {
	var seq sequence
	seq.nextItem = h.guesses.takesNextItem(s)
	seq.counting = h.guesses.addCall(s)
	seq.noisy = h.noise.add(s)
	return seq
}

func (h *history) classify(s step, seq sequence, cfg Config) progress {
	before := h.outcomes.get(s.outcome)
	known := h.answers.get(s.answer)
	newAttempt := !s.Traits.ReadOnly && !h.calls.get(s.id)
	switch {
	case before.times > 0 && withinPollBudget(s, before, cfg):
		return fresh
	case before.times > 1 && before.productiveRounds == h.productiveRounds:
		return rerun
	case before.times > 0, s.writeRuns > 1:
		return recheck
	case s.reply != content && (s.Failed || !h.calls.get(s.id)):
		return h.classifyError(s, seq)
	case seq.counting && known:
		return countedID
	case seq.noisy:
		return noisyReading
	case newAttempt && h.errors.get(s.wording):
		return rewordedError
	case !s.distinctive || !known:
		return fresh
	case seq.nextItem:
		return listItem
	case newAttempt:
		return attempt
	default:
		return reworded
	}
}

func (h *history) classifyError(s step, seq sequence) progress {
	known := h.answers.get(s.answer)
	switch {
	case !known && !h.errors.get(s.wording):
		return newError
	case seq.nextItem && (s.reply == absence || !s.Failed): // a tool that is down fails for every item
		return listItem
	case known:
		return knownError
	default:
		return rewordedError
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
	if s.wording != (digest{}) {
		h.errors.put(s.wording, true)
	}
	h.guesses.addResult(s)
}
