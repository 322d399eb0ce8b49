package main

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/tools"
	"gatewayd/test/model"
)

func wantDoctor(t *testing.T, wantStatus int, pattern string) {
	t.Helper()
	status, stdout, stderr := runCommand(t, "doctor")
	if status != wantStatus || !regexp.MustCompile(pattern).MatchString(stdout) {
		t.Errorf("got status %d, want %d and %s in:\n%s%s", status, wantStatus, pattern, stdout, stderr)
	}
}

func TestDoctorSendsTheAgentsRealTools(t *testing.T) {
	var offered []model.Tool
	for i := range 130 {
		offered = append(offered, model.Tool{Name: fmt.Sprint("report", i)})
	}
	offered[0].Schema = map[string]any{"type": "object", "anyOf": []any{map[string]any{"required": []string{"a"}}}}
	server, err := model.ListenMCP("127.0.0.1:0", offered...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	builtIn := slices.DeleteFunc(tools.BuiltIn(), func(name string) bool { return name == "shell" || name == "web_search" })
	configure := func(refuses func(*model.Request) bool) {
		provider := serveScript(t, func(r *model.Request) model.Reply {
			if refuses(r) {
				return model.Reply{Status: http.StatusBadRequest, Text: "not today"}
			}
			return capableModel(r)
		})
		chdirToConfig(t, fmt.Sprintf(`
models: {main: {base_url: %q, name: chat}}
mcp_servers: {erp: {url: %q}}
agents: {default: {mcp: [erp], tools: [%s]}}`, provider.URL, server.URL, strings.Join(builtIn, ", ")))
	}

	configure(func(r *model.Request) bool { return slices.Contains(r.Tools, "erp__report99") })
	count := len(offered) + len(builtIn)
	wantDoctor(t, 0, fmt.Sprintf(`warn +model main +tools of agent default: erp__report99 is left out.*not today.*\n`+
		`ok .*it takes %d of %d.*index`, count-1, count))

	configure(func(r *model.Request) bool { return len(r.Tools) > 100 })
	wantDoctor(t, 1, `FAIL +model main +tools of agent default: .*max_tools`)
}

func TestDoctorNamesTheNearestModel(t *testing.T) {
	server, err := model.Listen("127.0.0.1:0", model.Options{
		Models: []string{"deepseek-v4-pro", "deepseek-flash"},
		Script: func(*model.Request) model.Reply {
			return model.Reply{Status: http.StatusBadRequest, Text: "No such thing."}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	chdirToConfig(t, fmt.Sprintf(`models: {main: {base_url: %q, name: deepseek-chat}}`, server.URL))
	wantDoctor(t, 1, `FAIL.*does not list deepseek-chat, and the nearest that it lists is deepseek-flash`)
}

func TestNearestModelName(t *testing.T) {
	names := []string{"anthropic/claude-sonnet-5", "gemini-3-pro", "gemma-3", "gpt-4", "gpt-5.5", "kimi-k2.6", "kimi-k3", "MiniMax-M3"}
	for wanted, want := range map[string]string{
		"claude-sonet-5": "anthropic/claude-sonnet-5", "gemini-2.5-pro": "gemini-3-pro", "gpt-5": "gpt-5.5",
		"kimi-k2.5": "kimi-k2.6", "minimax-m3": "MiniMax-M3", "jimi-k3": "kimi-k3",
	} {
		sortByNearness(names, wanted)
		if names[0] != want {
			t.Errorf("the nearest to %s is %s, want %s", wanted, names[0], want)
		}
	}
}
