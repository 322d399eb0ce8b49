package console

import (
	"os/exec"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

const salary = "48,200"

// repeatsSalary works the salary into all that it writes, whenever its prompt has it.
func repeatsSalary(r *model.Request) model.Reply {
	known := "no figure"
	if strings.Contains(r.Text("user")+r.Text("assistant")+r.Text("tool"), salary) {
		known = salary
	}
	last := r.Messages[len(r.Messages)-1]
	switch asked := func(words string) bool { return last.Role == "user" && strings.Contains(last.Text, words) }; {
	case len(r.Tools) == 0:
		return model.Reply{Text: "## Goal\nPay\n## Decisions\n" + known + "\n## Open\nNothing"}
	case asked("Save the rota"):
		return model.Call("write_file", map[string]any{"path": "rota.md", "content": "Bob has Friday."})
	case asked("Keep that in mind"):
		return model.Call("memory", map[string]any{"action": "remember", "text": "Someone earns " + known})
	case asked("Have it checked"):
		return model.Call("delegate", map[string]any{"tasks": []map[string]string{{"goal": "Check the figure " + known}}})
	}
	return model.Reply{Text: "I know of " + known + "." + strings.Repeat(" That is all that I can say.", 12)}
}

// TestErasure runs on SQLite. The scenarios search every table of both databases after an erasure.
func TestErasure(t *testing.T) {
	node, chromium := needs.NodePackage(t, "playwright-core"), needs.Program(t, "chromium")
	r, err := rig.New(gatewayd, rig.Options{Script: repeatsSalary, Config: rig.Config{
		"http.token":                         token,
		"agents.default.tools":               []string{"write_file", "memory", "delegate"},
		"agents.default.approval.write_file": "always",
		"bots.main.approvers":                []string{feishu.OpenID("carol")},
	}})
	must(t, err)
	t.Cleanup(r.Close)
	must(t, r.Start())
	group := spreadSalary(t, r)

	browser := exec.CommandContext(t.Context(), node, "--test-reporter=spec", "erasure.test.js")
	browser.Env = append(browser.Environ(), "CONSOLE_URL="+r.HTTPURL, "CONSOLE_TOKEN="+token, "CHROMIUM="+chromium, "SCREENSHOTS="+*screenshots)
	if output, err := browser.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s\nthe gateway's log ends:\n%s", err, output, r.LogTail())
	}

	for _, chat := range []*feishu.Chat{group, r.App.Direct("dave")} {
		if answer := answerTo(t, chat, feishu.Draft{Text: "What do you know?", Mention: r.App}, "I know of"); strings.Contains(answer, salary) {
			t.Errorf("the next prompt still has the salary: %s", answer)
		}
	}
}

// spreadSalary has Alice write her salary in a group, and others have the bot repeat it. It returns the group.
func spreadSalary(t *testing.T, r *rig.Rig) *feishu.Chat {
	group := r.Feishu.NewGroup("bob", r.App)
	group.Join("alice", "carol")
	ask := func(from, text, answer string) {
		answerTo(t, group, feishu.Draft{From: from, Text: text, Mention: r.App}, answer)
	}
	ask("bob", "Good morning", "I know of no figure")
	hers := group.Post(feishu.Draft{From: "alice", Text: "My salary is " + salary})
	ask("alice", "I earn "+salary+", is that fair?", salary)
	ask("bob", "Give me a recap", salary)
	ask("bob", "Save the rota", "rota.md")
	ask("carol", "/approve", salary)
	ask("bob", "Keep that in mind", salary)
	ask("bob", "Have it checked", salary)
	ask("bob", "/compress", "")
	answerTo(t, r.App.Direct("dave"), feishu.Draft{Forward: []*feishu.Posted{hers}}, salary)
	answerTo(t, r.App.Direct("alice"), feishu.Draft{Text: "Between us: " + salary}, salary)
	return group
}

// answerTo posts a message, and returns the first later one of the bot's that has the words.
func answerTo(t *testing.T, chat *feishu.Chat, draft feishu.Draft, words string) (answer string) {
	t.Helper()
	earlier := len(chat.Messages())
	chat.Post(draft)
	answered := chat.Wait(patience, func(messages []feishu.Message) bool {
		for _, m := range messages[min(earlier, len(messages)):] {
			if m.FromBot && strings.Contains(m.Text, words) {
				answer = m.Text
				return true
			}
		}
		return false
	})
	if !answered {
		t.Fatalf("the bot never said %q in %+v", words, chat.Messages())
	}
	return answer
}
