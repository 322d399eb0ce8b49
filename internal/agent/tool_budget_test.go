package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// manyTools returns read_file and count tools of the server "erp".
func manyTools(count int) []tools.Spec {
	server := tools.Server{Name: "erp", Description: "The ERP.", Instructions: "Search first.\nThen read."}
	specs := []tools.Spec{{Name: "read_file"}}
	for i := range count {
		description := fmt.Sprintf("The ERP.\n\nPrints report %d, on topic%d.\nMore detail.", i, i)
		specs = append(specs, tools.Spec{Name: fmt.Sprintf("erp__report%04d", i), Description: description, Server: server})
	}
	return specs
}

func requestWith(specs []tools.Spec, window int, entries ...transcript.Entry) (req llm.Request, names []string) {
	newToolBudget(Config{}, window).addTools(&req, specs, entries)
	for _, tool := range req.Tools {
		names = append(names, tool.Name)
	}
	return req, names
}

func TestToolsBeyondTheBudgetGoIntoAnIndex(t *testing.T) {
	for _, c := range []struct {
		count, window, described int
		index                    string
	}{
		{127, 128_000, 128, ""},
		{128, 128_000, 2, "Server erp, 128 tools. The ERP.\n- erp__report0000: Prints report 0, on topic0.\n- "},
		{127, 8_000, 2, "Server erp, 127 tools."},
		{1300, 128_000, 2, "The ERP.\nerp__report0000\nerp__report0001"},
		{13000, 128_000, 2, "Server erp, 13000 tools."},
	} {
		req, names := requestWith(manyTools(c.count), c.window)
		indexed := slices.Contains(names, loaderName)
		if len(names) != c.described || indexed != (c.index != "") || !strings.Contains(req.System, c.index) {
			t.Errorf("%+v: %d tools, and the prompt %.600q", c, len(names), req.System)
		}
		if strings.Count(req.System, "> Search first.\n> Then read.") != 1 || overheadTokens(req) > c.window/3 {
			t.Errorf("%+v: %d tokens, and the prompt %.600q", c, overheadTokens(req), req.System)
		}
	}
}

func TestTheMostRecentlyUsedToolsAreDescribed(t *testing.T) {
	specs := manyTools(300)
	var entries []transcript.Entry
	for _, spec := range specs[1:201] {
		entries = append(entries, transcript.Entry{Result: &transcript.Result{Loaded: []string{spec.Name, "gone__tool"}}})
	}
	entries = append(entries, transcript.Entry{Assistant: &transcript.Assistant{Calls: []transcript.Call{{Name: "erp__report0000"}}}})
	req, names := requestWith(specs, 128_000, entries...)
	for name, want := range map[string]bool{"read_file": true, "erp__report0000": true, "erp__report0001": false, "erp__report0199": true} {
		if slices.Contains(names, name) != want {
			t.Errorf("%s is described: %v", name, !want)
		}
	}
	if before, _ := requestWith(specs, 128_000); len(names) != defaultMaxTools || req.System != before.System {
		t.Errorf("%d tools are described, or loading changed the system prompt", len(names))
	}
}

func TestBatchesHoldEveryToolWithinTheBudget(t *testing.T) {
	seen := map[string]bool{}
	for _, batch := range ToolBatches(Config{MaxTools: 50}, 128_000, manyTools(120)) {
		for _, tool := range batch {
			seen[tool.Name] = true
		}
		if len(batch) > 50 {
			t.Errorf("a batch has %d tools", len(batch))
		}
	}
	if len(seen) != 122 {
		t.Errorf("the batches hold %d tools", len(seen))
	}
}

// listedTools is a toolbox that can only list.
type listedTools struct {
	Toolbox
	specs []tools.Spec
}

func (b listedTools) List(context.Context, tools.Scope) []tools.Spec { return b.specs }

func TestLoadingTools(t *testing.T) {
	loader, _ := withLoader{listedTools{specs: manyTools(200)}}.Find(t.Context(), tools.Scope{}, loaderName)
	for arguments, want := range map[string]string{
		`{"names":["erp__report0007","report0008","erp__report0007","nothing"]}`: "erp__report0007 erp__report0008",
		`{"query":"TOPIC150 missing"}`:                                           "erp__report0150",
		`{"names":["read_file"]}`:                                                "",
		`{}`:                                                                     "",
	} {
		result := loader.Run(t.Context(), tools.Call{Arguments: json.RawMessage(arguments)})
		if strings.Join(result.Loaded, " ") != want || result.Failed != (want == "") {
			t.Errorf("%s gave %+v", arguments, result)
		}
	}
}
