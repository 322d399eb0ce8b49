package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/tasks"
	"gatewayd/internal/llm"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/delegate"
	"gatewayd/internal/transcript"
)

// startWithTasks starts an agent that can delegate, and whose model follows worksAsTold.
func (w *world) startWithTasks(names ...string) {
	w.agent.Tools = names
	w.bot.Admins = []string{"root"}
	w.tools = append(w.tools, delegate.New(w.agent.Delegates))
	w.model.script = worksAsTold
	w.start()
}

// worksAsTold is callsAsTold for the last line of a request. It takes as long as a line such
// as "1m report" says, fails on "fail", and answers a report with the results that it holds.
func worksAsTold(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role == transcript.RoleTool {
		return repeatsResult(last), nil
	}
	if results, _, isReport := strings.Cut(last.Text, "\n\n[From the gateway, not the person] The background"); isReport {
		return transcript.Assistant{Text: "report: " + strings.ReplaceAll(results[strings.Index(results, "**"):], "\n> ", "\n")}, nil
	}
	line := last.Text[strings.LastIndex(last.Text, "\n")+1:]
	if call := toolRequest.FindStringSubmatch(line); call != nil {
		return transcript.Assistant{Calls: []transcript.Call{{ID: "call", Name: call[1], Arguments: call[2]}}}, nil
	}
	if strings.HasPrefix(line, "[") {
		_, line, _ = strings.Cut(line, "] ")
	}
	first, _, _ := strings.Cut(line, " ")
	if first == "fail" {
		return transcript.Assistant{}, &llm.Error{Kind: llm.Auth}
	}
	takes, _ := time.ParseDuration(first)
	if !outbound.Sleep(ctx, takes) {
		return transcript.Assistant{}, &llm.Error{Kind: llm.Cancelled}
	}
	return transcript.Assistant{Text: "did " + line}, nil
}

func delegateGoals(background bool, goals ...tools.Goal) string {
	arguments, _ := json.Marshal(map[string]any{"tasks": goals, "background": background})
	return "delegate " + string(arguments)
}

func plainGoals(texts []string) (goals []tools.Goal) {
	for _, text := range texts {
		goals = append(goals, tools.Goal{Goal: text})
	}
	return goals
}

func inForeground(goals ...string) string { return delegateGoals(false, plainGoals(goals)...) }
func inBackground(goals ...string) string { return delegateGoals(true, plainGoals(goals)...) }

// taskRequests returns the requests that tasks have made of a model.
func (m *model) taskRequests() []llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.requests), func(r llm.Request) bool { return !strings.Contains(r.System, tasks.Prompt) })
}

func (w *world) expectMetric(want float64, name string, labels ...string) {
	w.t.Helper()
	if got := w.metric(name, labels...); got != want {
		w.t.Fatalf("%s%v is %v, want %v", name, labels, got, want)
	}
}

func TestForegroundTasksRunInParallelWhileTheirParentHoldsNoWorker(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks()
		w.say("my secret")
		w.say(delegateGoals(false, tools.Goal{Goal: "1m first", Context: "a hint"}, tools.Goal{Goal: "2m second"}))
		w.expectSent("did my secret", "[Tasks: 0 of 2 ended] - `#2` “1m first”: working\n- `#3` “2m second”: working")
		w.expectMetric(2, "gatewayd_turns_active")
		w.expectMetric(2, "gatewayd_tasks_open")
		w.pass(time.Minute)
		w.expectSent("[Tasks: 1 of 2 ended] - `#2` “1m first”: done\n…")
		w.pass(time.Minute)
		w.expectSent("[Tasks: 2 of 2 ended]…", "**Task #2, done:** 1m first\n\ndid 1m first\n\n**Task #3, done:** 2m second\n\ndid 2m second")
		w.expectMetric(2, "gatewayd_tasks_total", "answered")

		for _, request := range w.model.taskRequests() {
			prompt := render(request.Messages)
			if strings.Contains(prompt, "secret") || strings.Contains(prompt, "a hint") != strings.Contains(prompt, "first") {
				t.Errorf("a task saw\n%s", prompt)
			}
		}
	})
}

func TestBackgroundResultsArriveAsOneTurnAfterNewAndACrash(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks()
		asked := w.post(chat.Message{Chat: "group", Thread: "topic", Mentioned: true, Text: inBackground("1m first", "2m second", "fail")})
		w.expectSent("Started in the background: task #2, task #3, task #4…")
		for _, text := range []string{"hello", "/new", "/stop"} {
			w.post(chat.Message{Chat: "group", Thread: "topic", Mentioned: true, Text: text})
		}
		w.expectSent("did hello", "…", "Your background tasks go on…")
		w.pass(90 * time.Second)
		w.crash()
		w.pass(time.Hour)
		w.expectSent("did 1m first\n\n**Task #3, done:** 2m second\n\ndid 2m second\n\n**Task #4, failed:**…")
		if to := w.platform.shown[len(w.platform.shown)-1].To; to != asked.ReplyAddress() {
			t.Errorf("the report went to %+v", to)
		}
		if got := len(w.model.taskRequests()); got != 4 {
			t.Errorf("tasks asked the model %d times, want once each and once more for the one that was cut off", got)
		}
	})
}

