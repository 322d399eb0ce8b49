package simulation

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
)

// The Go scheduler orders the goroutines that are ready at one moment, so runs of one plan can differ by a few commits.
const (
	// measuringRuns is how many runs without a fault give a plan's usual length.
	measuringRuns = 9
	// maxAttempts is how often a plan is run for a fault, while the runs end before the fault's place.
	maxAttempts = 200
)

// injectEverywhere runs a plan with each kind of fault at each of its places. It stops at the first run that fails.
func injectEverywhere(t *testing.T, newPlan func() plan, kinds ...faultKind) {
	var faults []fault
	lengths := map[bool]int{}
	for _, kind := range kinds {
		shared := kind.needsTwoProcesses()
		if lengths[shared] == 0 {
			lengths[shared] = usualLength(t, newPlan, kind)
		}
		for i := range lengths[shared] {
			faults = append(faults, fault{kind: kind, at: i + 1})
		}
	}

	var next atomic.Int64
	var total totals
	onEveryCore(func() bool {
		n := int(next.Add(1) - 1)
		if n >= len(faults) || t.Failed() {
			return false
		}
		t.Run(fmt.Sprint(faults[n]), func(t *testing.T) { total.add(inject(t, newPlan, faults[n])) })
		return true
	})
	fmt.Printf("figure: %d faults: %v\n", len(faults), &total)
}

// needsTwoProcesses is true for a freeze, which matters only if another process takes over.
func (k faultKind) needsTwoProcesses() bool { return k.effect == freeze }

// usualLength returns the median number of places that a plan has for a kind of fault.
func usualLength(t *testing.T, newPlan func() plan, kind faultKind) int {
	places := "points"
	if kind.effect == rollback {
		places = "statements"
	}
	lengths := make([]int, measuringRuns)
	for i := range lengths {
		s := newPlan()
		s.shared = kind.needsTwoProcesses()
		lengths[i] = simulate(t, s)[places]
	}
	slices.Sort(lengths)
	return lengths[measuringRuns/2]
}

// inject runs a plan until a run has had the fault, and returns that run's counts.
func inject(t *testing.T, newPlan func() plan, f fault) map[string]int {
	for range maxAttempts {
		s := newPlan()
		s.faults = []fault{f}
		s.shared = f.kind.needsTwoProcesses()
		counts := simulate(t, s)
		if counts[string(f.kind.effect)] == 1 {
			return counts
		}
	}
	t.Errorf("the fault was not injected in %d runs", maxAttempts)
	return nil
}
