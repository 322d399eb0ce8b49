package guardrails

import "fmt"

// Action is what a verdict asks of the agent. A greater one is more severe.
type Action int

// The actions.
const (
	Allow Action = iota
	Warn         // show the note after the call's result
	Block        // do not run the call; the note is its result
	Halt         // end the turn
)

// String returns the action as a metric label.
func (a Action) String() string {
	switch a {
	case Allow:
		return "allow"
	case Warn:
		return "warn"
	case Block:
		return "block"
	case Halt:
		return "halt"
	}
	return fmt.Sprintf("Action(%d)", int(a))
}

// Detector names the rule behind a verdict. It is also a metric label.
type Detector string

// The detectors.
const (
	SameFailure Detector = "same_failure" // one call keeps failing, with no real change between
	ToolFailure Detector = "tool_failure" // the score, raised last by a failure with a known error
	SameResult  Detector = "same_result"  // one call gives one result, in a row
	Cycle       Detector = "cycle"        // a sequence of calls goes round with unchanged results
	NothingNew  Detector = "nothing_new"  // an unbroken run of repeats, in any order
	LittleNew   Detector = "little_new"   // the score, raised last by a known result
	NoEffect    Detector = "no_effect"    // the score, raised last by a new attempt that got a known result
	DeadEnd     Detector = "dead_end"     // the score, raised last by a guess that led nowhere
	SameWrite   Detector = "same_write"   // one write is made again, with no other change between
	Throttled   Detector = "throttled"    // rate limits do not lift
	Sends       Detector = "sends"        // one tool has sent too much to one target
	Denied      Detector = "denied"       // approvals are refused
	Blocked     Detector = "blocked"      // the model keeps making calls that are blocked
)

// Detectors lists every detector.
func Detectors() []Detector {
	return []Detector{
		SameFailure, ToolFailure, SameResult, Cycle, NothingNew, LittleNew, NoEffect, DeadEnd,
		SameWrite, Throttled, Sends, Denied, Blocked,
	}
}

// Verdict is the judgement of one call.
type Verdict struct {
	Action   Action
	Detector Detector // empty for Allow
	Note     string   // for the model; it quotes neither arguments nor results
	Hash     string   // identifies the call in logs
	// SameAs is the number, counting the turn's calls from 1, of the first call that
	// gave this very result, if the result is large. Otherwise it is 0. Record sets it.
	SameAs int
	// Progress says in a word or two what a call that ran added to the turn, and Score is the
	// turn's score after its round, where 1 stops the turn. Record sets them, to explain a verdict.
	Progress string
	Score    float64
}

// raise replaces the judgement with a more severe one. Of two equally severe ones, the first is kept.
func (v *Verdict) raise(action Action, detector Detector, what string) {
	if action > v.Action {
		v.Action, v.Detector, v.Note = action, detector, note(action, detector, what)
	}
}

func note(action Action, detector Detector, what string) string {
	switch action {
	case Halt:
		return "[Loop guard] " + what + " The turn is stopped."
	case Block:
		return "[Loop guard] This call was not run. " + what + " " + advice(detector)
	default:
		return "[Loop guard] " + what + " " + advice(detector)
	}
}

func advice(detector Detector) string {
	switch detector {
	case SameFailure, ToolFailure:
		return "Read the error and deal with its cause, take another way, or tell the user what is in the way."
	case DeadEnd:
		return "Do not guess again: look up the right name or id, take another way, or tell the user what you could not find."
	case SameWrite:
		return fmt.Sprintf("It runs at most %d times. Check what it has done, and go on or tell the user.", writeLimit)
	case Throttled:
		return "Wait before you try again, do other work meanwhile, or tell the user."
	case Sends:
		return "Send nothing more there; put the rest in your answer."
	case Denied, Blocked:
		return "Do not try again in other words; tell the user what you wanted to do."
	default:
		return "Use what you already have, change your approach, or tell the user what is in the way."
	}
}
