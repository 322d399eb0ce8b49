package gateway_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
)

// askInTopics has alice ask a question of about 500 tokens in each of n topics at once.
func (w *world) askInTopics(n int) {
	for i := range n {
		w.post(chat.Message{Chat: "group", Thread: chat.ThreadID(fmt.Sprint(i)), Mentioned: true, Text: strings.Repeat("word ", 400)})
	}
}

func (w *world) budgetUse() store.BudgetUse {
	use, err := w.store.Read(w.t.Context()).UseByAgent(store.Payer{Agent: "default"}, store.Today)
	w.must(err)
	return use
}

func TestDailyBudgetsHoldAcrossTopics(t *testing.T) {
	const limit, topics = 2000, 12
	for name, budget := range map[string]agent.Budget{"person": {UserDailyTokens: limit}, "agent": {DailyTokens: limit}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.agent.Budget = budget
				w.model.follow(slowly(3*store.ReservationTerm, acknowledge))
				w.start()
				w.askInTopics(topics)
				w.pass(2 * store.ReservationTerm)
				w.expectSent() // nobody is refused while the budget is only reserved
				w.pass(10 * store.ReservationTerm)

				use := w.budgetUse()
				calls := w.model.calls()
				if use.Spent.Tokens < limit || use.Spent.Tokens >= limit+use.Spent.Tokens/calls || use.Reserved.Tokens != 0 {
					t.Errorf("%+v after %d calls, want the budget passed by less than one", use, calls)
				}
				if refusals := w.countSent("daily budget of 2000")[0]; refusals != topics-calls {
					t.Errorf("%d refusals, want %d", refusals, topics-calls)
				}
			})
		})
	}
}

func TestClosingAnswersDoNotMultiplyABudget(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const limit = 4000
		w.agent.Budget.UserDailyTokens = limit
		w.addTool("look", tools.Traits{ReadOnly: true}, time.Minute).says = func(int) string { return strings.Repeat("found ", 2000) }
		w.model.follow(slowly(time.Second, callsThenEchoes("look")))
		w.start()
		w.askInTopics(8)
		w.pass(30 * time.Second)
		w.model.follow(slowly(time.Second, acknowledge))
		before := w.model.calls()
		w.pass(5 * time.Minute)
		if later := w.model.calls() - before; later < 1 || later > 2 {
			t.Errorf("%d calls after the tools, want one or two", later)
		}
	})
}

func TestCrashLeaksNoReservation(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Budget.UserDailyTokens = 100
		w.model.follow(slowly(time.Second, echo))
		w.start()
		w.say("hello")
		if use := w.budgetUse(); use.Reserved.Tokens < 100 {
			t.Fatalf("%+v, want the whole budget reserved", use)
		}
		w.crash()
		w.pass(store.LeaseTerm / 2)
		w.expectSent("re hello")
		if use := w.budgetUse(); use.Reserved.Tokens != 0 {
			t.Errorf("%+v, want nothing reserved", use)
		}
	})
}

func TestStopEndsTheWaitForABudget(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Budget.UserDailyTokens = 100
		w.model.follow(slowly(time.Minute, acknowledge))
		w.start()
		w.sayInGroup("alice", "one")
		w.say("two")
		w.say("/stop")
		w.pass(2 * time.Minute)
		w.expectSent("Stopped…", "ok")
		if calls := w.model.calls(); calls != 1 {
			t.Errorf("%d model calls, want 1", calls)
		}
	})
}
