package agent

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// serverTools is a toolbox that lists these tools.
type serverTools struct {
	Toolbox
	names []string
}

func (b serverTools) List(context.Context, tools.Scope) (specs []tools.Spec) {
	for _, name := range b.names {
		specs = append(specs, tools.Spec{Name: name, Server: tools.Server{Name: "any"}})
	}
	return specs
}

func TestASloppyCallOfTheLoaderRuns(t *testing.T) {
	box := withLoader{serverTools{tools.NewToolbox(tools.ToolboxOptions{}), []string{"crm__search", "erp__get_order", "erp__search"}}}
	for _, c := range []struct {
		name, arguments string
		want            []string
	}{
		{"load_tools", `{"names":"[\"erp__search\"]"}`, []string{"erp__search"}},
		{"functions.load_tools", `{"names":"erp__search",}`, []string{"erp__search"}},
		{"LoadTools", `{"names":["erp.getOrder"],"query":null}`, []string{"erp__get_order"}},
		{"load_tools", `{"names":["search"]}`, []string{"crm__search", "erp__search"}},
	} {
		calls := []transcript.Call{{Name: c.name, Arguments: c.arguments}}
		box.RepairCalls(t.Context(), tools.Scope{}, calls)
		arguments := json.RawMessage(calls[0].Arguments)
		tool, found := box.Find(t.Context(), tools.Scope{}, calls[0].Name)
		if err := box.CheckArguments(loaderSpec, arguments); err != nil || !found {
			t.Fatalf("%+v became %+v: %v", c, calls[0], err)
		}
		if result := tool.Run(t.Context(), tools.Call{Arguments: arguments}); !slices.Equal(result.Loaded, c.want) {
			t.Errorf("%+v: %s", c, result.Text)
		}
	}
}
