package gateway_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

var fact = regexp.MustCompile(`FACT\d+`)

func facts(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(fact.FindAllString(text, -1))))
}

// summariseFacts is a summariser that keeps every fact.
func summariseFacts(_ context.Context, req llm.Request) (transcript.Assistant, error) {
	return transcript.Assistant{Text: summaryHeadings + "DIGEST " + strings.Join(facts(render(req.Messages)), " ")}, nil
}

func saying(text string) script {
	return func(context.Context, llm.Request) (transcript.Assistant, error) {
		return transcript.Assistant{Text: text}, nil
	}
}

func failingWith(kind llm.ErrorKind) script {
	return func(context.Context, llm.Request) (transcript.Assistant, error) {
		return transcript.Assistant{}, &llm.Error{Kind: kind}
	}
}

// summaryHeadings are the fewest that make a text pass for a summary.
const summaryHeadings = "## Goal\n## Finished\n## Open\n"

// orSummarising gives requests for a summary to a script of their own.
func orSummarising(talk, summarise script) script {
	return func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
		if strings.Contains(req.System, "running summary") {
			return summarise(ctx, req)
		}
		return talk(ctx, req)
	}
}

// shrinkWindow gives the model a window of about eight long messages, and a summariser.
func (w *world) shrinkWindow() (summariser *model) {
	w.model.window = 4000
	w.model.script = orSummarising(saying("ok"), summariseFacts)
	w.agent.Compression.Model = "summariser"
	return w.addModel("summariser", summariseFacts)
}

func longMessage(n int) string {
	return fmt.Sprintf("FACT%03d %s", n, strings.Repeat("仓库收到零件 stock\n", 70))
}

// sendLongMessagesUntil sends long messages until done, and returns how many.
func (w *world) sendLongMessagesUntil(done func() bool) (sent int) {
	w.t.Helper()
	for ; !done(); sent++ {
		if sent == 30 {
			w.t.Fatal("it never happened")
		}
		w.platform.unread()
		w.say(longMessage(sent))
	}
	return sent
}

func (w *world) expectFacts(count int) {
	w.t.Helper()
	if known := facts(w.model.prompt()); len(known) != count {
		w.t.Fatalf("the model knows %v, want %d facts", known, count)
	}
}

func TestLongConversationForgetsNothing(t *testing.T) {
	for name, change := range map[string]func(w *world, summariser *model){
		"as configured":       func(*world, *model) {},
		"small summariser":    func(_ *world, s *model) { s.window = 1100 },
		"summariser is wrong": func(_ *world, s *model) { s.limit = 900 },
		"summariser fails":    func(_ *world, s *model) { s.script = failingWith(llm.Overloaded) },
		"window is wrong":     func(w *world, _ *model) { w.model.window, w.model.limit = 100_000, 4000 },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				change(w, w.shrinkWindow())
				w.start()
				for n := range 30 {
					w.say(longMessage(n))
					w.expectSent("ok")
					w.expectFacts(n + 1)
				}
				if w.model.overflows > 0 && w.model.limit == 0 {
					t.Errorf("%d calls overflowed", w.model.overflows)
				}
			})
		})
	}
}

func TestSummaryOutlastsAMessageButNotAStop(t *testing.T) {
	for name, c := range map[string]struct {
		then      func(w *world)
		want      []string
		summaries int
	}{
		"message": {func(w *world) { w.say("FACT999") }, []string{"ok"}, 1},
		"stop":    {func(w *world) { w.say("/stop") }, []string{"FACT…"}, 0},
		"crash":   {(*world).crash, []string{"ok"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				summariser := w.shrinkWindow()
				summariser.script = slowly(time.Minute, summariseFacts)
				w.start()
				sent := w.sendLongMessagesUntil(func() bool { return summariser.calls() > 0 })
				c.then(w)
				w.pass(time.Minute)
				w.expectSent(c.want...)
				if got := w.metric("gatewayd_compressions_total", "summarised"); got != float64(c.summaries) {
					t.Errorf("%v summaries", got)
				}
				if name == "message" {
					w.expectFacts(sent + 1)
					if summariser.calls() != 1 {
						t.Error("the summary was asked for again")
					}
				}
			})
		})
	}
}

