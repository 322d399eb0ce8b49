package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/model"
	"gatewayd/test/rig"
)

func TestMCPTool(t *testing.T) {
	server, err := model.ListenMCP("127.0.0.1:0", model.Tool{
		Name: "stock", Description: "Counts a part in the warehouse.", ReadOnly: true,
		Schema: map[string]any{"type": "object", "properties": map[string]any{"part": map[string]any{"type": "string"}}},
		Run: func(_ context.Context, arguments map[string]any) (string, error) {
			return fmt.Sprint("42 of ", arguments["part"]), nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	s := start(t, rig.Options{
		Config: rig.Config{"mcp_servers.warehouse.url": server.URL, "agents.default.mcp": []string{"warehouse"}},
		Script: func(r *model.Request) model.Reply {
			tool := slices.IndexFunc(r.Tools, func(name string) bool { return strings.HasSuffix(name, "stock") })
			switch {
			case strings.Contains(r.Text("tool"), "42 of bolts"):
				return helpful(r)
			case tool < 0 || r.Text("tool") != "":
				return model.Reply{Text: fmt.Sprintf("I have the tools %v and was told %q.", r.Tools, r.Text("tool"))}
			}
			return model.Call(r.Tools[tool], map[string]any{"part": "bolts"})
		},
	})
	s.awaitMetric(1, "gatewayd_mcp_connected")
	s.ask(1)
}

func TestAToolLoadedFromTheIndexOutlastsARestart(t *testing.T) {
	const wanted = "erp__report77"
	var tools []model.Tool
	for i := range 130 {
		tools = append(tools, model.Tool{
			Name: fmt.Sprint("report", i), Description: fmt.Sprintf("Prints report %d.", i), ReadOnly: true,
			Run: func(context.Context, map[string]any) (string, error) { return fmt.Sprint("figures ", i), nil },
		})
	}
	server, err := model.ListenMCP("127.0.0.1:0", tools...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	s := start(t, rig.Options{
		Config: rig.Config{"mcp_servers.erp.url": server.URL, "agents.default.mcp": []string{"erp"}, "models.main.api": "responses"},
		Script: func(r *model.Request) model.Reply {
			last := r.Messages[len(r.Messages)-1]
			switch {
			case last.Role == "tool" && last.Text == "figures 77":
				return helpful(r)
			case slices.Contains(r.Tools, wanted):
				return model.Call(wanted, map[string]any{})
			case strings.Contains(r.Text("system"), wanted+": Prints report 77.") && r.Text("tool") == "":
				return model.Call("load_tools", map[string]any{"names": []string{wanted}})
			}
			return model.Reply{Text: fmt.Sprintf("I have the tools %v and was told %q.", r.Tools, r.Text("tool"))}
		},
	})
	s.awaitMetric(1, "gatewayd_mcp_connected")
	s.ask(1)
	s.restart()
	s.awaitMetric(1, "gatewayd_mcp_connected")
	s.ask(2)
}
