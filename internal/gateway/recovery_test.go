package gateway_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// refusing refuses any request that holds text.
func refusing(text string, kind llm.ErrorKind, otherwise script) script {
	return func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
		if strings.Contains(render(req.Messages), text) {
			return transcript.Assistant{}, &llm.Error{Kind: kind}
		}
		return otherwise(ctx, req)
	}
}

func TestRefusedTurnIsSetAside(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addTool("work", tools.Traits{}, 0).says = func(int) string { return "poison" }
		w.model.script = refusing("poison", llm.Moderation, echo)
		w.start()
		w.say("a")
		w.say("poison")
		w.model.script = refusing("poison", llm.BadRequest, callsThenEchoes("work"))
		w.say("b")
		w.expectSent("re a", "content rules refused this request. Please put it another way. I have set it aside…", "I have set it aside…")
		w.model.script = refusing("poison", llm.BadRequest, echo)
		w.expectHistory("a")
	})
}

func TestOnlyTheRefusedEarlierTurnsAreSetAside(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		for _, text := range []string{"a", "poison 1", "b", "c", "poison 2", "d"} {
			w.say(text)
		}
		w.platform.unread()
		w.model.script = refusing("poison", llm.BadRequest, echo)
		w.say("e")
		w.expectSent("re e\n\n(The model service refused an earlier part…")
		w.expectHistory("a", "b", "c", "d", "e")
	})
}

func TestRefusedSummaryGivesWayToWhatItCovered(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.window = 8000
		w.addModel("small", func(_ context.Context, req llm.Request) (a transcript.Assistant, _ error) {
			a.Text = summaryHeadings + "summary"
			for _, word := range []string{"FACT", "POISON"} {
				if strings.Contains(render(req.Messages), word) {
					a.Text += " " + word
				}
			}
			return a, nil
		})
		w.agent.Compression.Model = "small"
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			if strings.Contains(render(req.Messages), "summary FACT POISON") {
				return transcript.Assistant{}, &llm.Error{Kind: llm.Moderation}
			}
			return saying("ok")(ctx, req)
		}
		w.start()
		w.say("FACT " + strings.Repeat("word ", 700))
		w.say("POISON")
		w.say("/compress")
		w.say("hi")
		if !strings.Contains(w.model.prompt(), "FACT") {
			t.Errorf("the accepted history is gone: %q", w.model.prompt())
		}
	})
}

func TestOneStrayRefusalSetsNothingAside(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addTool("deploy", tools.Traits{}, 0)
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			switch w.model.calls() {
			case 1:
				return calling("deploy"), nil
			case 2:
				return transcript.Assistant{}, &llm.Error{Kind: llm.BadRequest}
			}
			return saying("ok")(ctx, req)
		}
		w.start()
		w.say("deploy")
		w.pass(time.Second)
		w.expectSent("ok")
	})
}

func TestModelThatRefusesEverythingCostsNoHistory(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.say("a")
		w.model.script = failingWith(llm.BadRequest)
		w.say("b")
		w.expectSent("re a", "tell the operator if it lasts.…")
		w.model.script = echo
		w.expectHistory("a", "b")
	})
}
