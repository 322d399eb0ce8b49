package gateway_test

import (
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/tools"
)

func TestOnlyTheFirstOfTooManyCallsAreKept(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		look := w.addTool("look", tools.Traits{ReadOnly: true}, 0)
		w.model.follow(callsThenEchoes(slices.Repeat([]string{"look"}, 5000)...))
		w.start()
		w.say("hello")
		w.expectSent("Not run: ask for at most 64 calls at once…")
		if refusals := strings.Count(w.model.prompt(), "Not run"); refusals != 65 || look.started() != 0 {
			t.Errorf("%d refusals in the prompt and %d runs, want 65 and none", refusals, look.started())
		}
	})
}
