package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"gatewayd/internal/tools"
)

// longTimeout is a limit that only a failing test reaches.
const longTimeout = time.Minute

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "play" {
		runHelperServer(os.Args[2])
		return
	}
	goleak.VerifyTestMain(m)
}

func fastTiming() timing {
	return timing{
		startupWait:  longTimeout,
		minTimeout:   longTimeout,
		ping:         time.Hour,
		relist:       time.Hour,
		firstBackoff: 5 * time.Millisecond,
		maxBackoff:   50 * time.Millisecond,
	}
}

// fixture is a hub with one server, named "s", behind a box as an agent has it.
type fixture struct {
	*testing.T
	hub      *Hub
	box      *tools.Toolbox
	scope    tools.Scope
	registry *prometheus.Registry
	logs     *observer.ObservedLogs
}

func newFixture(t *testing.T, config Config, timing timing) *fixture {
	if config.Timeout == 0 {
		config.Timeout = longTimeout
	}
	core, logs := observer.New(zap.DebugLevel)
	b := &fixture{T: t, scope: tools.Scope{Workspace: t.TempDir()}, registry: prometheus.NewRegistry(), logs: logs}
	options := Options{Servers: map[string]Config{"s": config}, Log: zap.New(core), Metrics: b.registry, Version: "test"}
	b.hub = start(context.Background(), options, timing)
	t.Cleanup(b.hub.Close)
	b.box = tools.NewToolbox(tools.ToolboxOptions{Sources: []tools.Source{b.hub.Source([]string{"s"})}})
	return b
}

func (b *fixture) names() string {
	var names []string
	for _, spec := range b.box.List(b.Context(), b.scope) {
		names = append(names, spec.Name)
	}
	return strings.Join(names, " ")
}

func (b *fixture) find(name string) tools.Tool {
	b.Helper()
	b.until(func(now *state) bool { _, ok := now.find("s__" + name); return ok })
	tool, ok := b.box.Find(b.Context(), b.scope, "s__"+name)
	if !ok {
		b.Fatalf("no tool %s: %+v", name, b.hub.Status())
	}
	return tool
}

func (b *fixture) run(tool tools.Tool, arguments string) tools.Result {
	return tool.Run(b.Context(), tools.Call{Arguments: json.RawMessage(arguments), Scope: b.scope})
}

func (b *fixture) wantText(name, arguments, want string) tools.Result {
	b.Helper()
	result := b.run(b.find(name), arguments)
	if result.Failed || !strings.Contains(result.Text, want) {
		b.Fatalf("%s gave %+v, want %q", name, result, want)
	}
	return result
}

func (b *fixture) wantFailure(result tools.Result, want string) {
	b.Helper()
	if !result.Failed || !strings.Contains(result.Text, want) {
		b.Fatalf("got %+v, want a failure with %q", result, want)
	}
}

func (b *fixture) until(ready func(*state) bool) *state {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), longTimeout)
	defer cancel()
	server, _ := b.hub.server("s")
	now := server.await(ctx, ready)
	if !ready(now) {
		b.Fatalf("the server stayed at %+v", b.hub.Status())
	}
	return now
}

func (b *fixture) untilError(want string) {
	b.Helper()
	b.until(func(now *state) bool { return strings.Contains(now.lastError, want) })
}

// metric sums the series of a metric that have the label value.
func (b *fixture) metric(name, label string) (sum float64) {
	families, err := b.registry.Gather()
	if err != nil {
		b.Fatal(err)
	}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			for _, pair := range series.GetLabel() {
				if family.GetName() == "gatewayd_mcp_"+name && pair.GetValue() == label {
					sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
				}
			}
		}
	}
	return sum
}

// newSDKServer has the tool "echo", which returns its arguments as they arrived.
func newSDKServer(options *sdk.ServerOptions) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, options)
	add(server, "echo", func(_ context.Context, arguments string) string { return arguments })
	return server
}

func add(server *sdk.Server, name string, run func(ctx context.Context, arguments string) string) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: run(ctx, string(request.Params.Arguments))}}}, nil
		})
}

func handler(t *testing.T, server *sdk.Server) http.Handler {
	t.Cleanup(func() {
		for session := range server.Sessions() {
			session.Close()
		}
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func listen(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// remoteNames connects once and returns the server's own names for its tools.
func remoteNames(ctx context.Context, config Config) (names []string, _ error) {
	listed, err := listOnce(ctx, config, "")
	for _, tool := range listed.tools {
		names = append(names, tool.name)
	}
	return names, err
}
