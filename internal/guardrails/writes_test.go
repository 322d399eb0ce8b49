package guardrails

import (
	"fmt"
	"slices"
	"testing"
)

func createMeeting(n int) use { return ok("create", "meeting", fmt.Sprint("id ", n)).writes() }

func TestOneWriteRunsThreeTimes(t *testing.T) {
	for title, next := range map[string]script{
		"alone":               each(createMeeting),
		"with reads between":  inTurn(func(n int) []use { return []use{createMeeting(n), ok("read", n, name(n)).readOnly()} }),
		"with failed changes": inTurn(func(n int) []use { return []use{createMeeting(n), ok("edit", n, name(n)).failed()} }),
		"with waits between":  inTurn(func(n int) []use { return []use{createMeeting(n), ok("wait", n, "ok").writes()} }),
		"timing out":          each(func(n int) use { return createMeeting(n).failed() }),
		"in one response":     func(n int) []use { return slices.Repeat([]use{createMeeting(n)}, 100) },
	} {
		t.Run(title, func(t *testing.T) {
			g := New(Defaults(), false)
			var actions []Action
			for n := range 20 {
				batch := next(n)
				for i, v := range play(g, batch...) {
					if batch[i].Tool == "create" {
						actions = append(actions, min(v.Action, Block))
					}
				}
			}
			if !slices.Equal(actions[:3], []Action{Allow, Warn, Warn}) || slices.Min(actions[3:]) != Block {
				t.Errorf("got %v", actions[:10])
			}
		})
	}
}

func TestTwoWritesInTurnAreStopped(t *testing.T) {
	got := follow(New(Defaults(), false), 100, inTurn(func(n int) []use {
		return []use{createMeeting(n), ok("invite", "ann", fmt.Sprint("mail ", n)).writes()}
	}))
	if want := (ending{5, 11, Blocked}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestATestAfterAnEditAndItsUndoingIsNotBlocked(t *testing.T) {
	g := New(Defaults(), false)
	for n := range 6 {
		play(g, ok("shell", []string{"git stash", "git stash pop"}[n%2], "").writes())
		if v := play(g, ok("shell", "test", name(n)).writes())[0]; v.Action != Allow {
			t.Errorf("run %d: %+v", n+1, v)
		}
	}
}

func TestWritesThatAreMeantGoOn(t *testing.T) {
	edit := func(n int) use { return ok("edit", n, "ok").with(Traits{Idempotent: true}) }
	shell := func(command, text string) use { return ok("shell", command, text).writes() }
	for title, next := range map[string]script{
		"a test after each edit":    inTurn(func(n int) []use { return []use{edit(n), shell("test", "FAIL")} }),
		"the same, in one response": func(n int) []use { return []use{edit(n), shell("test", "FAIL")} },
		"a poller":                  each(func(n int) use { return createMeeting(n).polledAt(0) }),
		"a repeatable tool":         each(func(n int) use { return ok("roll", "dice", fmt.Sprint(n)).writes() }),
		"a command that waits":      each(func(n int) use { return shell("sleep 30 && cat status", fmt.Sprint(n, "%")) }),
		"a wait between commands":   inTurn(func(n int) []use { return []use{shell("sleep 5", ""), shell("cat status", fmt.Sprint(n, "%"))} }),
	} {
		t.Run(title, func(t *testing.T) {
			cfg := Defaults()
			cfg.Repeatable = []string{"roll"}
			if got := follow(New(cfg, false), 50, next); got != (ending{}) {
				t.Errorf("got %+v", got)
			}
		})
	}
}
