package console

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// TestChat runs chat.test.js, which has a daemon of its own.
func TestChat(t *testing.T) {
	node, chromium := needs.NodePackage(t, "playwright-core"), needs.Program(t, "chromium")
	r, err := rig.New(gatewayd, rig.Options{Script: chatScript, Config: rig.Config{
		"http.token":                         token,
		"http.keys":                          []map[string]string{{"name": "other", "token": "the token of another operator", "role": "operator"}},
		"agents.default.tools":               []string{"read_file", "write_file", "send_file"},
		"agents.default.approval.write_file": "always",
	}})
	must(t, err)
	t.Cleanup(r.Close)
	must(t, r.Start())

	browser := exec.CommandContext(t.Context(), node, "--test-reporter=spec", "chat.test.js")
	browser.Env = append(browser.Environ(), "CONSOLE_URL="+r.HTTPURL, "CONSOLE_TOKEN="+token, "CHROMIUM="+chromium, "SCREENSHOTS="+*screenshots)
	output, err := browser.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s\nthe gateway's log ends:\n%s", err, output, r.LogTail())
	}
	t.Logf("%s", output)
}

// wideAnswer is wider than a phone, and its code and table are wider than a desktop's page, even without a Chinese font.
var wideAnswer = "Here is the plan.\n\n```python\ndef release():\n    if ready:\n        ship(" + strings.Repeat("every_service, ", 12) + ")\n```\n\n" +
	"|" + strings.Repeat(" 负责部门 | 完成情况说明 |", 12) + "\n|" + strings.Repeat("---|", 24) + "\n" +
	"|" + strings.Repeat(" 平台研发部 | 已完成评审，等待发布 |", 12) + "\n\n" +
	"- [x] 完成评审\n- [ ] Ship it\n\n"

// chatScript is script with the answers that only the chat's tests need.
func chatScript(r *model.Request) model.Reply {
	last := r.Messages[len(r.Messages)-1]
	switch has := func(words string) bool { return last.Role == "user" && strings.Contains(last.Text, words) }; {
	case has("Return the picture"):
		_, path, _ := strings.Cut(last.Text, "saved in the workspace as ")
		path, _, _ = strings.Cut(path, "]")
		return model.Reply{Text: "Here it is: ![it](" + path + ")"}
	case has("Attached file"):
		return model.Reply{Text: fmt.Sprintf("Pictures: %d. %s", last.Images, last.Text)}
	case has("wide and endless"):
		var steps strings.Builder
		for i := range 3000 {
			fmt.Fprintf(&steps, "Step %d follows.\n\n", i)
		}
		return model.Reply{Text: wideAnswer + steps.String(), Pace: 50 * time.Millisecond}
	case has("wide"):
		return model.Reply{Text: wideAnswer}
	case has("unknown model"):
		return model.Reply{Status: http.StatusNotFound, Text: "The model `test-model` does not exist <b>here</b>"}
	case has("two files"):
		reply := model.Call("write_file", map[string]any{"path": "first.md", "content": "1"})
		reply.Calls = append(reply.Calls, model.Call("write_file", map[string]any{"path": "second.md", "content": "2"}).Calls...)
		return reply
	}
	return script(r)
}
