package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	progressInterval = 15 * time.Second
	// The lists of what was slowest have at most maxSlowest lines, each of minSlowSeconds or more.
	maxSlowest     = 10
	minSlowSeconds = 5
)

// progress knows which packages are running, and how long those that have ended took.
type progress struct {
	began                   time.Time
	running                 map[string]int // by package, the number of its tests that have ended
	packageTimes, testTimes []timing
}

type timing struct {
	name    string
	seconds float64
}

func newProgress() progress { return progress{began: time.Now(), running: map[string]int{}} }

func (p *progress) take(e event) {
	ended := e.Action == "pass" || e.Action == "fail" || e.Action == "skip"
	switch {
	case e.Action == "start":
		p.running[e.Package] = 0
	case ended && e.Test == "":
		delete(p.running, e.Package)
		p.packageTimes = append(p.packageTimes, timing{e.Package, e.Elapsed})
	case ended:
		p.running[e.Package]++
		if !strings.Contains(e.Test, "/") {
			p.testTimes = append(p.testTimes, timing{e.Package + " " + e.Test, e.Elapsed})
		}
	}
}

// line says how far the run has come.
func (p *progress) line(passed, failed int) string {
	var packages []string
	for _, name := range slices.Sorted(maps.Keys(p.running)) {
		packages = append(packages, fmt.Sprintf("%s (%d done)", name, p.running[name]))
	}
	activity := "compiling"
	if len(packages) > 0 {
		activity = "running " + strings.Join(packages, ", ")
	}
	return fmt.Sprintf("... %v: %d passed, %d failed; %s", time.Since(p.began).Round(time.Second), passed, failed, activity)
}

// slowest returns a line for each of the longest timings, the longest first.
func slowest(timings []timing) (lines []string) {
	slices.SortStableFunc(timings, func(a, b timing) int { return cmp.Compare(b.seconds, a.seconds) })
	for _, t := range timings[:min(len(timings), maxSlowest)] {
		if t.seconds >= minSlowSeconds {
			lines = append(lines, fmt.Sprintf("%4.0fs %s", t.seconds, t.name))
		}
	}
	return lines
}
