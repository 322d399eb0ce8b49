package guardrails

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	longError = "AssertionError: expected the invoice total to be 120, but the service returned 100"
	longText  = "The invoice total is the sum of its lines, less the discount agreed for the year"
	crash     = "Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\nKeyError: 'x'"
)

// use is a call with its result.
type use struct {
	Call
	Result
}

// ok is a successful call of a tool that may change things, and may be repeated.
func ok(tool string, argument any, text string) use {
	return use{Call{Tool: tool, Arguments: fmt.Sprintf(`{"a":"%v"}`, argument), Traits: Traits{Repeatable: true}}, Result{Text: text}}
}

func (u use) with(traits Traits) use { u.Traits = traits; return u }
func (u use) readOnly() use          { return u.with(Traits{ReadOnly: true}) }
func (u use) writes() use            { return u.with(Traits{}) }
func (u use) failed() use            { u.Failed = true; return u }
func (u use) throttled() use         { u.Failed, u.Throttled = true, true; return u }
func (u use) denied() use            { u.Failed, u.Denied = true, true; return u }
func (u use) to(target string) use   { u.Target = target; return u.with(Traits{Sends: true}) }

func (u use) polledAt(d time.Duration) use {
	u.At = time.Unix(0, 0).Add(d)
	return u.with(Traits{Poller: true})
}

// play runs a batch as the agent does, and returns each call's most severe verdict.
func play(g *Guard, batch ...use) []Verdict {
	calls, results := make([]Call, len(batch)), make([]Result, len(batch))
	for i, u := range batch {
		calls[i], results[i] = u.Call, u.Result
	}
	checked := g.Check(calls)
	for i, v := range checked {
		if v.Action == Block {
			results[i] = Result{Text: v.Note, Failed: true, Blocked: true}
		}
	}
	verdicts := g.Record(calls, results)
	for i, v := range checked {
		if v.Action > verdicts[i].Action {
			verdicts[i] = v
		}
	}
	return verdicts
}

// script gives the batch of round n, counting from 0.
type script func(n int) []use

// inTurn plays the rounds of lap 0, then those of lap 1, and so on.
func inTurn(lap func(n int) []use) script {
	return func(n int) []use {
		length := len(lap(0))
		return []use{lap(n / length)[n%length]}
	}
}

// ending holds round numbers, from 1; 0 is never.
type ending struct {
	warned, halted int
	by             Detector
}

func follow(g *Guard, rounds int, next script) ending {
	var e ending
	for n := range rounds {
		for _, v := range play(g, next(n)...) {
			if v.Action == Warn && e.warned == 0 {
				e.warned = n + 1
			}
			if v.Action == Halt {
				e.halted, e.by = n+1, v.Detector
				return e
			}
		}
	}
	return e
}

type loop struct {
	script script
	want   ending
}

func loops() map[string]loop {
	all := repetitions()
	maps.Copy(all, deadEnds())
	return all
}

func repetitions() map[string]loop {
	return map[string]loop{
		"one failing call, with varying errors": {func(n int) []use {
			return []use{ok("read", "x", fmt.Sprint("error ", n)).failed()}
		}, ending{2, 5, SameFailure}},
		"one failing call, with only reading between": {inTurn(func(n int) []use {
			return []use{ok("deploy", "x", "no").failed(), ok("read", n, fmt.Sprint(n)).readOnly()}
		}), ending{3, 9, SameFailure}},
		"one crash, after one edit made over and over": {inTurn(func(n int) []use {
			return []use{ok("edit", "x", fmt.Sprint(n, " lines")), ok("shell", "run", crash)}
		}), ending{4, 10, SameFailure}},
		"one failing tool": {func(n int) []use {
			return []use{ok("read", n, "not found").failed()}
		}, ending{3, 8, ToolFailure}},
		"one failing tool, in batches": {func(n int) []use {
			return []use{ok("read", n, "not found").failed(), ok("read", -n-1, "not found").failed()}
		}, ending{3, 6, ToolFailure}},
		"one result but for its time": {func(n int) []use {
			return []use{ok("write", "x", fmt.Sprintf("saved in %dms", n))}
		}, ending{3, 5, SameResult}},
		"one batch, reordered": {func(n int) []use {
			return []use{ok("read", n%2, "a"), ok("read", 1-n%2, "a")}
		}, ending{3, 5, SameResult}},
		"copies within a batch": {func(int) []use {
			return slices.Repeat([]use{ok("write", "x", "ok")}, 5)
		}, ending{1, 1, SameResult}},
		"a cycle of two":    {func(n int) []use { return []use{ok("read", n%2, "a")} }, ending{6, 8, Cycle}},
		"a cycle of three":  {func(n int) []use { return []use{ok("read", n%3, "a")} }, ending{7, 8, LittleNew}},
		"a cycle of twenty": {func(n int) []use { return []use{ok("read", n%20, "a")} }, ending{24, 26, NothingNew}},
		"a search in other words": {func(n int) []use {
			return []use{ok("search", n, longText).readOnly()}
		}, ending{6, 9, LittleNew}},
		"attempts without end or effect": {func(n int) []use {
			return []use{ok("shell", n, longText)}
		}, ending{9, 25, NoEffect}},
		"a rate limit that never lifts": {func(int) []use {
			return []use{ok("api", "x", "slow down").throttled()}
		}, ending{3, 20, Throttled}},
		"a poller past its time": {func(n int) []use {
			return []use{ok("status", "job", "running").polledAt(time.Duration(n) * time.Minute)}
		}, ending{13, 15, SameResult}},
		"a poller that never pauses": {func(int) []use {
			return []use{ok("status", "job", "running").polledAt(0)}
		}, ending{62, 64, SameResult}},
		"reworded sends": {func(n int) []use {
			return []use{ok("send", n, fmt.Sprint("sent ", n)).to("ann")}
		}, ending{10, 13, Blocked}},
		"denied approvals, with work between": {inTurn(func(n int) []use {
			return []use{ok("shell", n, "denied").denied(), ok("write", n, "ok")}
		}), ending{3, 5, Denied}},
	}
}

