package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/transcript"
)

func TestFeishuToolsStayUnder4000Tokens(t *testing.T) {
	total := 0
	for _, tool := range new(daemon).feishuToolDefinitions() {
		var schema bytes.Buffer
		if err := json.Compact(&schema, tool.Schema); err != nil {
			t.Fatalf("%s: %v", tool.Name, err)
		}
		tokens := transcript.EstimateTokens(tool.Name + tool.Description + schema.String())
		t.Logf("%s: %d tokens", tool.Name, tokens)
		total += tokens
	}
	if total >= 4000 {
		t.Errorf("the tools take %d tokens", total)
	}
}

func TestEachArgumentOfAFeishuToolIsTakenByAnAction(t *testing.T) {
	for _, tool := range new(daemon).feishuToolDefinitions() {
		var schema struct{ Properties map[string]json.RawMessage }
		if err := json.Unmarshal(tool.Schema, &schema); err != nil {
			t.Fatalf("%s: %v", tool.Name, err)
		}
		delete(schema.Properties, "action")
		if offered := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(offered, tool.Arguments()) {
			t.Errorf("%s offers %q, and its actions take %q", tool.Name, offered, tool.Arguments())
		}
	}
}

func TestTheManualListsEachFeishuToolsScopes(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/feishu-tools.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range new(daemon).feishuToolDefinitions() {
		row := "| `" + tool.Name + "` | `" + strings.Join(tool.Scopes, "`, `") + "` |"
		if !bytes.Contains(manual, []byte(row)) {
			t.Errorf("docs/reference/feishu-tools.md lacks the row\n%s", row)
		}
	}
}
