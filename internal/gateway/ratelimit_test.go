package gateway_test

import (
	"fmt"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
)

func (w *world) startWithBurstOf(n int) {
	w.bot.RateLimit = bots.RateLimit{Burst: n, Every: time.Second}
	w.start()
}

func TestFloodIsRefusedWithOneNoticeAndSparesOthers(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithBurstOf(2)
		for range 2 {
			for n := range 5 {
				w.say(fmt.Sprint(n))
			}
			w.expectSent("re 0", "re 1", "one every 1s…")
			w.sayInGroup("alice", "elsewhere")
			w.sayInGroup("bob", "hello")
			w.expectSent("re [bob] hello")

			w.pass(time.Second)
			w.say("one")
			w.say("too many")
			w.expectSent("re one")
			w.pass(2 * time.Second)
		}
		if refused := w.metric("gatewayd_events_total", "too_fast"); refused != 10 {
			t.Errorf("%v were counted as too fast, want 10", refused)
		}
	})
}

func TestDuplicatesAndLateMessagesAreNoFlood(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithBurstOf(2)
		for n := range 4 {
			m := w.post(chat.Message{Text: fmt.Sprint(n), Created: time.Now().Add(time.Duration(n-10) * time.Second)})
			w.post(m)
			w.post(m)
		}
		w.expectSent("re 0", "re 1", "re 2", "re 3")
	})
}

func TestFloodIsRememberedAmongManyPeople(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithBurstOf(1)
		w.say("/whoami")
		for n := range 260 {
			w.post(chat.Message{Sender: chat.Person{ID: chat.UserID(fmt.Sprint(n))}, Text: "/whoami"})
		}
		w.platform.unread()
		w.say("again")
		w.expectSent("faster than I take…")
	})
}

func TestStopWorksOverTheRateLimitWhileThereIsSomethingToStop(t *testing.T) {
	for _, stop := range []string{"/stop", "stop"} {
		t.Run(stop, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.agent.BusyMode = "queue"
				w.model.script = slowly(time.Minute, echo)
				w.startWithBurstOf(2)
				for _, text := range []string{"running", "waiting", "refused"} {
					w.say(text)
				}
				w.expectSent("faster than I take…")
				w.say(stop)
				w.expectSent("Stopped: “running”.\nWaiting messages of yours that I cancelled: 1.")
				w.say(stop)
				w.pass(time.Hour)
				w.expectSent()
			})
		})
	}
}

func TestApproversAndAdminsCommandsWorkOverTheRateLimit(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.Admins = []string{"root"}
		w.startWithBurstOf(1)
		for _, text := range []string{"hi", "/deny", "/revoke bob"} {
			w.sayAs("root", text)
		}
		w.expectSent("re hi", "No such call…", "no longer let in…")
		w.say("hi")
		w.say("/revoke bob")
		w.expectSent("re hi", "faster than I take…")
	})
}
