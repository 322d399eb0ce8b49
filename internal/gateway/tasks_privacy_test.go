package gateway_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// expectNotInGroup checks that the group has never been shown a text.
func (w *world) expectNotInGroup(text string) {
	w.t.Helper()
	w.platform.mu.Lock()
	defer w.platform.mu.Unlock()
	for _, part := range w.platform.shown {
		if part.To.Chat == "group" && strings.Contains(part.Text, text) {
			w.t.Errorf("the group was shown %q", part.Text)
		}
	}
}

func TestATasksApprovalAndQuestionGoToItsChatAndNameIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.startWithTasks("ask_user")
		w.sayInGroup("alice", "/background deploy {}")
		w.expectAmongSent("[Approve this call?] From task `#2` “deploy {}”")
		w.press("carol", w.cardIn("group"), "Approve")
		w.expectAllSent(map[string]int{"report:": 1, "deploy#1": 1})
		w.expectRuns(deploy, 1)

		w.say("/background " + askColour)
		w.expectAmongSent("[A question for you] From task `#")
		w.say("something else")
		w.expectSent("did something else")
		w.say("green")
		w.expectAllSent(map[string]int{"report:": 1, "The person wrote: green": 1})
	})
}

func TestAPersonalResultOfATaskGoesToTheAskerAlone(t *testing.T) {
	for name, request := range map[string]string{
		"foreground": inForeground(readSalary), "background": inBackground(readSalary), "command": "/background " + readSalary,
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.addPersonalTool(tools.Result{})
				w.startWithTasks()
				w.sayInGroup("alice", request)
				w.expectAllSent(map[string]int{"salary-of-alice": 1, "sent it to your direct chat": 1})
				w.expectNotInGroup("salary-of-alice")
				w.sayInGroup("bob", "hello")
				w.expectInPrompt(map[string]int{"salary-of-alice": 0})
			})
		})
	}
}

func TestTheGoalOfAPrivateTurnStaysOutOfTheGroup(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{})
		w.startWithTasks()
		w.model.follow(func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			if last := req.Messages[len(req.Messages)-1]; repeatsResult(last).Text == "salary-of-alice" {
				return explainsAndCalls("", inForeground("1m check salary-of-alice", "9m double salary-of-alice"))(ctx, req)
			}
			return worksAsTold(ctx, req)
		})
		w.sayInGroup("alice", readSalary)
		w.sayInGroup("root", "/tasks")
		_, err := w.gateway.StopTurn(t.Context(), 3, 0, chat.Operator)
		w.must(err)
		w.pass(time.Minute)
		w.expectAllSent(map[string]int{"did 1m check salary-of-alice": 1, "Stopped: a private request": 1, "started by alice": 2})
		w.expectNotInGroup("salary-of-alice")
	})
}

func TestTheFilesOfAPersonalResultAreOnlyInItsReportsTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{Text: strings.Repeat(" and more", 2000)})
		w.startWithTasks()
		var inReport []string
		w.model.follow(func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			if strings.Contains(render(req.Messages), "The whole result") {
				inReport = w.returnedFiles("group")
			}
			return worksAsTold(ctx, req)
		})
		w.sayInGroup("alice", inBackground(readSalary, "1m slow"))
		before := w.returnedFiles("group")
		w.pass(time.Minute)
		if others := slices.Concat(before, w.returnedFiles("group")); len(others) > 0 || len(inReport) != 1 {
			t.Errorf("the report's turn had %q, and other turns %q", inReport, others)
		}
	})
}

func TestTasksAndTheirGroupsConversationsDoNotSeeEachOther(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks()
		w.sayInGroup("alice", "okapi")
		w.sayInGroup("alice", "/background zebra")
		if prompt := render(w.model.taskRequests()[0].Messages); strings.Contains(prompt, "okapi") {
			t.Errorf("the task saw\n%s", prompt)
		}
		w.sayInGroup("alice", inForeground("quick", "1m slow"))
		w.platform.unread()
		w.sayInGroup("bob", "hello")
		w.expectSent("did hello")
		w.expectInPrompt(map[string]int{"did quick": 0})
	})
}
