package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

func create(when, prompt string) string {
	return fmt.Sprintf(`schedule {"action":"create",%s,"prompt":%q}`, when, prompt)
}

// schedule has alice set a job in her direct chat.
func (w *world) schedule(when, prompt string) {
	w.t.Helper()
	w.say(create(when, prompt))
	w.expectSent("Created schedule…")
}

// restartAfter stops the gateway for a while.
func (w *world) restartAfter(outage time.Duration) {
	w.stop()
	w.pass(outage)
	w.start()
}

func TestAReminderComesOnceToItsTopic(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		topic := chat.Message{Chat: "group", Thread: "topic", Mentioned: true, Text: create(`"in":"20s"`, "/stop the stand-up")}
		asked := w.post(topic)
		w.expectSent("next run Sat 2000-01-01 00:00 UTC…")
		w.crash()
		w.pass(20*time.Second - time.Millisecond)
		w.expectSent()
		w.pass(time.Millisecond)
		w.expectSent("[alice] /stop the stand-up")
		if to := w.platform.shown[1].To; to != asked.ReplyAddress() {
			t.Errorf("it went to %+v", to)
		}

		w.crash()
		w.pass(30 * time.Second)
		topic.Text = "done"
		w.post(topic)
		w.expectInPrompt(map[string]int{"assistant: [alice] /stop the stand-up": 1})
		w.say("/schedules")
		w.expectSent("[alice] done", "no schedules…")
	})
}

func TestARunCutShortByACrashIsAnsweredOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		w.schedule(`"in":"5s"`, "tea")
		w.model.follow(slowly(5*time.Second, callsAsTold))
		w.pass(7 * time.Second)
		w.crash()
		w.pass(20 * time.Second)
		w.expectSent("tea")
	})
}

func TestMissedRunsFireOnceAndKeepTheirInterval(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		w.schedule(`"every":"10s"`, "tea")
		w.restartAfter(24*time.Hour + 3*time.Second)
		w.pass(6 * time.Second)
		w.expectSent("tea")
		w.pass(time.Second)
		w.expectSent("tea")
	})
}

func TestACronLineFiresOnceInTheHourThatComesTwice(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		first := time.Date(2000, 10, 29, 0, 30, 0, 0, time.UTC) // this and the time an hour later are both 02:30 in Berlin
		w.restartAfter(time.Until(first) - 5*time.Second)
		w.schedule(`"cron":"30 2 * * *","time_zone":"Europe/Berlin"`, "tea")
		w.pass(5 * time.Second)
		w.expectSent("tea")
		w.restartAfter(25*time.Hour - 5*time.Second)
		w.expectSent()
		w.pass(5 * time.Second)
		w.expectSent("tea")
	})
}

func TestARunMaySayNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		w.schedule(`"every":"10s"`, "NO_REPLY")
		w.pass(40 * time.Second)
		w.say("NO_REPLY") // a person is always answered
		w.say("/schedules")
		w.expectSent("the person is waiting…", "every 10s, next …")
		if fired := w.metric("gatewayd_schedules_due_total", "fired"); fired != 4 {
			t.Errorf("it fired %v times", fired)
		}
	})
}

func TestJobsAreCappedAndMakeNoJobs(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		w.schedule(`"in":"5s"`, create(`"in":"5s"`, "a child"))
		w.pass(15 * time.Second)
		w.say(create(`"every":"9s"`, "tea"))
		w.expectSent("A scheduled run cannot create…", "at least 10s apart…")

		w.schedule(`"in":"1h"`, "one")
		w.schedule(`"in":"1h"`, "two")
		w.sayInGroup("alice", create(`"in":"1h"`, "three"))
		w.sayInGroup("bob", create(`"in":"1h"`, "his own"))
		w.expectSent("a person may have 2 schedules…", "Created…")
	})
}

func TestARunIsATurnByItselfAndNeverOverlaps(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		w.schedule(`"every":"10s"`, "tea")
		w.model.follow(slowly(25*time.Second, callsAsTold))
		w.pass(11 * time.Second)
		w.say("hello")
		w.pass(49 * time.Second)
		w.expectSent("an earlier request…", "tea", "hello")
		if skipped := w.metric("gatewayd_schedules_due_total", "skipped"); skipped != 4 {
			t.Errorf("%v runs were skipped", skipped)
		}
	})
}

func TestStopSparesAWaitingRunAndRemovalDoesNot(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		w.schedule(`"in":"1s"`, "tea")
		w.schedule(`"in":"2s"`, "coffee")
		w.model.follow(slowly(5*time.Second, callsAsTold))
		w.say("hello")
		w.pass(3 * time.Second)
		w.say("/schedules remove 2")
		w.say("/stop")
		w.pass(15 * time.Second)
		w.expectSent("Removed…", "Stopped…", "tea")
	})
}

func timesOut(context.Context, llm.Request) (transcript.Assistant, error) {
	return transcript.Assistant{}, &llm.Error{Kind: llm.Timeout}
}