func TestHungSummariserTimesOut(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		summariser := w.shrinkWindow()
		summariser.script = slowly(time.Hour, summariseFacts)
		w.start()
		sent := w.sendLongMessagesUntil(func() bool { return summariser.calls() > 0 })
		w.pass(2 * time.Minute)
		w.expectSent("ok")
		w.expectFacts(sent)
	})
}

func TestWithoutASummaryHistoryStaysWhole(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		summariser := w.shrinkWindow()
		summariser.script = failingWith(llm.Overloaded)
		w.model.script = orSummarising(saying("ok"), saying(" "))
		w.start()
		const sent = 20
		for n := range sent {
			w.platform.unread()
			w.say(longMessage(n))
			if w.metric("gatewayd_compressions_total", "shortened") == 0 {
				w.expectFacts(n + 1)
			}
		}
		w.expectSent("ok\n\n（对话太长…")
		if summariser.calls() > 4 || w.model.overflows > 0 {
			t.Errorf("%d tries at a summary, %d overflows", summariser.calls(), w.model.overflows)
		}

		summariser.script = summariseFacts
		w.pass(15 * time.Minute)
		w.say("and now")
		w.expectSent("ok")
		w.expectFacts(sent)
	})
}

func TestTurnCompressedMidwayKeepsItsRequest(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		summariser := w.shrinkWindow()
		work := w.addTool("work", tools.Traits{}, 0)
		work.says = func(n int) string { return fmt.Sprintf("FACT%03d %s", n, strings.Repeat(string(rune('一'+n)), 250)) }
		w.agent.MaxIterations = 100
		w.model.script = func(_ context.Context, req llm.Request) (transcript.Assistant, error) {
			if !strings.Contains(render(req.Messages), "\nuser: THE TASK\n") && len(req.Messages) > 1 && req.Messages[0].Text != "THE TASK" {
				t.Errorf("the request is gone:\n%s", render(req.Messages))
			}
			if work.started() < 40 {
				return calling("work"), nil
			}
			return transcript.Assistant{Text: "done"}, nil
		}
		w.agent.Guardrails.Repeatable = []string{"work"}
		w.start()
		w.say("THE TASK")
		w.expectSent("done")
		w.expectFacts(40)
		if summariser.calls() == 0 || !strings.Contains(w.model.prompt(), "still in progress") {
			t.Errorf("the last prompt:\n%s", w.model.prompt())
		}
	})
}

func TestOldToolOutputShrinksWithoutAModel(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		summariser := w.shrinkWindow()
		w.addTool("work", tools.Traits{}, 0).says = longMessage
		w.model.script = func(_ context.Context, req llm.Request) (transcript.Assistant, error) {
			if len(req.Messages) < 18 {
				return calling("work"), nil
			}
			return transcript.Assistant{Text: "done"}, nil
		}
		w.agent.Guardrails.Repeatable = []string{"work"}
		w.start()
		w.say("go")
		w.expectSent("done")
		if summariser.calls() != 0 || !strings.Contains(w.model.prompt(), "of this old output left out") {
			t.Errorf("%d summaries; the last prompt:\n%s", summariser.calls(), w.model.prompt())
		}
	})
}

func TestTurnThatNeedsTooManySummariesStops(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		summariser := w.shrinkWindow()
		w.addTool("work", tools.Traits{}, 0).says = func(n int) string { return strings.Repeat(string(rune('一'+n)), 250) }
		w.agent.MaxIterations = 1000
		w.agent.Compression.MaxPerTurn = 2
		w.model.script = looping("work")
		w.agent.Guardrails.Repeatable = []string{"work"}
		w.start()
		w.say("go")
		w.expectSent("summarising does not help…")
		if summariser.calls() != 2 {
			t.Errorf("%d summaries", summariser.calls())
		}
		w.model.script = saying("ok")
		w.say("next")
		w.expectSent("ok")
	})
}

