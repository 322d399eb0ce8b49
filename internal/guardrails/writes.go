package guardrails

import (
	"fmt"
	"regexp"
	"slices"
)

// writeLimit is how often one write may run with no other change between.
const writeLimit = 3

var (
	waitingTool    = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:sleep|wait)(?:$|[^a-z])`)
	waitingCommand = regexp.MustCompile(`\bsleep [\d.]+[smh]? *(?:[;&"]|\\n)`)
	// creatingTool matches the names of tools whose every call makes one more of something, and which therefore never poll.
	creatingTool = regexp.MustCompile(`(?:^|[^a-z])(?i:create|insert|invite|pay|publish|(?:send|post)[_-]?(?:e?mail|message))(?:$|[^a-z])`)
)

// isWait reports whether a call lets time pass, after which the same command may well give another result.
func isWait(call Call) bool {
	return waitingTool.MatchString(call.Tool) || waitingCommand.MatchString(head(call.Arguments, argumentsRead))
}

// repeatsItsEffect reports whether each identical call may have an effect of its own that nobody meant.
func (g *Guard) repeatsItsEffect(call Call) bool {
	t := call.Traits
	return !t.ReadOnly && !t.Idempotent && !t.Poller && !t.Repeatable && !slices.Contains(g.cfg.Repeatable, call.Tool)
}

// writes counts identical calls since the last change. It looks at calls and not at
// results, because a tool that returns a new id each time never repeats a result.
type writes struct {
	made   boundedMap[bool] // calls of the whole turn
	recent writeCounts
}

// writeCounts counts calls in two ways, because a wait excuses a repeated command but not a repeated creation.
type writeCounts struct {
	sinceWait, acrossWaits recentWrites
}

// add records a call, which isNew to the turn or not, and returns how often it has run with no other change between.
func (c *writeCounts) add(call Call, id digest, isNew, succeeded bool) int {
	creates := creatingTool.MatchString(call.Tool)
	if isWait(call) && !creates {
		c.sinceWait = recentWrites{}
		return c.sinceWait.add(id, succeeded)
	}
	if isNew && succeeded {
		*c = writeCounts{}
	}
	sinceWait := c.sinceWait.add(id, succeeded)
	acrossWaits := c.acrossWaits.add(id, succeeded)
	if creates {
		return acrossWaits
	}
	return sinceWait
}

// recentWrites holds the calls since the last new call that may have changed something.
type recentWrites struct {
	runs         boundedMap[writeRun]
	last, before digest // the latest two different calls that succeeded
}

type writeRun struct {
	times int
	after digest // the other call that came before its latest run
}

// add records a call and returns how often it has run with no other change between. A call made before is a
// change too if another one stood in its place last time, as when a test follows an edit and then its undoing.
func (w *recentWrites) add(id digest, succeeded bool) int {
	after := w.last
	if after == id {
		after = w.before
	}
	run := w.runs.get(id)
	if run.after != after {
		run.times = 0
	}
	run = writeRun{times: run.times + 1, after: after}
	w.runs.put(id, run)
	if succeeded {
		w.last, w.before = id, after
	}
	return run.times
}

// countWrite records a call that ran, and sets its writeRuns.
func (g *Guard) countWrite(s *step) {
	if !s.ran() || s.Traits.ReadOnly {
		return
	}
	w := &g.writes
	runs := w.recent.add(s.Call, s.id, !w.made.get(s.id), s.reply == content)
	w.made.put(s.id, true)
	if g.repeatsItsEffect(s.Call) {
		s.writeRuns = runs
	}
}

func warnOfWrite(s step) {
	if s.writeRuns > 1 {
		s.verdict.raise(Warn, SameWrite, describeWrite(s.Tool, s.writeRuns))
	}
}

// blockWrites blocks the writes of a response that have reached their limit. It takes
// the earlier calls of the response to succeed, since they have not run yet.
func (g *Guard) blockWrites(round []Call, verdicts []Verdict) {
	recent := g.writes.recent
	recent.sinceWait.runs = recent.sinceWait.runs.clone()
	recent.acrossWaits.runs = recent.acrossWaits.runs.clone()
	made := map[digest]bool{}
	for i, call := range round {
		if call.Traits.ReadOnly || verdicts[i].Action == Block {
			continue
		}
		id := callID(call)
		runs := recent.add(call, id, !g.writes.made.get(id) && !made[id], true)
		made[id] = true
		if runs > writeLimit && g.repeatsItsEffect(call) {
			verdicts[i].raise(Block, SameWrite, describeWrite(call.Tool, writeLimit))
		}
	}
}

func describeWrite(tool string, runs int) string {
	return fmt.Sprintf("This same %s call has run %d times with no other change between, and each run may have had its effect.", tool, runs)
}
