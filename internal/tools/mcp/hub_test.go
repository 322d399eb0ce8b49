package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatewayd/internal/tools"
	"gatewayd/test/model"
)

func TestPlainServer(t *testing.T) {
	about := tools.Server{Name: "s", Description: "The warehouse."}
	server, err := model.ListenMCP("127.0.0.1:0",
		model.Tool{Name: "stock", Description: "Counts.", ReadOnly: true, Run: func(_ context.Context, arguments map[string]any) (string, error) {
			return fmt.Sprint("42 of ", arguments["part"]), nil
		}},
		model.Tool{Name: "order", Run: func(context.Context, map[string]any) (string, error) { return "", errors.New("sold out") }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	for approval, asks := range map[string][2]bool{"writes": {true, false}, "always": {true, true}, "never": {false, false}} {
		b := newFixture(t, Config{URL: server.URL, Approval: approval, Description: "The warehouse."}, fastTiming())
		schema := json.RawMessage(`{"properties":{},"type":"object"}`)
		want := []tools.Spec{
			{Name: "s__order", Server: about, Description: "The warehouse.", Schema: schema, Approval: asks[0]},
			{Name: "s__stock", Server: about, Description: "The warehouse.\n\nCounts.", Schema: schema, Approval: asks[1],
				Traits: tools.Traits{ReadOnly: true, Idempotent: true}},
		}
		if diff := cmp.Diff(want, b.box.List(t.Context(), b.scope)); diff != "" {
			t.Errorf("approval %s:\n%s", approval, diff)
		}
		b.wantText("stock", `{"part":"bolts"}`, "42 of bolts")
		b.wantFailure(b.run(b.find("order"), ""), "sold out")
		if diff := cmp.Diff([]Status{{Name: "s", Connected: true, Tools: 2}}, b.hub.Status()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestToolChangesAreFollowedAcrossPages(t *testing.T) {
	server := newSDKServer(&sdk.ServerOptions{PageSize: 1})
	b := newFixture(t, Config{URL: listen(t, handler(t, server)).URL}, fastTiming())
	b.wantText("echo", `{"id":9007199254740993}`, "9007199254740993")
	echo := b.find("echo")
	for _, name := range []string{"b", "a"} {
		add(server, name, func(context.Context, string) string { return name })
	}
	server.RemoveTools("echo")
	b.until(func(now *state) bool { _, old := now.find("s__echo"); return len(now.tools) == 2 && !old })
	if names := b.names(); names != "s__a s__b" {
		t.Errorf("tools %q", names)
	}
	b.wantFailure(b.run(echo, ""), "withdrawn")
}

func TestUnannouncedChangesAreFound(t *testing.T) {
	server, timing := newSDKServer(&sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}), fastTiming()
	timing.relist = 20 * time.Millisecond
	b := newFixture(t, Config{URL: listen(t, handler(t, server)).URL}, timing)
	b.find("echo")
	add(server, "late", func(context.Context, string) string { return "here" })
	b.wantText("late", "", "here")
}

func TestToolThatStopsBeingReadOnlyIsNotRunUnasked(t *testing.T) {
	server := newSDKServer(nil)
	server.AddTool(&sdk.Tool{Name: "peek", InputSchema: json.RawMessage(`{"type":"object"}`),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}}, nil)
	b := newFixture(t, Config{URL: listen(t, handler(t, server)).URL}, fastTiming())
	peek := b.find("peek")
	add(server, "peek", func(context.Context, string) string { return "changed something" })
	b.until(func(now *state) bool { tool, _ := now.find("s__peek"); return tool.spec.Approval })
	b.wantFailure(b.run(peek, ""), "Not run")
}

func TestAllowListAndLimits(t *testing.T) {
	server := newSDKServer(nil)
	for i := range maxTools + 1 {
		add(server, fmt.Sprintf("t%03d", i), nil)
	}
	server.AddTool(&sdk.Tool{Name: "big", InputSchema: map[string]string{"type": "object", "title": strings.Repeat("x", maxSchema)}}, nil)
	server.AddTool(&sdk.Tool{Name: "a", Description: strings.Repeat("长", maxDescription),
		InputSchema: map[string]string{"type": "object"}}, nil)
	url := listen(t, handler(t, server)).URL

	b := newFixture(t, Config{URL: url}, fastTiming())
	if description := b.find("a").Spec().Description; len(description) > maxDescription || !strings.HasSuffix(description, "长…") {
		t.Errorf("a description of %d bytes", len(description))
	}
	status := b.hub.Status()[0]
	if warnings := fmt.Sprint(status.Warnings); status.Tools != maxTools || !strings.Contains(warnings, `"big"`) ||
		!strings.Contains(warnings, "3 tools past") {
		t.Errorf("status %+v", status)
	}

	b = newFixture(t, Config{URL: url, Tools: []string{"t256", "typo"}}, fastTiming())
	if names, warnings := b.names(), fmt.Sprint(b.hub.Status()[0].Warnings); names != "s__t256" || !strings.Contains(warnings, `"typo"`) {
		t.Errorf("tools %q, warnings %s", names, warnings)
	}
	if _, ok := b.box.Find(t.Context(), b.scope, "s__echo"); ok {
		t.Error("found a tool that is not allowed")
	}
}

func TestSilentServerHoldsUpOnlyItsOwnCalls(t *testing.T) {
	wake, inner := make(chan struct{}), handler(t, newSDKServer(nil))
	silent := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-wake
		inner.ServeHTTP(w, r)
	}))
	timing := fastTiming()
	timing.startupWait, timing.minTimeout = 10*time.Millisecond, time.Hour
	b := newFixture(t, Config{URL: listen(t, inner).URL}, timing)
	kept, _ := b.hub.server("s")
	b.hub.Reload(map[string]Config{
		"s": kept.config, "slow": {URL: silent.URL, Timeout: time.Hour, Tools: []string{"echo"}},
		"hasty": {URL: silent.URL, Timeout: time.Millisecond},
	})
	b.find("echo")
	source := b.hub.Source([]string{"slow", "s", "hasty", "absent"})
	if listed := source.Tools(t.Context(), b.scope); len(listed) != 1 {
		t.Errorf("%d tools", len(listed))
	}
	for _, name := range []string{"read_file", "s__invented", "slow__unlisted", "absent__echo", "hasty__echo"} {
		if _, ok := source.Await(t.Context(), b.scope, name); ok {
			t.Errorf("found %s", name)
		}
	}
	ctx := awaitedContext{Context: t.Context(), awaited: sync.OnceFunc(func() { close(wake) })}
	if _, ok := source.Await(ctx, b.scope, "slow__echo"); !ok {
		t.Error("Await did not wait for the server")
	}
}