func TestOversizedMessageIsSavedAndShownInPart(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.shrinkWindow()
		w.agent.Workspace = t.TempDir()
		w.start()
		text := "FACT001" + strings.Repeat("很长", 20_000) + "FACT002"
		w.say(text)
		w.expectSent("ok")
		w.expectFacts(2)
		saved, err := os.ReadFile(filepath.Join(w.agent.Workspace, regexp.MustCompile(`long/\w+\.txt`).FindString(w.model.prompt())))
		if string(saved) != text || w.model.overflows > 0 {
			t.Errorf("saved %d bytes (%v); %d overflows", len(saved), err, w.model.overflows)
		}
	})
}

func TestCompressOnRequestAndUndoPastIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		summariser := w.shrinkWindow()
		w.start()
		w.say("/compress")
		w.expectSent("too little…")
		w.say(longMessage(1))
		w.say(longMessage(2))
		w.say("/compress the numbers")
		w.say("next")
		w.expectSent("ok", "ok", "Compressed…", "ok")
		prompt := w.model.prompt()
		if !strings.HasSuffix(prompt, "DIGEST FACT001 FACT002\nuser: next") || !strings.HasSuffix(summariser.prompt(), "the numbers") {
			t.Errorf("the prompt:\n%s", prompt)
		}
		w.say("/undo 2")
		w.say("again")
		w.expectFacts(1)
	})
}

func TestSummaryCannotUseUpEveryTurnsTime(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.window = 8000
		w.model.script = saying("ok")
		w.addModel("small", slowly(time.Hour, saying("ok")))
		w.agent.Compression.Model = "small"
		w.agent.TurnTimeout = 2 * time.Minute
		w.start()
		for range 7 {
			w.say(strings.Repeat("word ", 700))
			w.pass(5 * time.Minute)
		}
		w.platform.unread()
		for range 5 {
			w.say("hi")
			w.pass(5 * time.Minute)
		}
		if got := w.platform.unread(); !strings.Contains(strings.Join(got, "|")+"|", "ok|") {
			t.Errorf("never answered again: %.60q", got)
		}
	})
}

func TestSummaryCannotUseUpEveryTurnsBudget(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.window = 32000
		w.model.script = saying("ok")
		w.addModel("small", saying("ok")).window = 4000
		w.agent.Compression.Model = "small"
		w.agent.Budget.TurnTokens = 12000
		w.start()
		for range 28 {
			w.say(strings.Repeat("word ", 700))
		}
		w.platform.unread()
		for range 5 {
			w.say("hi")
		}
		if got := w.platform.unread(); !strings.Contains(strings.Join(got, "|")+"|", "ok|") {
			t.Errorf("never answered again: %.60q", got)
		}
	})
}

func TestParallelResultsShareTheWindow(t *testing.T) {
	for _, n := range []int{8, 24} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.model.window = 32000
				read := w.addTool("read", tools.Traits{ReadOnly: true}, 0)
				read.says = func(n int) string { return strings.Repeat(fmt.Sprintf("file%03d ", n), 2500) }
				w.model.script = func(ctx context.Context, req llm.Request) (a transcript.Assistant, _ error) {
					if req.Messages[len(req.Messages)-1].Role == transcript.RoleTool {
						return saying("ok")(ctx, req)
					}
					for i := range n {
						a.Calls = append(a.Calls, transcript.Call{ID: fmt.Sprint("c", i), Name: "read", Arguments: fmt.Sprintf(`{"n":%d}`, i)})
					}
					return a, nil
				}
				w.start()
				w.say("read them all")
				w.pass(time.Second)
				if got := w.platform.unread(); w.model.overflows > 0 || len(got) != 1 || got[0] != "ok" {
					t.Errorf("%d overflows, %q", w.model.overflows, got)
				}
			})
		})
	}
}

func TestLongReasoningCostsNoHistory(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.window = 32000
		w.addTool("read", tools.Traits{ReadOnly: true}, 0)
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			if req.Messages[len(req.Messages)-1].Role == transcript.RoleTool {
				return saying("ok")(ctx, req)
			}
			a := calling("read")
			a.Reasoning.Text = strings.Repeat("hmm ", 26000)
			return a, nil
		}
		w.start()
		w.say("think")
		w.pass(time.Second)
		w.expectSent("ok")
	})
}
