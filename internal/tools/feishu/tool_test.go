package feishu_test

import (
	"context"
	"testing"

	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/tools"
	base "gatewayd/internal/tools/feishu"
	"gatewayd/test/feishu"
	"gatewayd/test/feishutools"
)

// newRig has a tool that reads tasks, and that writes one without a key.
func newRig(t *testing.T) *feishutools.Rig {
	t.Parallel()
	read := base.Request{Scopes: []string{"task:task:read"}, Path: "/task/v2/tasks"}
	write := base.Request{Scopes: []string{"task:task:write"}, Path: read.Path, Body: map[string]string{"summary": "Report"}}
	return feishutools.New(t, base.Define("test", "", "{}", map[string]base.Action[struct{}]{
		"read": {Scopes: read.Scopes, Run: func(ctx context.Context, asker *base.Asker, _ struct{}) (tools.Result, error) {
			return tools.Result{}, asker.Read(ctx, read, nil)
		}},
		"write": {
			Scopes: write.Scopes,
			Describe: func(context.Context, *base.Asker, struct{}) (tools.Description, error) {
				return tools.Description{}, nil
			},
			Run: func(ctx context.Context, asker *base.Asker, _ struct{}) (tools.Result, error) {
				return tools.Result{}, asker.Write(ctx, write, nil)
			},
		},
	}))
}

const (
	read  = `{"action":"read"}`
	write = `{"action":"write"}`
)

func TestBotsOfOtherPlatformsAreNotOfferedTheTools(t *testing.T) {
	clients := map[string]*api.Client{"lark": {}}
	service := base.NewService(base.Options{Client: func(bot string) *api.Client { return clients[bot] }})
	box := tools.NewToolbox(tools.ToolboxOptions{Tools: []tools.Tool{service.Tool(base.Definition{Name: "test"})}})
	for bot, want := range map[string]int{"lark": 1, "slack": 0, "": 0} {
		if got := box.List(t.Context(), tools.Scope{Bot: bot}); len(got) != want {
			t.Errorf("bot %q is offered %d tools", bot, len(got))
		}
	}
}

func TestOnlyWritesAreConfirmed(t *testing.T) {
	spec := newRig(t).Tool.Spec()
	if spec.NeedsApproval([]byte(read)) || !spec.NeedsApproval([]byte(write)) || !spec.AskerApproves {
		t.Errorf("got %+v", spec)
	}
}

func TestRefusalsHaveTheirOwnRemedies(t *testing.T) {
	r := newRig(t)
	r.Inject(feishu.Fault{Kind: feishu.Refused, Code: 1470403, Times: 1})
	r.Fail("alice", read, "ask its owner", "connecting again cannot help")
	r.App.SetUserScopes("task:task:write")
	r.Fail("alice", read, "administrator must add task:task:read")
}

func TestNoCallIsMadeForAGuest(t *testing.T) {
	r := newRig(t)
	r.Scope.Guest = true
	r.Fail("alice", read, "did not come from one")
	if calls := r.Calls(); len(calls) > 0 {
		t.Errorf("calls were made: %v", calls)
	}
}

func TestWriteWithoutAKeyIsNeverRepeated(t *testing.T) {
	r := newRig(t)
	r.Inject(feishu.Fault{Kind: feishu.ResponseLost, Times: 1})
	call := r.Call("alice", write)
	r.Expect(call, true, "outcome is unknown")
	call.Interrupted = true
	r.Expect(call, true, "outcome is unknown")
	call.Interrupted = false
	call.Resumed = "operation"
	if !r.Expect(call, false).WaitOver {
		t.Error("a write must not begin while it is recorded as waiting")
	}
	if tasks := r.Tasks(); len(tasks) != 1 {
		t.Errorf("there are %d tasks", len(tasks))
	}
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	r := newRig(t)
	r.Inject(feishu.Fault{Kind: feishu.Refused, Code: 1254290, Status: 200, Times: 3})
	r.Run("alice", write)
	if tasks := r.Tasks(); len(tasks) != 1 {
		t.Errorf("there are %d tasks", len(tasks))
	}
}

func TestCallsThatDidNothingAreRepeated(t *testing.T) {
	r := newRig(t)
	r.Inject(feishu.Fault{Kind: feishu.ServerError, Times: 1})
	r.Run("alice", read)
	r.InvalidateUserTokens()
	r.Inject(feishu.Fault{Kind: feishu.Refused, Code: 1254290, Status: 200, Times: 1})
	r.Run("alice", write)
	if tasks := r.Tasks(); len(tasks) != 1 || tasks[0].Creator != "alice" {
		t.Errorf("the tasks are %+v", tasks)
	}
}
