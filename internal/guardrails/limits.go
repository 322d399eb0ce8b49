package guardrails

import (
	"fmt"
	"slices"
)

func destination(call Call) digest { return digestOf(call.Tool, call.Target) }

// countSend counts calls rather than rounds, because each one reaches somebody.
func (g *Guard) countSend(s step) {
	if !s.Traits.Sends || !s.succeeded() {
		return
	}
	if sent := increment(&g.sent, destination(s.Call)); sent >= g.cfg.SendLimit {
		s.verdict.raise(Warn, Sends, fmt.Sprintf("%s has sent to this target %d times in this turn.", s.Tool, sent))
	}
}

// countRefusals counts the calls that were blocked, denied or rate-limited.
// They show nothing about progress, so the loop detectors skip them.
func (g *Guard) countRefusals(steps []step) {
	if s, ok := lastOf(steps, func(s step) bool { return s.Blocked }); ok {
		g.blocked += blockedRounds(steps)
		g.judge(s, Blocked, g.blocked, fmt.Sprintf("Your calls were blocked %d times.", g.blocked))
	}
	if s, ok := lastOf(steps, func(s step) bool { return s.Denied && !s.Blocked }); ok {
		g.denied++
		g.judge(s, Denied, g.denied, fmt.Sprintf("Denied approvals in this turn: %d.", g.denied))
	}
	if s, ok := lastOf(steps, func(s step) bool { return s.Throttled && !s.Denied && !s.Blocked }); ok {
		g.throttled++
		g.judge(s, Throttled, g.throttled, fmt.Sprintf("Calls were rate-limited %d times with nothing new between.", g.throttled))
	}
}

// blockedRounds counts the rounds of one response that hold a blocked call. Each copy of a call is a round.
func blockedRounds(steps []step) int {
	copies := map[digest]int{}
	most := 0
	for _, s := range steps {
		if s.Blocked {
			copies[s.id]++
			most = max(most, copies[s.id])
		}
	}
	return most
}

func lastOf(steps []step, match func(step) bool) (step, bool) {
	for _, s := range slices.Backward(steps) {
		if match(s) {
			return s, true
		}
	}
	return step{}, false
}
