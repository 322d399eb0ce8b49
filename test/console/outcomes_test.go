package console

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// scriptWithSummaries is script, and writes a summary when it is asked without tools.
func scriptWithSummaries(r *model.Request) model.Reply {
	if len(r.Tools) == 0 {
		return model.Reply{Text: "## Goal\nTalk\n## Decisions\nNone\n## Open\nNothing"}
	}
	return script(r)
}

func TestOutcomes(t *testing.T) {
	node, chromium := needs.NodePackage(t, "playwright-core"), needs.Program(t, "chromium")
	r, err := rig.New(gatewayd, rig.Options{Script: scriptWithSummaries, Config: rig.Config{
		"http.token":                         token,
		"agents.default.tools":               []string{"write_file"},
		"agents.default.approval.write_file": "always",
		"bots.main.approvers":                []string{feishu.OpenID("alice")},
	}})
	must(t, err)
	t.Cleanup(r.Close)
	hr, err := r.AddBot("hr")
	must(t, err)
	must(t, r.Configure(rig.Config{"bots.hr.admins": nil, "bots.hr.approvers": nil}))
	wrongSecret := []*feishu.Injection{
		r.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Route: "tenant_access_token", Carrying: hr.ID, Status: 200, Code: 10014}),
		r.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Route: "ws/endpoint", Carrying: hr.ID, Status: 200, Code: 1000040345}),
	}
	must(t, r.Launch())

	answerTo(t, r.App.Direct("alice"), feishu.Draft{Text: "Write a note"}, "notes.md")
	answerTo(t, r.App.Direct("alice"), feishu.Draft{Text: "/stop"}, "Stopped")
	answerTo(t, r.App.Direct("bob"), feishu.Draft{Text: strings.Repeat("There is much to say. ", 100)}, "You said")
	answerTo(t, r.App.Direct("bob"), feishu.Draft{Text: "/compress"}, "")
	unavailable := r.Feishu.Inject(feishu.Fault{
		Kind: feishu.Refused, Route: "/im/v1/messages", Code: 230013, Msg: "Bot has NO availability to this user.",
	})
	r.App.Direct("dave").Say("are you there?")
	r.App.Direct("erin").Say("anyone home?")

	// The browser calls this once it has seen the failures.
	mend := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		for _, fault := range append(wrongSecret, unavailable) {
			fault.Lift()
		}
	}))
	defer mend.Close()
	browser := exec.CommandContext(t.Context(), node, "--test-reporter=spec", "outcomes.test.js")
	browser.Env = append(browser.Environ(),
		"CONSOLE_URL="+r.HTTPURL, "CONSOLE_TOKEN="+token, "CHROMIUM="+chromium, "SCREENSHOTS="+*screenshots, "MEND_URL="+mend.URL)
	if output, err := browser.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s\nthe gateway's log ends:\n%s", err, output, r.LogTail())
	}

	answerTo(t, r.App.Direct("dave"), feishu.Draft{Text: "thanks"}, "You said: thanks")
	answerTo(t, r.App.Direct("erin"), feishu.Draft{Text: "again"}, "You said: again")
	for person, want := range map[string]string{"dave": "You said: are you there?|You said: thanks", "erin": "You said: again"} {
		var said []string
		for _, m := range r.App.Direct(person).Messages() {
			if m.FromBot {
				said = append(said, m.Text)
			}
		}
		if got := strings.Join(said, "|"); got != want {
			t.Errorf("%s got %q, want %q", person, got, want)
		}
	}
	answerTo(t, hr.Direct("bob"), feishu.Draft{Text: "Write a note"}, "this bot has no approver")
}
