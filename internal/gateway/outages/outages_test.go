package outages

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/test/bottest"
)

func TestPlan(t *testing.T) {
	const limit = 10 * time.Minute
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		now := time.Now()
		waitingFor := func(d time.Duration) *store.ModelWait { return &store.ModelWait{Since: now.Add(-d)} }
		type result struct {
			ok, first       bool
			probeIn, endsIn time.Duration
		}
		for name, test := range map[string]struct {
			earlier    *store.ModelWait
			retryAfter time.Duration
			want       result
		}{
			"a new turn puts no probe off":       {nil, 0, result{true, true, 0, limit}},
			"a failed probe keeps its deadline":  {waitingFor(time.Minute), 0, result{true, false, probeInterval, limit - time.Minute}},
			"a second outage has a new deadline": {&store.ModelWait{}, 0, result{true, false, 0, limit}},
			"the server's pause is kept":         {waitingFor(0), 30 * time.Second, result{true, false, 30 * time.Second, limit}},
			"but only up to a limit":             {nil, 5 * time.Minute, result{true, true, maxProbePause, limit}},
			"a pause past the deadline fails":    {nil, limit, result{false, true, maxProbePause, limit}},
			"so does a wait at its deadline":     {waitingFor(limit), 0, result{false, false, probeInterval, 0}},
		} {
			c := f.BeginTurn(chat.Message{Chat: chat.ChatID(name)})
			if test.earlier != nil {
				test.earlier.Conversation = c.ID
				f.Write(func(tx *store.Tx) error { return tx.SaveModelWait(*test.earlier) })
			}
			w, ok, err := Plan(f.Read(), c, llm.Outage{Model: "main", RetryAfter: test.retryAfter}, limit)
			f.Must(err)
			if got := (result{ok, w.First, w.ProbeAt.Sub(now), w.Deadline.Sub(now)}); got != test.want {
				t.Errorf("%s: got %+v, want %+v", name, got, test.want)
			}
		}
	})
}

// addWaiters stores conversations that wait for a model and are not due.
func addWaiters(f *bottest.Fixture, model string, count int) {
	f.Write(func(tx *store.Tx) error {
		for n := range count {
			c, err := tx.OpenConversation(chat.ConversationKey{Bot: f.Name, Chat: chat.ChatID(model), Thread: chat.ThreadID(fmt.Sprint(n))}, "")
			if err != nil {
				return err
			}
			if err := tx.SaveModelWait(store.ModelWait{Conversation: c.ID, Bot: f.Name, Model: model, Since: tx.Now(), ProbeAt: tx.Now()}); err != nil {
				return err
			}
		}
		return nil
	})
}

// claimWoken returns the conversations that are due, and releases them to wait on.
func claimWoken(t *testing.T, f *bottest.Fixture) []store.Conversation {
	synctest.Wait()
	woken, err := f.Store.Conversations().Claim(t.Context(), 1000)
	f.Must(err)
	f.Write(func(tx *store.Tx) error {
		for _, c := range woken {
			if err := tx.Release(c.ID, time.Time{}); err != nil {
				return err
			}
		}
		return nil
	})
	return woken
}

func TestTwoProbersWakeOneTurnAtATimeInRotation(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		addWaiters(f, "main", 3)
		for range 2 {
			defer StartProber(t.Context(), f.Store, f.Log).Stop()
		}
		probed := map[int64]bool{}
		for range 3 {
			time.Sleep(probeTimeout)
			woken := claimWoken(t, f)
			if len(woken) != 1 || probed[woken[0].ID] {
				t.Fatalf("after %v it woke %+v", probed, woken)
			}
			probed[woken[0].ID] = true
		}
	})
}

func TestRecoveryWakesAllTurnsOfItsModel(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		addWaiters(f, "main", wakeBatch+1)
		addWaiters(f, "other", 1)
		f.Must(Recovered(t.Context(), f.Store, "main"))
		if woken := len(claimWoken(t, f)); woken != wakeBatch+1 {
			t.Errorf("it woke %d turns, want %d", woken, wakeBatch+1)
		}
		if models, err := f.Read().ModelsToProbe(); err != nil || len(models) != 1 || models[0] != "other" {
			t.Errorf("%q are still to be probed (%v)", models, err)
		}
	})
}