func TestAJobThatKeepsFailingIsPausedAndItsOwnerTold(t *testing.T) {
	for name, misbehave := range map[string]func(*world){
		"failing": func(w *world) {
			w.model.follow(timesOut)
		},
		"looping": func(w *world) {
			w.model.follow(func(context.Context, llm.Request) (transcript.Assistant, error) { return calling("look"), nil })
		},
		"over its owner's budget": func(w *world) {
			w.agent.Budget.UserDailyTokens = 1
			w.restartAfter(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.addTool("look", tools.Traits{ReadOnly: true}, 0).says = func(int) string { return "nothing" }
				w.startWithTools("schedule")
				w.schedule(`"every":"10s"`, "tea")
				misbehave(w)
				w.pass(50 * time.Second)
				w.say("/schedules")
				w.expectSent("…", "…", "…", "I have paused your schedule “tea”…", "paused after failing…")

				w.model.follow(callsAsTold)
				w.agent.Budget.UserDailyTokens = 0
				w.restartAfter(0)
				w.say("/schedules resume 1")
				w.pass(10 * time.Second)
				w.expectSent("every 10s, next…", "tea")
			})
		})
	}
}

func TestAFailedReminderCanBeTriedAgain(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		w.schedule(`"in":"1s"`, "喝茶")
		w.model.follow(timesOut)
		w.pass(5 * time.Second)
		w.model.follow(callsAsTold)
		w.say("/schedules resume 1")
		w.pass(5 * time.Second)
		w.expectSent("…", "重试请发送：`/schedules resume 1`…", "“喝茶”…", "喝茶")
	})
}

func TestSchedulesCommandReachesOnlyOnesOwn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		w.schedule(`"every":"10s"`, "tea")
		w.sayAs("root", "/schedules remove 1")
		w.sayInGroup("alice", "/schedules")
		w.say("/schedules stop 1")
		w.say("/schedules pause 1")
		w.pass(25 * time.Second)
		w.expectSent("no schedule #1…", "no schedules…", "`/schedules [pause…", "`#1` “tea”: every 10s, paused")
	})
}

func TestAJobStopsWithItsOwnersAccessOrItsTool(t *testing.T) {
	for cause, change := range map[string]func(*world){
		"its owner lost access":     func(w *world) { w.bot.AllowUsers = []string{"bob"} },
		"scheduling was turned off": func(w *world) { w.agent.Tools = nil },
	} {
		t.Run(cause, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.startWithTools("schedule")
				w.sayInGroup("alice", create(`"every":"10s"`, "tea"))
				change(w)
				w.restartAfter(time.Minute)
				w.pass(10 * time.Second)
				w.sayInGroup("root", "/schedules")
				w.expectSent("Created…", "paused because "+cause+", set by alice…")
			})
		})
	}
}

// A directoryPlatform knows its people's departments and what was said while the bot was away.
type directoryPlatform struct {
	*platform
	down   atomic.Bool
	missed []chat.Message
}

func (p *directoryPlatform) Departments(context.Context, chat.UserID) ([]string, error) {
	if p.down.Load() {
		return nil, errors.New("internal error")
	}
	return []string{"sales"}, nil
}

func (p *directoryPlatform) History(context.Context, chat.Address, time.Time, int) ([]chat.Message, error) {
	return p.missed, nil
}

func TestAJobWaitsWhileItsOwnersAccessIsUnknown(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		c := &directoryPlatform{platform: w.platform}
		w.adapter = c
		w.bot.AllowUsers = nil
		w.bot.AllowDepartments = []string{"sales"}
		w.startWithTools("schedule")
		w.schedule(`"in":"5s"`, "tea")
		c.down.Store(true)
		w.restartAfter(time.Minute)
		w.expectSent()
		c.down.Store(false)
		w.pass(time.Minute)
		w.expectSent("tea")
	})
}

func TestARunHidesNoMessageThatWasMissedBeforeIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.adapter = &directoryPlatform{platform: w.platform, missed: []chat.Message{{
			ID: "missed", Chat: "alice", Direct: true, Sender: chat.Person{ID: "alice"}, Text: "hello", Created: time.Now().Add(time.Second),
		}}}
		w.startWithTools("schedule")
		w.schedule(`"in":"5s"`, "tea")
		w.restartAfter(time.Minute)
		w.pass(time.Second)
		w.platform.sink.Resumed()
		w.pass(5 * time.Second)
		w.expectSent("tea", "hello")
	})
}

func TestARunHasItsOwnersRights(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule", "memory")
		for i, person := range []chat.UserID{"alice", "root"} {
			w.sayInGroup(person, create(fmt.Sprintf(`"in":"%ds"`, i+1), remember("everyone", strings.ToUpper(string(person)))))
		}
		w.pass(5 * time.Second)
		w.expectSent("Created…", "Created…", "only an admin…", "Remembered…")
	})
}
