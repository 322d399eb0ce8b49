package simulation

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// resultLost begins the error message that a result handed over outside its task's last commit must cause.
const resultLost = "a task's result was lost"

// A plan's round may name these beside the tools. Each is a call of delegate.
const (
	foreground = "foreground"
	background = "background"
)

// reportMark is in the request of a report, and in no other.
const reportMark = "The background tasks that were started"

// A goal names its task, the request that led to it, and the tool that the task calls first, if any.
var goalPattern = regexp.MustCompile(`(T\d+-\d+) of (\d+) using (\w+)`)

// withTasks makes one plan in three delegate. Its other draws stay as they were.
func withTasks(s plan) plan {
	r := rand.New(rand.NewPCG(s.seed, 3))
	if r.IntN(3) > 0 {
		return s
	}
	s.taskTimeout = pick(r, time.Minute, time.Minute, 2*time.Second)
	for i := range s.messages {
		planned := &s.messages[i]
		if i > 0 && r.IntN(2) == 0 {
			continue
		}
		planned.rounds = slices.Insert(planned.rounds, 0, []string{pick(r, foreground, background)})
		for range 1 + r.IntN(3) {
			planned.taskTools = append(planned.taskTools, pick(r, "nothing", "look", "pay", "deploy"))
		}
	}
	if first := s.messages[0]; r.IntN(3) == 0 { // it comes at about the time that the first tasks run
		stop := plannedMessage{pause: first.thinking + 60*time.Millisecond, chat: first.chat, sender: first.sender, command: "/stop"}
		s.messages = slices.Insert(s.messages, 1, stop)
	}
	return s
}

// fixedTaskPlan starts one task in the background and waits for another, and the report arrives after /new.
func fixedTaskPlan() plan {
	return plan{busyMode: "interrupt", taskTimeout: time.Minute, messages: []plannedMessage{
		{chat: "alice", sender: "alice", rounds: [][]string{{background, foreground}}, taskTools: []string{"pay"}},
		{chat: "alice", sender: "alice", pause: 20 * time.Millisecond, command: "/new"},
	}}
}

func TestEachFaultAtEveryPointOfTasks(t *testing.T) {
	var clean totals
	clean.add(simulate(t, fixedTaskPlan()))
	clean.mustHave(t, "foreground result", "background result")
	injectEverywhere(t, fixedTaskPlan, pointFaults...)
}

func TestRollbackAtEveryStatementOfTasks(t *testing.T) {
	injectEverywhere(t, fixedTaskPlan, faultKind{effect: rollback})
}

func (s plan) taskLimits() bots.TaskLimits {
	return bots.TaskLimits{MaxPerPerson: 100, MaxTotal: 100, Timeout: s.taskTimeout}
}

// delegateCall returns the model's nth call, which hands over the goals that the plan gives for a request.
func delegateCall(n int, request string, planned plannedMessage, inBackground bool) transcript.Call {
	var goals []string
	for i, tool := range planned.taskTools {
		goals = append(goals, fmt.Sprintf(`{"goal":"T%d-%d of %s using %s"}`, n, i, strings.TrimPrefix(request, "Q"), tool))
	}
	arguments := fmt.Sprintf(`{"tasks":[%s],"background":%t}`, strings.Join(goals, ","), inBackground)
	return transcript.Call{ID: fmt.Sprint("c", n), Name: "delegate", Arguments: arguments}
}

// answerTask calls the tool that a task's goal names, and then answers with the task's finding.
func (w *world) answerTask(req llm.Request) (transcript.Assistant, time.Duration) {
	var prompt string
	called := false
	for _, m := range req.Messages {
		prompt += m.Text + "\n"
		called = called || len(m.Calls) > 0
	}
	goals := goalPattern.FindAllStringSubmatch(prompt, -1)
	if len(goals) != 1 || tagsIn(prompt) != nil {
		w.t.Errorf("a task saw more or less than its goal:\n%s", prompt)
		return transcript.Assistant{Text: "?"}, 0
	}
	name, request, tool := goals[0][1], goals[0][2], goals[0][3]
	planned, _ := w.messageOf("Q" + request)
	if called || tool == "nothing" || req.NoCalls {
		return transcript.Assistant{Text: finding(name)}, planned.thinking
	}
	n := w.nextNumber()
	call := transcript.Call{ID: fmt.Sprint("c", n), Name: tool, Arguments: fmt.Sprintf(`{"for":"Q%s","call":"c%d"}`, request, n)}
	return transcript.Assistant{Calls: []transcript.Call{call}}, planned.thinking
}

