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
		g.blocked++
		g.judge(s, Blocked, g.blocked, fmt.Sprintf("Calls were blocked in %d of your responses.", g.blocked))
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

func lastOf(steps []step, match func(step) bool) (step, bool) {
	for _, s := range slices.Backward(steps) {
		if match(s) {
			return s, true
		}
	}
	return step{}, false
}
