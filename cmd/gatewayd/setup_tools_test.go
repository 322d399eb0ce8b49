package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestSetupAddsTheChosenFeishuTools(t *testing.T) {
	chdirToFreshMachine(t)
	t.Setenv("FEISHU_APP_SECRET", "secret")
	t.Setenv("DEEPSEEK_API_KEY", "key")
	command := strings.Fields("setup --provider deepseek --model chat --skip-model-check --app-id cli_1 --feishu-tools")

	status, _, stderr := runCommand(t, append(command, "calender")...)
	if status == exitDone || !strings.Contains(stderr, "calendar, tasks") || len(filesHere(t)) > 0 {
		t.Fatalf("got status %d: %s", status, stderr)
	}

	status, stdout, stderr := runCommand(t, append(command, "tasks,feishu_people")...)
	var pasted struct{ Scopes struct{ User []string } }
	if err := json.Unmarshal([]byte(regexp.MustCompile(`\{"scopes.*`).FindString(stdout)), &pasted); status != exitDone || err != nil {
		t.Fatalf("got status %d and %v:\n%s%s", status, err, stdout, stderr)
	}
	if scopes := pasted.Scopes.User; !slices.Contains(scopes, "task:task:write") || slices.Contains(scopes, "search:message") {
		t.Errorf("it asks for %q", scopes)
	}
	tools := writtenConfig(t, "gatewayd.yaml").Agents["default"].Tools
	if !slices.Equal(tools[len(tools)-2:], []string{"feishu_people", "feishu_tasks"}) {
		t.Errorf("the agent has %q", tools)
	}
}
