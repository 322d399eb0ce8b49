package gateway_test

import (
	"testing"
	"time"

	"gatewayd/internal/tools"
)

func TestTheNextTurnDoesNotReadItsHistoryAgain(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.say("a zebra")
		w.execSQLUnnoticed(`UPDATE entries SET body = replace(body, 'zebra', 'horse')`)
		w.say("b")
		w.say("c")
		w.expectInPrompt(map[string]int{"user: a zebra": 1, "user: b": 1, "horse": 0})

		w.gateway.ReleaseMemory()
		w.say("d")
		w.expectInPrompt(map[string]int{"user: a horse": 1, "user: c": 1, "zebra": 0})
	})
}

func TestACachedHistoryKeepsNothingThatWasRemoved(t *testing.T) {
	for name, remove := range map[string]func(*world){
		"retention": func(w *world) {
			_, err := w.store.ExpireTurns(w.t.Context(), w.conversationIn("group"), time.Now().Add(-time.Second))
			w.must(err)
		},
		"erasure": func(w *world) { w.erase("alice") },
		"/new":    func(w *world) { w.sayInGroup("bob", "/new") },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(_ *testing.T, w *world) {
				w.start()
				w.sayInGroup("alice", "a zebra")
				w.pass(time.Minute)
				w.sayInGroup("bob", "b")
				remove(w)
				w.sayInGroup("bob", "c")
				w.expectInPrompt(map[string]int{"zebra": 0, "[bob] c": 1})
			})
		})
	}
}

func TestAPrivateTurnWhoseEndIsDamagedStaysPrivate(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.addPersonalTool(tools.Result{})
		w.startWithTools()
		w.sayInGroup("alice", readSalary)
		w.execSQL(`UPDATE entries SET body = 'x' WHERE body LIKE '{"end"%'`)
		w.sayInGroup("bob", "what did she get?")
		w.expectInPrompt(map[string]int{"salary-of-alice": 0, "Left out": 1})
	})
}
