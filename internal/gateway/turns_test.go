package gateway_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

func TestUnansweredMessagesReachTheModelByCreationTime(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.BusyMode = "queue"
		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.say("second")
		w.post(chat.Message{Text: "first", Created: time.Now().Add(-time.Second)})
		w.pass(time.Minute)
		w.expectSent("re first+second")
	})
}

func TestPoolBoundsTurnsAndLosesNone(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Workers = 2
		w.model.script = slowly(time.Minute, echo)
		w.start()
		for _, person := range []chat.UserID{"a", "b", "c"} {
			w.post(chat.Message{Sender: chat.Person{ID: person}, Text: "hi"})
		}
		w.pass(time.Minute)
		w.expectSent("re hi", "re hi")
		w.pass(time.Minute)
		w.expectSent("re hi")
		if w.model.calls() != 3 || w.metric("gatewayd_turns_active") != 0 {
			t.Errorf("%d model calls: a lease lapsed under a running turn", w.model.calls())
		}
	})
}

func TestOnlyIdempotentToolsRunAgainAfterACrash(t *testing.T) {
	for name, c := range map[string]struct {
		idempotent bool
		want       string
	}{"idempotent": {true, "re go+work#2"}, "not": {false, "Outcome unknown…"}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.addTool("work", tools.Traits{Idempotent: c.idempotent}, time.Minute)
				w.model.script = callsThenEchoes("work")
				w.start()
				w.say("go")
				w.crash()
				w.pass(time.Minute)
				w.expectSent(c.want)
			})
		})
	}
}

func TestTurnThatKeepsCrashingIsSetAside(t *testing.T) {
	poisonous := func(how script) script {
		return func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			if strings.Contains(render(req.Messages), "poison") {
				return how(ctx, req)
			}
			return echo(ctx, req)
		}
	}
	check := func(t *testing.T, w *world) {
		w.expectSent("cut off three times…")
		w.say("next")
		w.expectSent("re next")
		if w.model.calls() != 4 {
			t.Errorf("%d model calls", w.model.calls())
		}
	}
	t.Run("process", func(t *testing.T) {
		inWorld(t, func(t *testing.T, w *world) {
			w.model.script = poisonous(slowly(time.Hour, echo))
			w.start()
			w.say("poison")
			for range 3 {
				w.crash()
			}
			check(t, w)
		})
	})
	t.Run("panic", func(t *testing.T) {
		inWorld(t, func(t *testing.T, w *world) {
			w.model.script = poisonous(func(context.Context, llm.Request) (transcript.Assistant, error) { panic("boom") })
			w.start()
			w.say("poison")
			check(t, w)
		})
	})
}

func TestShutdownFinishesWhatItCanAndIsNoCrash(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(4*time.Second, echo)
		w.start()
		w.say("quick")
		w.stop()
		w.expectSent("re quick")

		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.say("slow")
		for range 5 {
			w.stop()
			w.start()
		}
		w.pass(time.Minute)
		w.expectSent("re slow")
	})
}

func TestFailureKeepsWhatWasWritten(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = func(context.Context, llm.Request) (transcript.Assistant, error) {
			return transcript.Assistant{Text: "Half", Incomplete: true}, &llm.Error{Kind: llm.Timeout, Detail: "secret detail"}
		}
		w.start()
		w.say("你好")
		w.expectSent("Half\n\n（以上回答不完整。）\n\n无法回答：模型响应超时。请再试一次。")
	})
}

func TestCallsThatCannotRunAreAnswered(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		work := w.addTool("work", tools.Traits{}, 0)
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			answer, err := callsThenEchoes("work")(ctx, req)
			answer.Incomplete = len(answer.Calls) > 0
			return answer, err
		}
		w.start()
		w.say("cut")
		w.expectSent("smaller pieces…")
		w.model.script = callsThenEchoes("imagined")
		w.say("unknown")
		w.expectSent(`no tool named "imagined"…`)
		if work.started() != 0 {
			t.Error("a call that was cut short ran")
		}
	})
}

func TestLimitsEndWithOneClosing(t *testing.T) {
	endless := func(closing transcript.Assistant, err error) script {
		return func(_ context.Context, req llm.Request) (transcript.Assistant, error) {
			if req.NoCalls {
				return closing, err
			}
			return calling("work"), nil
		}
	}
	for name, c := range map[string]struct {
		script        script
		takes         time.Duration
		want, outcome string
	}{
		"steps":           {endless(transcript.Assistant{Text: "So far."}, nil), 0, "So far.", "out_of_steps"},
		"time":            {endless(transcript.Assistant{Text: "So far."}, nil), 25 * time.Second, "So far.", "out_of_time"},
		"closing fails":   {endless(transcript.Assistant{Text: "So"}, &llm.Error{Kind: llm.Overloaded}), 0, "all the steps…", "out_of_steps"},
		"closing is mute": {endless(calling("work"), nil), 0, "all the steps…", "out_of_steps"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.agent.MaxIterations = 3
				w.agent.TurnTimeout = time.Minute
				w.model.script = c.script
				w.addTool("work", tools.Traits{}, c.takes)
				w.start()
				w.say("go")
				w.pass(time.Minute)
				w.expectSent(c.want)
				if w.model.calls() != 4 || w.metric("gatewayd_turns_total", c.outcome) != 1 {
					t.Errorf("%d model calls, or the outcome was not %s", w.model.calls(), c.outcome)
				}
			})
		})
	}
}

// A panickingPlatform panics when it splits a reply that contains the trigger.
type panickingPlatform struct {
	*platform
	trigger string
}

func (p panickingPlatform) Split(r chat.Reply) []chat.Part {
	if strings.Contains(r.Text, p.trigger) {
		panic("a bug")
	}
	return p.platform.Split(r)
}

func TestACommandThatKeepsPanickingIsSetAside(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.adapter = panickingPlatform{w.platform, "Started afresh"}
		w.start()
		w.say("/new")
		w.say("two")
		w.expectSent("set it aside…", "re two")
	})
}

func TestATurnThatAWorkingStoreKeepsRefusingIsSetAside(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = func(context.Context, llm.Request) (transcript.Assistant, error) {
			return transcript.Assistant{Text: "ok", Reasoning: transcript.Reasoning{Opaque: []byte("{ cannot be stored")}}, nil
		}
		w.start()
		w.say("one")
		w.pass(time.Minute)
		w.expectSent("set it aside…")
		if w.model.calls() != 3 {
			t.Errorf("the model was called %d times", w.model.calls())
		}
		w.model.follow(echo)
		w.say("two")
		w.expectSent("re two")
	})
}
