package gateway_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// expectAllSent checks that what the bot has sent since the last check holds each text as often as given.
func (w *world) expectAllSent(want map[string]int) {
	w.t.Helper()
	sent := strings.Join(w.platform.unread(), "\n")
	for text, count := range want {
		if got := strings.Count(sent, text); got != count {
			w.t.Errorf("%q was sent %d times, want %d, in\n%s", text, got, count, sent)
		}
	}
}

func TestATaskRunsForItsAskerUnattended(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.tools = append(w.tools, tools.New(tools.Spec{Name: "who"}, func(_ context.Context, call tools.Call, _ struct{}) tools.Result {
			s := call.Scope
			return tools.Result{Text: fmt.Sprintf("%s in %s admin=%t unattended=%t", s.User, s.Chat, s.Admin, s.Unattended)}
		}))
		w.startWithTasks()
		w.sayInGroup("root", inForeground("who {}"))
		w.sayInGroup("bob", inForeground("who {}"))
		w.expectAllSent(map[string]int{"root in group admin=true unattended=true": 1, "bob in group admin=false unattended=true": 1})
	})
}

func TestATaskCannotDelegateScheduleOrWriteSharedMemory(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks("memory", "schedule")
		w.sayAs("root", inForeground(inBackground("more"), create(`"in":"1m"`, "later"),
			remember("everyone", "yak"), remember("chat", "yak"), `memory {"action":"forget","id":1}`, remember("person", "okapi")))
		w.expectAllSent(map[string]int{"There is no tool named": 2, "cannot forget facts or change shared memory": 3, "in the scope person": 1})
	})
}

func TestATaskDrawsOnItsAskersDailyBudget(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Budget.UserDailyTokens = 1
		w.startWithTasks()
		w.say("/background 1s work")
		w.pass(time.Minute)
		w.sayAs("bob", "hello")
		w.expectSent("Started…", "daily budget of 1 tokens…", "did hello")
	})
}

func TestATaskKeepsToTheDailyBudgetsOfBothAgents(t *testing.T) {
	for name, test := range map[string]struct {
		budget       agent.Budget
		notice       string
		wantRefusals int
	}{
		"person": {agent.Budget{UserDailyTokens: 7}, "your daily budget of 7 tokens", 1},
		"agent":  {agent.Budget{DailyTokens: 7}, "its daily budget of 7 tokens", 2},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				costly := w.agent
				costly.Budget = test.budget
				w.delegates = map[string]agent.Config{"costly": costly}
				w.agent.Delegates = []string{"costly"}
				w.agent.Budget = agent.Budget{UserDailyTokens: 1_000_000, DailyTokens: 1_000_000}
				w.startWithTasks()
				goal := tools.Goal{Goal: "1s " + strings.Repeat("work ", 20), Agent: "costly"}
				w.say(delegateGoals(false, goal, goal)) // one waits for the other's reservation, and is then refused
				w.pass(time.Minute)
				w.sayAs("bob", delegateGoals(false, goal))
				w.pass(time.Minute)
				w.say("hello")
				w.expectAllSent(map[string]int{test.notice: test.wantRefusals, "did 1s": 3 - test.wantRefusals, "did hello": 1})

				spent, err := w.store.Read(t.Context()).SpentByAgent(store.Payer{Agent: "default"})
				w.must(err)
				if spent.Requests != w.model.calls() || w.budgetUse().Spent.Tokens != spent.Total() {
					t.Errorf("after %d calls the delegating agent has spent %+v, and its total is %+v", w.model.calls(), spent, w.budgetUse())
				}
			})
		})
	}
}

func TestOnlyTheAskersHereLetsAGroupSeeWhatATaskRead(t *testing.T) {
	const read = "\nmine {}"
	for name, test := range map[string]struct {
		message   string
		groupSees bool
	}{
		"background":                {inBackground(read), false},
		"here, in the background":   {"/here please\n" + inBackground(read), true},
		"here, in the foreground":   {"/here please\n" + inForeground(read), true},
		"in words, by command":      {"/background mine {}, answer here", true},
		"a model's here":            {inBackground("/here please" + read), false},
		"a model's foreground here": {inForeground("/here please" + read), false},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.tools = append(w.tools, tools.New(tools.Spec{Name: "mine"}, func(context.Context, tools.Call, struct{}) tools.Result {
					return tools.Result{Text: "okapi", Personal: true}
				}))
				w.startWithTasks()
				w.model.follow(func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
					if strings.HasSuffix(req.Messages[len(req.Messages)-1].Text, ", answer here") {
						return transcript.Assistant{Calls: []transcript.Call{{ID: "call", Name: "mine", Arguments: "{}"}}}, nil
					}
					return worksAsTold(ctx, req)
				})
				w.sayInGroup("alice", test.message)
				w.pass(time.Minute)
				var seenIn []chat.ChatID
				for _, part := range w.platform.unreadParts() {
					if strings.Contains(part.Text, "okapi") {
						seenIn = append(seenIn, part.To.Chat)
					}
					if strings.Contains(part.Text, "From the gateway") {
						t.Errorf("a person is shown the model's instructions: %s", part.Text)
					}
				}
				if len(seenIn) != 1 || (seenIn[0] == "group") != test.groupSees {
					t.Errorf("the result went to %q", seenIn)
				}
			})
		})
	}
}

