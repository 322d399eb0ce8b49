package agent

import (
	"slices"

	"gatewayd/internal/transcript"
)

// An action is what a turn does next.
type action struct {
	kind  actionKind
	round transcript.Round // for runTools: the round whose pending steps are run
	end   transcript.End   // for stop and refuse: how the turn ends
}

type actionKind int

const (
	callModel actionKind = iota
	runTools
	askAdvisors
	compress // summarise the conversation, and end the turn without an answer
	stop     // end the turn early, with a closing answer
	refuse   // end the turn without a model call, because moderation has refused its requests
)

// next returns a turn's next action. It depends on nothing but the transcript and the configuration.
func next(turn transcript.Turn, config Config) action {
	last, ok := turn.LastRound()
	if !ok {
		advised := slices.ContainsFunc(turn, func(e transcript.Entry) bool { return e.Advice != nil })
		switch {
		case turn.IsRefused():
			return action{kind: refuse, end: transcript.End{Outcome: transcript.Blocked, Cause: string(turn[0].Moderation.Rule)}}
		case turn[0].User.Compress:
			return action{kind: compress}
		case slices.ContainsFunc(turn.Requests(), wantsAdvice) && !advised && len(config.Advisors) > 0:
			return action{kind: askAdvisors}
		}
		return action{kind: callModel}
	}

	halt := slices.IndexFunc(last.Steps, func(s transcript.Step) bool { return s.Verdict.Halt })
	switch {
	case len(last.Pending()) > 0:
		return action{kind: runTools, round: last}
	case halt >= 0:
		return action{kind: stop, end: transcript.End{Outcome: transcript.Halted, Cause: last.Steps[halt].Verdict.Detector}}
	case turn.CountRounds() >= config.MaxIterations:
		return action{kind: stop, end: transcript.End{Outcome: transcript.OutOfSteps}}
	}
	return action{kind: callModel}
}

func wantsAdvice(request transcript.User) bool { return request.Advised }
