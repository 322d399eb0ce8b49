package tasks

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/feishutools"
)

func TestDueDateKeepsItsDayInEveryZone(t *testing.T) {
	for _, zone := range []string{"Asia/Shanghai", "America/Los_Angeles"} {
		r := feishutools.New(t, Definition())
		r.Scope.Zone, _ = time.LoadLocation(zone)
		r.Run("alice", `{"action":"create","title":"Later","due":"2040-03-06 09:30"}`)
		r.Run("alice", `{"action":"create","title":"Whenever"}`)
		r.Run("alice", `{"action":"create","title":"Report","due":"2040-03-05"}`, "assigned to alice")
		tasks := r.Tasks()
		r.Run("alice", `{"action":"list"}`, fmt.Sprintf(
			"- Report; due Mon 2040-03-05; id %s\n- Later; due Tue 2040-03-06 09:30 (%s); id %s\n- Whenever", tasks[2].ID, zone, tasks[0].ID))
		r.Run("bob", `{"action":"list"}`, "0 task(s)")
	}
}

func TestAssignAndComplete(t *testing.T) {
	r := feishutools.New(t, Definition())
	r.AddColleague("bob", "Bob")
	id := r.AddTask(feishu.Task{Title: "Report", Assignees: []string{"alice"}})
	assign := `{"action":"assign","people":["Bob"],"task_id":"` + id + `"}`
	if got := r.Card("alice", assign); got != "Add assignees to this task?\nTask: Report\nAdd: Bob" {
		t.Errorf("the card is %q", got)
	}
	r.Fail("bob", assign, "no access")
	r.Run("alice", assign)
	if got := r.Tasks()[0].Assignees; !slices.Equal(got, []string{"alice", "bob"}) {
		t.Errorf("the assignees are %q", got)
	}

	r.Inject(feishu.Fault{Kind: feishu.ResponseLost, Route: "PATCH", Times: 1})
	r.Run("bob", `{"action":"complete","task_id":"`+id+`"}`, "is complete")
	r.Run("alice", `{"action":"list"}`, "0 task(s)")
	r.Run("alice", `{"action":"list","completed":true}`, "Report; completed")
	r.Fail("alice", `{"action":"complete","task_id":"../../calendar"}`, "no task with that id")
}

func TestInterruptedCreateIsRepeatedOnlyWhileItsKeyHolds(t *testing.T) {
	r := feishutools.New(t, Definition())
	call := r.Call("alice", `{"action":"create","title":"Report"}`)
	r.Expect(call, false)
	call.Interrupted = true
	call.Started = time.Now()
	r.Expect(call, false, "Created")

	r.InvalidateUserTokens() // a key holds for one token only
	r.Expect(call, true, "outcome is unknown")
	r.Expect(call, true, "outcome is unknown")
	call.Started = time.Now().Add(-time.Hour)
	r.Expect(call, true, "outcome is unknown")
	if tasks := r.Tasks(); len(tasks) != 1 {
		t.Errorf("there are %d tasks", len(tasks))
	}
}

func TestLongList(t *testing.T) {
	r := feishutools.New(t, Definition())
	for n := range 900 {
		r.AddTask(feishu.Task{Title: fmt.Sprint(strings.Repeat("word ", 10), n), Assignees: []string{"alice"}})
	}
	r.Run("alice", `{"action":"list"}`, "900 task(s)", "give a title")
	r.Run("alice", `{"action":"list","title":"WORD 899"}`, "1 task(s)")
}
