package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// event is a line of `go test -json`. Test is empty if it concerns the whole package.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64 // in seconds
}

type report struct {
	out             io.Writer
	open            map[string]map[string][]string // the output of what has not ended, by package and test
	passed          int
	failed, skipped []string
	progress        progress
}

// summarize prints the events as they come, its progress at a steady pace, and totals at their end.
func summarize(out io.Writer, events io.Reader, forbidSkips bool) error {
	r := report{out: out, open: map[string]map[string][]string{}, progress: newProgress()}
	if err := r.follow(events); err != nil {
		return fmt.Errorf("reading the output of go test: %w", err)
	}
	r.list("Slowest packages", slowest(r.progress.packageTimes))
	r.list("Slowest tests", slowest(r.progress.testTimes))
	r.list("Skipped", r.skipped)
	r.list("Failed", r.failed)
	fmt.Fprintf(out, "\n%d passed, %d failed, %d skipped\n", r.passed, len(r.failed), len(r.skipped))
	if forbidSkips && len(r.skipped) > 0 {
		return errors.New("with CI=true no test may be skipped")
	}
	return nil
}

// follow takes events until their end.
func (r *report) follow(events io.Reader) error {
	decoded := make(chan event)
	ended := make(chan error)
	go func() { ended <- decode(events, decoded) }()
	ticks := time.Tick(progressInterval)
	for {
		select {
		case e := <-decoded:
			r.take(e)
		case <-ticks:
			fmt.Fprintln(r.out, r.progress.line(r.passed, len(r.failed)))
		case err := <-ended:
			return err
		}
	}
}

func decode(events io.Reader, decoded chan<- event) error {
	for decoder := json.NewDecoder(events); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return err
		}
		decoded <- e
	}
	return nil
}

func (r *report) take(e event) {
	r.progress.take(e)
	switch e.Action {
	case "build-output":
		fmt.Fprint(r.out, e.Output)
	case "output":
		if r.open[e.Package] == nil {
			r.open[e.Package] = map[string][]string{}
		}
		if !strings.HasPrefix(e.Output, "=== ") {
			r.open[e.Package][e.Test] = append(r.open[e.Package][e.Test], e.Output)
		}
	case "pass", "fail", "skip":
		if e.Test == "" {
			r.endPackage(e)
		} else {
			r.endTest(e)
		}
	}
}

func (r *report) endTest(e event) {
	output, name := r.open[e.Package][e.Test], e.Package+" "+e.Test
	delete(r.open[e.Package], e.Test)
	switch e.Action {
	case "pass":
		r.passed++
	case "fail":
		r.failed = append(r.failed, name)
		fmt.Fprint(r.out, strings.Join(output, ""))
	case "skip":
		reason := slices.DeleteFunc(output, func(line string) bool { return strings.Contains(line, "--- SKIP") })
		r.skipped = append(r.skipped, strings.TrimSpace(name+"\n"+strings.Join(reason, "")))
	}
}

func (r *report) endPackage(e event) {
	tests := r.open[e.Package]
	delete(r.open, e.Package)
	own := tests[""]
	delete(tests, "")
	switch {
	case e.Action == "pass" && len(own) > 0:
		fmt.Fprint(r.out, own[len(own)-1])
	case e.Action == "fail":
		if !slices.ContainsFunc(r.failed, func(name string) bool { return strings.HasPrefix(name, e.Package+" ") }) {
			r.failed = append(r.failed, e.Package)
		}
		for _, cutShort := range slices.Sorted(maps.Keys(tests)) { // by a panic or the timeout
			fmt.Fprint(r.out, strings.Join(tests[cutShort], ""))
		}
		fmt.Fprint(r.out, strings.Join(own, ""))
	}
}

func (r *report) list(title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(r.out, "\n%s:\n  %s\n", title, strings.Join(items, "\n  "))
	}
}