func TestLoopsAreWarnedThenHalted(t *testing.T) {
	for name, loop := range loops() {
		t.Run(name, func(t *testing.T) {
			if got := follow(New(Defaults(), true), 100, loop.script); got != loop.want {
				t.Errorf("got %+v, want %+v", got, loop.want)
			}
		})
	}
}

func TestRealWorkIsSpared(t *testing.T) {
	for name, work := range map[string]struct {
		rounds int
		script script
	}{
		"paging": {100, func(n int) []use {
			return []use{ok("read", n*100, fmt.Sprint(longError, n)).readOnly()}
		}},
		"a counter": {100, func(n int) []use { return []use{ok("shell", "status", fmt.Sprintf("%d of 100 done, %d MB", n, n))} }},
		"a counter, with sleeps": {100, inTurn(func(n int) []use {
			return []use{ok("shell", "sleep", ""), ok("shell", "status", fmt.Sprint(n, "%"))}
		})},
		"a poller, with sleeps": {40, inTurn(func(n int) []use {
			return []use{ok("shell", "sleep", ""), ok("status", "job", "running").polledAt(time.Duration(n) * 30 * time.Second)}
		})},
		"searches that find nothing": {100, func(n int) []use { return []use{ok("grep", n, "exit status 1").readOnly()} }},
		"one error for 9 attempts":   {9, func(n int) []use { return []use{ok("shell", n, longError+crash)} }},
		"one failure after each of 19 edits": {38, inTurn(func(n int) []use {
			return []use{ok("edit", n, strings.Repeat("File updated. ", 9)), ok("test", "all", crash).failed()}
		})},
		"four unchanged checks after each edit": {100, inTurn(func(n int) []use {
			return []use{ok("edit", n, "ok"), ok("build", 0, ""), ok("vet", 0, ""), ok("lint", 0, ""), ok("test", 0, crash)}
		})},
		"creating records": {100, func(n int) []use {
			return []use{ok("create", n, fmt.Sprintf("The record was created and will be visible to everyone shortly: %032x", 0xabc000+n))}
		}},
		"a wide batch that fails once": {1, func(int) (batch []use) {
			for n := range 50 {
				batch = append(batch, ok("read", n, longError).readOnly().failed())
			}
			return batch
		}},
		"a tool that fails for some arguments": {50, func(n int) []use {
			return []use{ok("read", n, "not found").readOnly().failed(), ok("read", -n-1, fmt.Sprint(n)).readOnly()}
		}},
		"a rate limit that lifts now and then": {100, inTurn(func(n int) []use {
			return append(slices.Repeat([]use{ok("api", n, "slow down").throttled()}, 9), ok("api", n, "done"))
		})},
		"one send to each of many": {100, func(n int) []use { return []use{ok("send", n, "sent").to(fmt.Sprint(n))} }},
	} {
		t.Run(name, func(t *testing.T) {
			if got := follow(New(Defaults(), false), work.rounds, work.script); got.halted != 0 {
				t.Errorf("halted: %+v", got)
			}
		})
	}
}