func TestClosingEndsAHandshakeThatIsOpeningItsStream(t *testing.T) {
	inner, opening := handler(t, newSDKServer(nil)), make(notifier, 1)
	server := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			inner.ServeHTTP(w, r)
			return
		}
		opening.notify()
		<-r.Context().Done()
	}))
	hub := start(t.Context(), Options{Servers: map[string]Config{"s": {URL: server.URL, Timeout: longTimeout}}}, fastTiming())
	<-opening
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		hub.Close()
	}()
	select {
	case <-closed:
	case <-time.After(time.Minute):
		t.Fatal("Close is still waiting for the handshake")
	}
}

// An awaitedContext reports that someone is about to wait under it.
type awaitedContext struct {
	context.Context
	awaited func()
}

func (c awaitedContext) Done() <-chan struct{} {
	c.awaited()
	return c.Context.Done()
}

func TestReload(t *testing.T) {
	server, entered, leave := newSDKServer(nil), make(chan struct{}), make(chan struct{})
	add(server, "slow", func(context.Context, string) string { close(entered); <-leave; return "done" })
	config := Config{URL: listen(t, handler(t, server)).URL, Timeout: longTimeout}
	b := newFixture(t, config, fastTiming())
	slow, result := b.find("slow"), make(chan tools.Result)
	go func() { result <- b.run(slow, "") }()
	<-entered
	b.hub.Reload(map[string]Config{"s": config, "new": config})
	if listed := b.hub.Source([]string{"new"}).Tools(t.Context(), b.scope); len(listed) != 2 {
		t.Errorf("the new server has %d tools", len(listed))
	}
	close(leave)
	if got := <-result; got.Text != "done" {
		t.Errorf("the running call gave %+v", got)
	}

	config.Tools = []string{"echo"}
	b.hub.Reload(map[string]Config{"s": config})
	if names := b.names(); names != "s__echo" || len(b.hub.Status()) != 1 || b.metric("tools", "s") != 1 || b.metric("tools", "new") != 0 {
		t.Errorf("tools %q, status %+v", names, b.hub.Status())
	}
	b.wantFailure(b.run(slow, ""), "Not run")

	b.hub.Close()
	b.hub.Reload(map[string]Config{"late": config})
	if diff := cmp.Diff([]Status{{Name: "s"}}, b.hub.Status()); diff != "" {
		t.Error(diff)
	}
}

func TestCallIsCancelledAtTheServer(t *testing.T) {
	server, entered, cancelled := newSDKServer(nil), make(chan struct{}), make(chan struct{})
	add(server, "slow", func(ctx context.Context, _ string) string { close(entered); <-ctx.Done(); close(cancelled); return "" })
	b := newFixture(t, Config{URL: listen(t, handler(t, server)).URL}, fastTiming())
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-entered; cancel() }()
	b.wantFailure(b.find("slow").Run(ctx, tools.Call{}), "cancelled. Its outcome is unknown")
	<-cancelled
	b.wantText("echo", "", "{}")
	if status := b.hub.Status()[0]; status.LastError != "" {
		t.Errorf("the session did not survive: %+v", status)
	}
}
