// Package guardrails judges the tool calls of one turn, to stop loops and spare real work.
//
// A Guard reads no clock and does no I/O, and its memory is bounded. Its state is a
// function of what Record was given, so feeding a new Guard the same rounds rebuilds it.
package guardrails

import (
	"fmt"
	"time"
)

// Traits are what a tool declares about itself. The zero value is a tool that may change things.
type Traits struct {
	ReadOnly   bool // changes nothing
	Idempotent bool // a second identical call has no further effect
	Poller     bool // is meant to be called until its answer changes
	Sends      bool // sends a message to Call.Target
	Repeatable bool // may be given one call many times on purpose, although it changes things
}

// Call is one tool call. Its identity is its tool and its key-sorted arguments.
type Call struct {
	Tool      string
	Arguments string // JSON, or else compared as text
	Traits    Traits
	Target    string    // of a send
	At        time.Time // when the model made the call; only a poller needs it
}

// Result is how a call ended. Of the flags, the last that is set counts.
type Result struct {
	Text      string // as the tool gave it: without notes, and not replaced by a pointer
	Failed    bool   // the tool could not do what was asked; a non-zero exit is not this
	Throttled bool   // a rate limit turned the call away
	Denied    bool   // a person refused to approve it
	Blocked   bool   // Check kept it from running
}

// ran reports whether the tool ran the call, whether or not it succeeded.
func (r Result) ran() bool { return !r.Throttled && !r.Denied && !r.Blocked }

func (r Result) succeeded() bool { return r.ran() && !r.Failed }

// Guard judges one turn. It is not safe for concurrent use.
type Guard struct {
	cfg     Config
	mayStop bool

	calls    int             // recorded so far
	large    boundedMap[int] // a large result's first call
	sent     boundedMap[int] // sends by tool and target
	history  history
	failures failures
	repeats  repeats
	writes   writes
	score    score

	throttled, denied, blocked int // rounds
}

// New returns the Guard for a new turn. Watched means that someone follows the turn in the
// console. Where cfg.HardStop rules out stopping the turn, blocks and halts become warnings.
func New(cfg Config, watched bool) *Guard {
	warnOnly := cfg.HardStop == "never" || (cfg.HardStop == "unattended" && watched)
	return &Guard{cfg: cfg, mayStop: !warnOnly}
}

// Check judges the calls of one model response before they run, and changes nothing.
// Each verdict is Allow or Block.
func (g *Guard) Check(round []Call) []Verdict {
	verdicts := make([]Verdict, len(round))
	copies := map[digest]int{}
	sends := map[digest]int{}
	for i, call := range round {
		id := callID(call)
		verdicts[i].Hash = id.String()
		if !g.mayStop {
			continue
		}
		if call.Traits.Sends {
			to := destination(call)
			sends[to]++
			if g.sent.get(to)+sends[to] > g.cfg.SendLimit {
				verdicts[i].raise(Block, Sends, fmt.Sprintf("One turn may send to one target with %s at most %d times.", call.Tool, g.cfg.SendLimit))
			}
		}
		copies[id]++
		if (call.Traits.ReadOnly || call.Traits.Idempotent) && copies[id] > g.cfg.SameResultStop {
			verdicts[i].raise(Block, SameResult, fmt.Sprintf("It is copy %d of one %s call in this response.", copies[id], call.Tool))
		}
	}
	if g.mayStop {
		g.blockWrites(round, verdicts)
	}
	return verdicts
}

// Record takes the calls of one model response, blocked ones included, and a result for
// each. Each verdict is Allow, Warn or Halt. A verdict on the whole round is given to its last call.
func (g *Guard) Record(round []Call, results []Result) []Verdict {
	verdicts := make([]Verdict, len(round))
	steps := make([]step, len(round))
	for i, call := range round {
		g.calls++
		steps[i] = newStep(call, results[i], &verdicts[i])
		verdicts[i] = Verdict{Hash: steps[i].id.String(), SameAs: g.firstCopy(results[i])}
		g.countSend(steps[i])
		g.countWrite(&steps[i])
	}
	for _, distinct := range splitCopies(steps) {
		g.judgeRound(distinct)
	}
	g.countRefusals(steps)
	return verdicts
}

// judgeRound runs the loop detectors, the most specific first.
func (g *Guard) judgeRound(steps []step) {
	round := g.history.observe(steps, g.cfg)
	if round.best.progress == fresh {
		g.throttled = 0
	}
	g.judgeFailures(steps, round.changed)
	for _, s := range steps {
		warnOfWrite(s)
	}
	g.judgeRepeats(steps[len(steps)-1], round)
	g.judgeScore(steps, round.best)
	for _, s := range steps {
		s.verdict.Progress = s.progress.String()
		s.verdict.Score = g.score.total()
	}
}

// judge compares a detector's count with its thresholds. The text in what tells the model what was counted.
func (g *Guard) judge(s step, detector Detector, count int, what string) {
	switch warn, stop := g.cfg.thresholds(detector); {
	case count >= stop && g.mayStop:
		s.verdict.raise(Halt, detector, what)
	case count >= warn:
		s.verdict.raise(Warn, detector, what)
	}
}

func (g *Guard) firstCopy(result Result) int {
	if len(result.Text) < g.cfg.LargeResult || !result.ran() {
		return 0
	}
	text := digestOf(result.Text)
	first := g.large.get(text)
	if first == 0 {
		g.large.put(text, g.calls)
	}
	return first
}