func TestHardStop(t *testing.T) {
	for _, c := range []struct {
		mode           string
		watched, stops bool
	}{
		{"always", true, true}, {"always", false, true},
		{"unattended", true, false}, {"unattended", false, true},
		{"never", true, false}, {"never", false, false},
	} {
		cfg := Defaults()
		cfg.HardStop = c.mode
		for name, loop := range loops() {
			g := New(cfg, c.watched)
			worst := Allow
			for n := range loop.want.halted {
				for _, v := range play(g, loop.script(n)...) {
					worst = max(worst, v.Action)
				}
			}
			if want := map[bool]Action{true: Halt, false: Warn}[c.stops]; worst != want {
				t.Errorf("%+v, %s: the worst verdict is %v, want %v", c, name, worst, want)
			}
		}
	}
}

func TestRaisedThresholdsHold(t *testing.T) {
	cfg := Defaults()
	cfg.SameResultStop, cfg.CycleStop = 20, 10
	for period, by := range map[int]Detector{1: SameResult, 2: Cycle} {
		got := follow(New(cfg, false), 100, func(n int) []use { return []use{ok("read", n%period, "a")} })
		if got.halted != 20 || got.by != by {
			t.Errorf("period %d: got %+v, want a halt by %s in round 20", period, got, by)
		}
	}
}

func TestCheckBlocksTheExcessOfABatch(t *testing.T) {
	for detector, c := range map[Detector]struct {
		use     func(n int) use
		allowed int
	}{
		Sends:      {func(n int) use { return ok("send", n, "sent").to("ann") }, 10},
		SameResult: {func(int) use { return ok("write", "x", "ok").with(Traits{Idempotent: true}) }, 5},
	} {
		var calls []Call
		for n := range 30 {
			calls = append(calls, c.use(n).Call)
		}
		for n, v := range New(Defaults(), false).Check(calls) {
			blocked := v.Action == Block && v.Detector == detector && strings.Contains(v.Note, "not run")
			if blocked != (n >= c.allowed) {
				t.Errorf("%s, call %d: %+v", detector, n+1, v)
			}
		}
	}
}

func TestSameAsPointsToTheFirstIdenticalLargeResult(t *testing.T) {
	large := strings.Repeat("x", 1024)
	g := New(Defaults(), false)
	var got []int
	for _, batch := range [][]use{
		{ok("a", 1, "small"), ok("a", 2, "no").denied(), ok("a", 3, large+" 1ms")},
		{ok("a", 4, "small"), ok("a", 5, large+" 2ms"), ok("b", 6, large+" 1ms"), ok("b", 7, large+" 2ms")},
		{ok("a", 8, large+" 1ms")},
	} {
		for _, v := range play(g, batch...) {
			got = append(got, v.SameAs)
		}
	}
	if want := []int{0, 0, 0, 0, 0, 3, 5, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIdentity(t *testing.T) {
	hash := func(arguments string) string {
		return New(Defaults(), false).Check([]Call{{Tool: "t", Arguments: arguments}})[0].Hash
	}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{"a":1,"b":{"c":"é","d":2}}`, ` {"b": {"d":2, "c":"\u00e9"}, "a":1} `, true},
		{``, `{}`, true},
		{`{"id":9007199254740993}`, `{"id":9007199254740992}`, false},
		{`[1,2]`, `[2,1]`, false},
		{`{"a":1} x`, `{"a":1} y`, false},
		{`{"cut`, `{"cut off`, false},
	} {
		if same := hash(c.a) == hash(c.b); same != c.same {
			t.Errorf("%s and %s: same = %v", c.a, c.b, same)
		}
	}
}

func TestVerdictsQuoteNoArgumentsOrResults(t *testing.T) {
	for name, loop := range loops() {
		g := New(Defaults(), false)
		for n := range loop.want.halted {
			for _, v := range play(g, loop.script(n)...) {
				explained := v.Note != "" && slices.Contains(Detectors(), v.Detector)
				if explained != (v.Action != Allow) || len(v.Hash) != 12 || strings.ContainsAny(v.Note, `{"`) || strings.Contains(v.Note, "invoice") {
					t.Errorf("%s: %+v", name, v)
				}
			}
		}
	}
}

func TestActionLabels(t *testing.T) {
	if got := fmt.Sprint(Allow, Warn, Block, Halt); got != "allow warn block halt" {
		t.Error(got)
	}
}

func TestMemoForgetsOnlyOldKeys(t *testing.T) {
	const keys = 5*generationSize + 7
	var m boundedMap[int]
	for n := 1; n <= keys; n++ {
		m.put(digestOf(fmt.Sprint(n)), n)
	}
	if held := len(m.current) + len(m.previous); held > 2*generationSize {
		t.Errorf("holds %d keys", held)
	}
	for n := keys - generationSize + 1; n <= keys; n++ {
		if m.get(digestOf(fmt.Sprint(n))) != n {
			t.Fatalf("forgot key %d", n)
		}
	}
}