func finding(task string) string { return "Finding of " + task + "." }

// isReport reports whether a turn is the report of background tasks. A repeat of one by /retry is not.
func (r *chatRecord) isReport(turn transcript.Turn) bool {
	before := r.entries[max(turn[0].Turn-2, 0)].Jump
	return turn[0].User != nil && strings.Contains(turn[0].User.Text, reportMark) && (before == nil || before.Reason != "retry")
}

// unreported returns the results that a turn must show as they are, because it is a report that has failed.
func (r *chatRecord) unreported(turn transcript.Turn, end *transcript.End) string {
	if !r.isReport(turn) || end.Outcome == transcript.Answered || end.Outcome == transcript.Stopped {
		return ""
	}
	return strings.ReplaceAll(strings.TrimPrefix(turn[0].User.Context, "> "), "\n> ", "\n")
}

// checkTasks checks that each goal had one task, which ended once, and whose result reached its parent once.
func (r *chatRecord) checkTasks() {
	q := r.db.Read(r.t.Context())
	delegations, err := q.DelegationsIn(r.conversation)
	must(r.t, err)
	started := map[string]bool{}
	for _, d := range delegations {
		tasks, err := q.Tasks(d.ID)
		must(r.t, err)
		wanted := r.wantsResults(d, tasks)
		for _, task := range tasks {
			if started[task.Title] {
				r.t.Errorf("%s: the goal %s had two tasks", happenedTwice, task.Title)
			}
			started[task.Title] = true
			if task.Ended.IsZero() || d.Closed.IsZero() {
				r.t.Errorf("%s: the task %d or its delegation is still open", resultLost, task.ID)
				continue
			}
			r.counts["task "+string(task.Outcome)]++
			r.checkOwnTurn(task)
			r.checkHandedOver(d, task, wanted)
		}
	}
}

// wantsResults reports whether a delegation's results must have arrived. They need not if it was cut short with its parent's turn.
func (r *chatRecord) wantsResults(d store.Delegation, tasks []store.Task) bool {
	if d.Background {
		return slices.ContainsFunc(tasks, func(task store.Task) bool { return task.Outcome != transcript.Stopped })
	}
	return slices.ContainsFunc(r.entries, func(e transcript.Entry) bool {
		return e.Turn == d.Turn && e.End != nil && e.End.Outcome == transcript.Answered
	})
}

// checkOwnTurn checks that a task's transcript ends as its row says. One that was stopped before its turn began has none.
func (r *chatRecord) checkOwnTurn(task store.Task) {
	own := r.recordOf("", task.ID)
	own.checkTools()
	var outcomes []transcript.Outcome
	for _, e := range own.entries {
		if e.End != nil {
			outcomes = append(outcomes, e.End.Outcome)
		}
	}
	neverBegan := len(own.entries) == 0 && task.Outcome == transcript.Stopped
	if !neverBegan && !slices.Equal(outcomes, []transcript.Outcome{task.Outcome}) {
		r.t.Errorf("the task %d ended as %s, and its turns as %v", task.ID, task.Outcome, outcomes)
	}
}

func (r *chatRecord) checkHandedOver(d store.Delegation, task store.Task, wanted bool) {
	var arrivals []string
	for _, turn := range transcript.SplitTurns(r.entries) {
		if d.Background && r.isReport(turn) {
			arrivals = append(arrivals, turn[0].User.Context)
		}
		for _, e := range turn {
			if e.Result != nil {
				arrivals = append(arrivals, e.Result.Text)
			}
		}
	}
	heading := fmt.Sprintf("Task #%d,", task.ID)
	arrivals = slices.DeleteFunc(arrivals, func(text string) bool { return !strings.Contains(text, heading) })
	name, _, _ := strings.Cut(task.Title, " ")
	switch {
	case len(arrivals) > 1:
		r.t.Errorf("%s: the result of the task %d arrived %d times", happenedTwice, task.ID, len(arrivals))
	case len(arrivals) == 0 && wanted:
		r.t.Errorf("%s: that of the task %d never arrived", resultLost, task.ID)
	case len(arrivals) == 0:
	case task.Outcome == transcript.Answered && !strings.Contains(arrivals[0], finding(name)):
		r.t.Errorf("%s: the task %d answered, and its parent got %q", resultLost, task.ID, arrivals[0])
	case d.Background:
		r.counts["background result"]++
	default:
		r.counts["foreground result"]++
	}
}
