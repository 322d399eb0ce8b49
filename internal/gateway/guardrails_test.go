package gateway_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// looping calls a tool for as long as it may.
func looping(name string) script {
	return func(_ context.Context, req llm.Request) (transcript.Assistant, error) {
		if req.NoCalls {
			return transcript.Assistant{Text: "Closing."}, nil
		}
		return calling(name), nil
	}
}

func TestLoopIsWarnedAndHaltedAcrossARestart(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		look := w.addTool("look", tools.Traits{ReadOnly: true}, 0)
		look.says = func(int) string { return strings.Repeat("the same large result\n", 100) }
		w.model.script = slowly(time.Minute, looping("look"))
		w.start()
		w.say("go")
		w.pass(3*time.Minute + time.Second)
		w.crash()
		w.pass(time.Hour)
		w.expectSent("Closing.")

		prompt := w.model.prompt()
		if look.started() != 5 || strings.Count(prompt, "byte for byte") != 4 || strings.Count(prompt, "the same large result") != 100 {
			t.Errorf("%d runs; the last prompt:\n%s", look.started(), prompt)
		}
		if w.metric("gatewayd_turns_total", "halted") != 1 || w.metric("gatewayd_guardrail_verdicts_total", "halt", "same_result") != 1 {
			t.Error("the halt is not in the metrics")
		}
		w.model.script = echo
		w.say("next")
		w.expectSent("re next")
	})
}

func TestOneWriteNeverRunsAFourthTime(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		book := w.addTool("book", tools.Traits{}, 0)
		book.says = func(n int) string { return fmt.Sprint("Created meeting ", n) }
		w.model.script = slowly(time.Minute, looping("book"))
		w.start()
		w.say("go")
		w.pass(2*time.Minute + time.Second)
		w.crash()
		w.pass(time.Hour)
		w.expectSent("Closing.")
		if book.started() != 3 || w.metric("gatewayd_guardrail_verdicts_total", "block", "same_write") != 3 {
			t.Errorf("%d runs; the last prompt:\n%s", book.started(), w.model.prompt())
		}
	})
}

func TestLookingUpWhatThePersonListedIsNoDeadEnd(t *testing.T) {
	names := strings.Fields("ann bob cat dan eve fay gus hal ida jon kim lee max ned oda")
	for list, wantRuns := range map[string]int{strings.Join(names, ", "): len(names), "someone": 10} {
		t.Run(list, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				find := w.addTool("find", tools.Traits{ReadOnly: true}, 0)
				find.says = func(int) string { return "No user found." }
				w.model.script = func(_ context.Context, req llm.Request) (transcript.Assistant, error) {
					if req.NoCalls || find.started() == len(names) {
						return transcript.Assistant{Text: "Done."}, nil
					}
					answer := calling("find")
					answer.Calls[0].Arguments = fmt.Sprintf(`{"name":%q}`, names[find.started()])
					return answer, nil
				}
				w.start()
				w.say("Find " + list)
				w.expectSent("Done.")
				if find.started() != wantRuns {
					t.Errorf("%s: %d runs, want %d", list, find.started(), wantRuns)
				}
			})
		})
	}
}

func TestWithoutHardStopOnlyBudgetsEndALoop(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Guardrails.HardStop = "never"
		w.model.script = looping("look")
		w.addTool("look", tools.Traits{}, 0).says = func(int) string { return "same" }
		w.start()
		w.say("go")
		w.expectSent("Closing.")
		if w.metric("gatewayd_turns_total", "out_of_steps") != 1 || w.metric("gatewayd_guardrail_verdicts_total", "warn") == 0 {
			t.Error("want warnings, and an end by max_iterations")
		}
	})
}

func TestReadOnlyCallsOfABatchRunTogether(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addTool("read", tools.Traits{ReadOnly: true}, time.Minute).says = func(int) string { return "r" }
		write := w.addTool("write", tools.Traits{Idempotent: true}, time.Minute)
		w.model.script = callsThenEchoes("read", "read", "write", "write", "read")
		w.start()
		w.say("go")
		w.pass(time.Minute)
		if write.started() != 1 {
			t.Errorf("%d writes had started once the first reads were done", write.started())
		}
		w.pass(3 * time.Minute)
		w.expectSent("re go+r+r+write#1+write#2+r")
	})
}

func TestTurnBudgetHoldsAcrossARestart(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Budget.TurnTokens = 4000
		w.model.script = slowly(time.Minute, looping("work"))
		work := w.addTool("work", tools.Traits{}, 0)
		w.agent.Guardrails.Repeatable = []string{"work"}
		w.start()
		w.say(strings.Repeat("word", 1000))
		w.pass(2*time.Minute + time.Second)
		w.crash()
		w.pass(time.Hour)
		w.expectSent("Closing.\n\nThis request has used its budget of 4000 tokens. The next request starts with a new one.")
		if work.started() != 4 {
			t.Errorf("%d calls of about 1,200 tokens each", work.started())
		}
	})
}

func TestDailyBudgetsHoldUntilMidnight(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Budget.UserDailyTokens = 1000
		w.agent.Budget.DailyTokens = 3000
		w.start()
		costly := func(person chat.UserID) {
			w.post(chat.Message{Sender: chat.Person{ID: person}, Text: strings.Repeat("word", 1000)})
		}
		costly("alice")
		w.expectSent("re word…")
		w.crash()
		costly("alice")
		w.expectSent("You have used your daily budget of 1000 tokens. It resets at 2000-01-0…")
		costly("bob")
		costly("carol")
		w.expectSent("re word…", "daily budget of 3000 tokens for everyone…")
		w.say("/usage")
		w.expectSent("Left of your daily budget: 0 of 1000…")
		if w.model.calls() != 2 {
			t.Errorf("%d model calls", w.model.calls())
		}

		w.passStopped(24 * time.Hour)
		w.say("again")
		w.expectSent("again…")
	})
}

func TestRequestRefusedForBudgetIsNotTakenUpLater(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Budget.UserDailyTokens = 1
		w.start()
		w.say("one")
		w.say("restart production now")
		w.passStopped(25 * time.Hour)
		w.platform.unread()
		w.say("good morning")
		w.expectSent("re good morning")
	})
}