func TestAReportOfAScheduledRunsTasksIsUnattendedToo(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks("schedule")
		w.schedule(`"in":"1m"`, "anything")
		w.model.follow(delegatesForEver(true, func(int) string { return "look" }))
		w.pass(time.Hour)
		delegations, err := w.store.Read(t.Context()).DelegationsIn(w.conversationIn("alice").ID)
		w.must(err)
		if len(delegations) != 2 || !delegations[0].Unattended || !delegations[1].Unattended {
			t.Errorf("got %+v", delegations)
		}
	})
}

func TestRevokingAPersonEndsTheirTasks(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.AllowUsers = []string{"bob"}
		w.settings.Workers = 4 // so that some tasks have not begun
		w.startWithTasks()
		w.must(w.gateway.DecideAccess(t.Context(), "main", "alice", true, chat.Operator))
		w.say(inBackground("done", "1m first"))
		w.say("/background 1m second")
		w.sayAs("bob", "/background 1m his")
		w.say(inForeground("1m third"))
		w.platform.unread()
		w.must(w.gateway.DecideAccess(t.Context(), "main", "alice", false, chat.Operator))
		w.pass(time.Hour)
		w.expectAllSent(map[string]int{"stopped your background tasks": 1, "will not finish": 1, "report:": 1, "did 1m his": 1})
		w.expectMetric(3, "gatewayd_tasks_total", "stopped")
	})
}

func TestErasingAPersonEndsAndRemovesTheirTasks(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithFileTasks()
		w.sayInGroup("alice", inBackground(writeFile("a.txt", "zebra")))
		w.sayInGroup("alice", inBackground(writeFile("b.txt", "zebra"), "9m zebra"))
		w.sayInGroup("bob", "/background 1m okapi")
		w.post(chat.Message{Text: "/background 9m zebra"})
		w.sayInGroup("alice", inForeground("9m zebra"))
		w.erase("alice")
		w.pass(time.Hour)
		w.expectSent("did 1m okapi…")
		if w.onDisk("zebra") {
			t.Errorf("a task of alice's is left in\n%v", w.dump())
		}
	})
}

func TestErasingAPersonReachesTheResultsThatQuoteThem(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks("search_history")
		w.sayInGroup("alice", "stripes of a zebra")
		w.sayInGroup("bob", inBackground(`search_history {"query":"stripes"}`, "1m slow"))
		w.platform.unread()
		w.erase("alice")
		w.pass(time.Minute)
		w.expectAllSent(map[string]int{"zebra": 0, "result has been erased": 1, "did 1m slow": 1})
	})
}

func TestRetentionKeepsAnOpenDelegationAndThenRemovesIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks()
		expireAll := func() {
			for c, err := range w.store.Read(t.Context()).EveryConversation() {
				w.must(err)
				w.must(w.store.ExpireConversation(t.Context(), c.ID, time.Now().Add(time.Second)))
			}
		}
		w.say(inBackground("quick", "1m slow"))
		expireAll()
		w.pass(time.Minute)
		w.expectSent("Started…", "did quick\n\n**Task #3, done:**…")
		expireAll()
		if tables := w.dump(); tables["tasks"]+tables["delegations"]+tables["conversations"] != "" {
			t.Errorf("left are %v", tables)
		}
	})
}

func TestADamagedTaskStillReports(t *testing.T) {
	for name, damage := range map[string]string{
		"result":     `UPDATE tasks SET result = 'x' WHERE conversation = 2`,
		"transcript": `UPDATE entries SET body = 'x' WHERE conversation = 3`,
		"goal":       `UPDATE inbox SET body = 'x' WHERE conversation = 4`,
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.settings.Workers = 2 // so that the last task has not begun
				w.startWithTasks()
				w.say(inBackground("quick", "1m running", "1m queued"))
				w.kill()
				w.execSQL(damage)
				w.start()
				w.pass(time.Hour)
				w.expectAllSent(map[string]int{"report:": 1, "**Task #": 3, "\ndid ": 2, "damaged": 1})
			})
		})
	}
}
