package gateway_test

import (
	"testing"
	"time"

	"gatewayd/internal/store"
	"gatewayd/internal/tools"
)

func TestFinishedWorkOutlastsAFailingStore(t *testing.T) {
	for name, failsAfter := range map[string]time.Duration{"a call": 0, "a result": 1500 * time.Millisecond, "an answer": 2500 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				pay := w.addTool("pay", tools.Traits{}, time.Second)
				w.model.script = slowly(time.Second, callsThenEchoes("pay"))
				w.start()
				w.say("a")
				w.pass(failsAfter)
				w.execSQL(`CREATE TRIGGER failing BEFORE INSERT ON entries BEGIN SELECT raise(FAIL, 'the disk fails'); END`)
				w.pass(6 * time.Second)
				w.execSQL(`DROP TRIGGER failing`)
				w.pass(4 * time.Second)
				w.expectSent("re a+pay#1")
				w.expectRuns(pay, 1)
				spent, err := w.store.Read(t.Context()).SpentByAgent(store.Payer{Agent: "default"})
				if err != nil || w.model.calls() != 2 || spent.Requests != 2 {
					t.Errorf("%d model calls, of which %d are recorded (%v), want 2", w.model.calls(), spent.Requests, err)
				}
			})
		})
	}
}

func TestAnswerOfAFormerLeaseHolderIsCharged(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Second, echo)
		w.start()
		w.say("a")
		w.execSQL(`UPDATE conversations SET epoch = epoch + 1`)
		w.pass(2 * store.LeaseTerm)
		w.expectSent("re a")
		spent, err := w.store.Read(t.Context()).SpentByAgent(store.Payer{Agent: "default"})
		if err != nil || spent.Requests != w.model.calls() {
			t.Errorf("%d model calls, of which %d are recorded (%v)", w.model.calls(), spent.Requests, err)
		}
	})
}