func TestTheCardShowsTheLastEndWhileTheParentWorksOn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks()
		w.say(inForeground("1m work"))
		w.expectSent("[Tasks: 0 of 1 ended]…")
		w.model.follow(slowly(time.Minute, worksAsTold))
		w.pass(time.Minute)
		w.expectSent("[Tasks: 1 of 1 ended]…")
		w.pass(time.Minute)
		w.expectSent("did 1m work…")
	})
}

func TestCommandsNameAReportInPlainWords(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks()
		w.say("/background work")
		w.platform.unread()
		w.say("/undo")
		w.expectSent("“Results of background tasks”…")
	})
}

func TestAResultArrivesAsItIsIfItsReportFails(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks()
		w.say("/background 1m work")
		w.expectSent("Started task `#2` “1m work”…")
		w.model.follow(func(context.Context, llm.Request) (transcript.Assistant, error) {
			return transcript.Assistant{}, &llm.Error{Kind: llm.Auth}
		})
		w.pass(time.Minute)
		w.expectSent("**Task #2, done:** 1m work\n\ndid 1m work…")
	})
}

func TestATaskTimesOutWhetherItRunsQueuesOrWaits(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Workers = 2
		w.settings.Tasks.Timeout = 5 * time.Minute
		deploy := w.addDeployTool()
		w.startWithTasks()
		w.say(inBackground("deploy {}", "9m running", "9m queued"))
		w.pass(4 * time.Minute)
		w.platform.unread()
		w.pass(time.Minute)
		if sent := strings.Join(w.platform.unread(), "\n"); strings.Count(sent, "timed out:**") != 3 {
			t.Errorf("the bot sent\n%s", sent)
		}
		w.expectRuns(deploy, 0)
	})
}

func TestATimeoutIsReportedWhileALaterTaskHasTheOnlyWorker(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Workers = 2
		w.settings.Tasks.Timeout = 5 * time.Minute
		deploy := w.addDeployTool()
		w.startWithTasks()
		w.say("/background deploy {}")
		w.pass(4 * time.Minute)
		w.sayAs("bob", "/background 4m work")
		calls := w.model.calls()
		w.pass(time.Minute + 5*time.Second)
		w.expectAllSent(map[string]int{"timed out:**": 1, "did 4m work": 0})
		w.expectRuns(deploy, 0)
		if got := w.model.calls() - calls; got != 1 {
			t.Errorf("the model was called %d times, want only for the report", got)
		}
	})
}

// takesRounds has a task call the tool look so many times before it answers.
func takesRounds(rounds int) script {
	return func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
		done := len(req.Messages) / 2
		if !strings.Contains(req.System, tasks.Prompt) || done >= rounds {
			return worksAsTold(ctx, req)
		}
		call := transcript.Call{ID: fmt.Sprint("call", done), Name: "look", Arguments: fmt.Sprintf(`{"page":%d}`, done)}
		return transcript.Assistant{Calls: []transcript.Call{call}}, nil
	}
}

func TestATaskIsSetAsideOnlyIfItGetsNoFurtherBetweenCrashes(t *testing.T) {
	for between, want := range map[time.Duration]string{150 * time.Second: "done:**", 30 * time.Second: "failed:**"} {
		t.Run(between.String(), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.addTool("look", tools.Traits{ReadOnly: true, Idempotent: true}, time.Minute)
				w.startWithTasks()
				w.model.follow(takesRounds(12))
				w.say(inBackground("first", "second", "third"))
				for range 3 * store.MaxCrashes {
					w.pass(between)
					w.crash()
				}
				w.pass(30 * time.Minute)
				w.expectAllSent(map[string]int{want: 3, "report:": 1})
			})
		})
	}
}

func TestStopEndsAForegroundTree(t *testing.T) {
	for _, how := range []string{"command", "button"} {
		t.Run(how, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.settings.Workers = 2 // so that one task has not begun
				w.startWithTasks()
				w.say(inForeground("9m first", "9m second"))
				w.platform.unread()
				if how == "command" {
					w.say("/stop")
				} else {
					w.press("alice", w.cardIn("alice"), "Stop")
				}
				w.pass(time.Second)
				w.expectSent("Stopped…", "[Tasks: 2 of 2 ended] - `#2` “9m first”: stopped\n- `#3` “9m second”: stopped")
				w.expectMetric(2, "gatewayd_tasks_total", "stopped")
				w.pass(time.Hour)
				w.expectSent()
			})
		})
	}
}

