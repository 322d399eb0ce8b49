package guardrails

import (
	"fmt"
	"strings"
)

// failures counts failed rounds since the last real change.
type failures struct {
	byCall  boundedMap[int]
	crashes boundedMap[int] // by call and result
}

// judgeFailures counts failed calls. A real change resets the counts, since what failed before it may work now.
func (g *Guard) judgeFailures(steps []step, changed bool) {
	if changed {
		g.failures = failures{}
	}
	for _, s := range steps {
		if n := g.failures.countCall(s); n > 0 {
			g.judge(s, SameFailure, n, fmt.Sprintf("This same %s call has failed %d times, with no real change between.", s.Tool, n))
		}
	}
}

// countCall returns how often the call has now failed. A tool that runs a program succeeds
// even if the program crashes, so a crash counts as a failure only when the same one comes back.
func (f *failures) countCall(s step) int {
	if s.Failed {
		return increment(&f.byCall, s.id)
	}
	f.byCall.put(s.id, 0)
	if !s.Traits.ReadOnly && !s.Traits.Poller && hasStackTrace(s.Text) {
		return increment(&f.crashes, s.outcome)
	}
	return 0
}

// hasStackTrace recognises the stack traces of Python, Go, the JVM and Node.
func hasStackTrace(text string) bool {
	for _, frame := range [...]string{"\n  File \"", " [running]:\n", "\n\tat ", "\n    at "} {
		if strings.Contains(text, frame) {
			return true
		}
	}
	return false
}
