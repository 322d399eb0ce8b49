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

const waitNotice = "not responding. I will answer as soon as it is back…"

// down is the script of a model in an outage.
func down(retryAfter time.Duration) script {
	return func(context.Context, llm.Request) (transcript.Assistant, error) {
		return transcript.Assistant{}, &llm.Error{Kind: llm.Overloaded, Outage: &llm.Outage{Model: "main", RetryAfter: retryAfter}}
	}
}

func (w *world) startInOutage() {
	w.agent.WaitForModel = 10 * time.Minute
	w.model.follow(down(0))
	w.start()
}

// crowdSays has n people write to the bot, each in a direct chat.
func (w *world) crowdSays(n int, text string) {
	for i := range n {
		w.post(chat.Message{Sender: chat.Person{ID: chat.UserID(fmt.Sprint("person", i))}, Text: text})
	}
}

// countSent returns how many of the messages sent since the last check contain each text.
func (w *world) countSent(texts ...string) []int {
	counts := make([]int, len(texts))
	for _, sent := range w.platform.unread() {
		for i, text := range texts {
			if strings.Contains(sent, text) {
				counts[i]++
			}
		}
	}
	return counts
}

func TestCrowdWaitsOutAnOutageBehindOneProbe(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const people = 20 // more than the workers
		w.startInOutage()
		w.crowdSays(people, "hello")
		w.pass(30 * time.Second)
		w.crash()
		w.pass(30 * time.Second)
		if probes := w.model.calls() - people; probes < 10 || probes > 21 {
			t.Errorf("%d probes in a minute, want about one in three seconds", probes)
		}
		if active, waiting := w.metric("gatewayd_turns_active"), w.metric("gatewayd_turns_waiting_for_model"); active != 0 || waiting != people {
			t.Errorf("%v turns are active and %v wait", active, waiting)
		}

		w.model.follow(echo)
		w.pass(5 * time.Second)
		if got := w.countSent("not responding", "re hello", ""); got[0] != people || got[1] != people || got[2] != 2*people {
			t.Errorf("notices, answers and all messages: %v", got)
		}
		if waiting := w.metric("gatewayd_turns_waiting_for_model"); waiting != 0 {
			t.Errorf("%v turns still wait", waiting)
		}
	})
}

func TestWaitForModelEndsAtItsDeadline(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.startInOutage()
		w.say("hello")
		w.pass(10*time.Minute - time.Second)
		w.expectSent(waitNotice)
		w.pass(2 * time.Second)
		w.expectSent("overloaded or failing…")
	})
}

func TestSummaryIsWrittenWhenTheModelIsBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const before = 5
		working := orSummarising(saying("ok"), summariseFacts)
		w.model.window = 4000
		w.model.script = working
		w.agent.WaitForModel = 10 * time.Minute
		w.start()
		for n := range before {
			w.say(longMessage(n))
		}
		w.platform.unread()
		w.model.follow(down(0))
		w.say(longMessage(before) + longMessage(before+1) + longMessage(before+2))
		w.pass(time.Minute)
		w.platform.unread()
		w.model.follow(working)
		w.pass(5 * time.Second)
		w.expectSent("ok")
		w.expectFacts(before + 3)
		if failures := w.metric("gatewayd_compressions_total", "failed"); failures != 1 {
			t.Errorf("the outage counts as %v failed summaries", failures)
		}
	})
}

func TestStopEndsTheWaitForModel(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startInOutage()
		w.say("hello")
		w.say("/stop")
		w.model.follow(echo)
		w.pass(11 * time.Minute)
		w.expectSent(waitNotice, "Stopped…")
		if calls := w.model.calls(); calls != 1 {
			t.Errorf("%d model calls, want 1", calls)
		}
	})
}

func TestTurnFailsAtOnceIfWaitingCannotHelp(t *testing.T) {
	for name, c := range map[string]struct {
		limit  time.Duration
		script script
	}{
		"waiting is off":          {0, down(0)},
		"no outage":               {time.Minute, failingWith(llm.NoResponse)},
		"back after the deadline": {time.Minute, down(time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(_ *testing.T, w *world) {
				w.agent.WaitForModel = c.limit
				w.model.follow(c.script)
				w.start()
				w.say("hello")
				w.expectSent("I could not answer…")
			})
		})
	}
}

func TestEachPersonIsToldOfAnOutageOnce(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.addTool("look", tools.Traits{ReadOnly: true}, time.Minute)
		w.startInOutage()
		w.sayInGroup("alice", "one")
		w.sayInGroup("alice", "two")
		w.sayInGroup("bob", "three")
		w.sayInGroup("bob", "four")
		w.expectSent(waitNotice, "I will get to this when the model service…")

		w.model.follow(callsThenEchoes("look"))
		w.pass(9 * time.Second)
		w.model.follow(down(0)) // a second outage in the same turn has a deadline of its own
		w.pass(10*time.Minute + 30*time.Second)
		w.expectSent("an earlier request…") // the tool kept bob waiting too
		w.model.follow(echo)
		w.pass(5 * time.Second)
		w.expectSent("one+[alice] two+look#1…", "three+[bob] four…")
	})
}

func TestRequestThatAlwaysFailsHoldsUpNoOther(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startInOutage()
		w.say("poison")
		w.crowdSays(3, "hello")
		w.model.follow(func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			if req.Messages[0].Text == "poison" {
				return down(0)(ctx, req)
			}
			return echo(ctx, req)
		})
		w.pass(10 * time.Second)
		if answers := w.countSent("re hello")[0]; answers != 3 {
			t.Errorf("%d answers, want 3", answers)
		}
	})
}

func TestProbesHonourRetryAfter(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startInOutage()
		w.model.follow(down(40 * time.Second))
		w.say("hello")
		w.pass(time.Minute)
		if calls := w.model.calls(); calls != 2 {
			t.Errorf("%d model calls in a minute, want 2", calls)
		}
	})
}
