package scenarios

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// namedAction does what the client's last message names.
func namedAction(r *model.Request) model.Reply {
	last := r.Messages[len(r.Messages)-1]
	looking := model.Call("read_file", map[string]any{"path": "notes.txt"})
	looking.Text, looking.Pace = "Let me look.", 50*time.Millisecond
	switch {
	case last.Text == "fail", last.Role == "tool" && strings.HasSuffix(r.Text("user"), "look, then fail"):
		return model.Reply{Status: http.StatusNotFound, Delay: 200 * time.Millisecond}
	case last.Role == "tool":
		return model.Reply{Text: "It says: " + strings.TrimLeft(last.Text, " 1\t|:"), Pace: 50 * time.Millisecond}
	case last.Text == "read", last.Text == "look, then fail":
		return looking
	case last.Text == "write":
		return writesThenAnswers(r)
	case last.Text == "endless":
		return model.Reply{Text: strings.Repeat("on and on ", 5000), Pace: 100 * time.Millisecond}
	}
	var roles []string
	for _, m := range r.Messages {
		roles = append(roles, m.Role)
	}
	return model.Reply{Text: fmt.Sprintf("%s; brief %v; images %d; read %v",
		strings.Join(roles, " "), strings.Contains(r.Text("system"), "BE BRIEF"), last.Images, strings.Contains(r.Text("tool"), "在文件里"))}
}

func TestOpenAIsClientUsesAnAgent(t *testing.T) {
	node := needs.NodePackage(t, "openai")
	s := start(t, withToken(rig.Options{Script: namedAction, Config: rig.Config{
		"models.main.vision":   "true",
		"agents.default.tools": []string{"read_file", "write_file"}, "agents.default.approval.write_file": "always",
		"agents.poor.model": "main", "agents.poor.budget.daily_tokens": 1,
	}}))
	s.must(s.WriteFile("notes.txt", "在文件里"))
	if out, err := exec.CommandContext(t.Context(), node, "openai_client.js", s.HTTPURL+"/v1", operatorToken).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	if !eventually(patience, func() bool {
		return slices.ContainsFunc(s.Model.Requests(), func(r model.Request) bool { return r.HungUp })
	}) {
		t.Error("the model wrote on for a client that had gone")
	}
	s.awaitMetric(0, "gatewayd_turns_active")
	failures := 0
	for _, r := range s.Model.Requests() {
		if r.Messages[len(r.Messages)-1].Text == "fail" {
			failures++
		}
	}
	if failures != 2 {
		t.Errorf("two requests that failed made %d model calls", failures)
	}
	left, _ := filepath.Glob(filepath.Join(s.Workspace(), "attachments", "*"))
	if _, err := os.Stat(filepath.Join(s.Workspace(), "note.txt")); err == nil || len(left) > 0 {
		t.Errorf("a call ran with no approval, or %v were left behind", left)
	}
	api := s.operator()
	api.Get("/audit").Expect(t, "items.*.action", "tool.finished,tool.started,approval.no_approver,tool.finished,tool.started")
	api.Get("/usage?by=person").Expect(t, "items.*.key", "@operator")
	api.Get("/conversations").Expect(t, "items", "[]")
}