func TestTasksListsAndStopsOnlyWhatIsTheSendersHere(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks()
		w.say("/background 9m private")
		w.sayInGroup("alice", inBackground("1m quick", "9m slow"))
		w.platform.unread()
		w.sayInGroup("bob", "/tasks")
		w.sayInGroup("bob", "/tasks stop 5")
		w.sayInGroup("root", "/tasks stop 2")
		w.expectSent("no open tasks…", "no open task #5…", "no open task #2…")
		w.pass(time.Minute)
		w.sayInGroup("root", "/tasks")
		w.say("/tasks")
		w.expectSent("- `#5` “9m slow”: 1m so far, 0 tokens, started by alice\n\nTo stop…", "“9m slow”: 1m so far, 0 tokens, in another chat…")

		w.say("/tasks stop all")
		w.pass(time.Hour)
		// The task that had ended is still reported, and the one that was alone is not.
		sent := w.platform.unread()
		if len(sent) != 2 || !strings.Contains(strings.Join(sent, "\n"), "did 1m quick\n\n**Task #5, stopped:**") {
			t.Errorf("the bot sent %q", sent)
		}
	})
}

func TestTasksBeyondALimitAreRefused(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Tasks.MaxPerPerson = 2
		w.settings.Tasks.MaxTotal = 3
		w.startWithTasks()
		w.say(inBackground("1m a", "1m b", "1m c"))
		w.say(inBackground("1m a", "1m b"))
		w.say("/background 1m c")
		w.sayAs("bob", inBackground("1m a", "1m b"))
		w.say(inBackground(strings.Fields("a b c d e f g h i")...))
		w.say(inBackground(" "))
		w.say(delegateGoals(true, tools.Goal{Goal: "a", Agent: "other"}))
		w.say(delegateGoals(true, tools.Goal{Goal: "a", Files: []string{"absent.txt"}}))
		w.expectSent("may have 2 tasks at once, and 0 are open…", "Started…", "and 2 are open…", "room for 3 tasks…",
			"maxItems…", "Goal 1 is empty…", `cannot hand work to "other"…`, "absent.txt…")
		w.expectMetric(2, "gatewayd_tasks_open")
	})
}

// delegatesForEver has every turn that can delegate do so again, whatever it is told.
func delegatesForEver(background bool, goal func(n int) string) script {
	n := 0
	return func(_ context.Context, req llm.Request) (transcript.Assistant, error) {
		last := req.Messages[len(req.Messages)-1]
		if strings.Contains(req.System, tasks.Prompt) || (background && last.Role == transcript.RoleTool) {
			return transcript.Assistant{Text: last.Text}, nil
		}
		n++
		arguments := strings.TrimPrefix(delegateGoals(background, tools.Goal{Goal: goal(n)}), "delegate ")
		return transcript.Assistant{Calls: []transcript.Call{{ID: fmt.Sprint("call", n), Name: "delegate", Arguments: arguments}}}, nil
	}
}

func TestDelegatingOneGoalAgainAndAgainIsALoop(t *testing.T) {
	for _, background := range []bool{false, true} {
		t.Run(fmt.Sprint("background=", background), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.startWithTasks()
				w.model.follow(delegatesForEver(background, func(n int) string { return "Look" + strings.Repeat(".", n%2) }))
				w.say("go")
				w.pass(time.Hour)
				w.expectMetric(2, "gatewayd_tasks_total")
				if !background {
					w.expectMetric(1, "gatewayd_turns_total", "halted")
				}
			})
		})
	}
}

func TestATreeSharesOneBudgetThroughItsReports(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Tasks.TreeTokens = 500
		w.startWithTasks()
		w.model.follow(delegatesForEver(true, func(n int) string { return fmt.Sprint("look at ", n) }))
		w.say("go")
		w.pass(time.Hour)
		sent := w.platform.unread()
		if len(sent) < 3 || !strings.Contains(sent[len(sent)-1], "used their budget of 500 tokens") {
			t.Errorf("the bot sent %q", sent)
		}
	})
}

func TestARunningTaskStopsAtItsTreesBudget(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Tasks.TreeTokens = 1
		w.addTool("look", tools.Traits{ReadOnly: true}, time.Second)
		w.startWithTasks()
		w.say("/background look {}")
		w.pass(time.Minute)
		w.expectSent("Started…", "**Task #2, out of tokens:**…")
	})
}

func TestTasksLeaveWorkersToPeople(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Workers = 4
		w.startWithTasks()
		const parents = 20
		for i := range parents {
			w.sayAs(chat.UserID(fmt.Sprint("parent", i)), inForeground("1m work"))
		}
		w.platform.unread()
		w.expectMetric(2, "gatewayd_turns_active")
		w.say("hello")
		w.expectSent("did hello")
		w.pass(parents / 2 * time.Minute)
		w.expectMetric(parents, "gatewayd_tasks_total", "answered")
	})
}
