// Package console runs the console in headless Chromium against the real binary. This side
// plays Feishu and the model; console.test.js plays the operator.
package console

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

const (
	token    = "a token & more" // a link must escape it
	patience = time.Minute
)

var (
	gatewayd    rig.Target
	screenshots = flag.String("screenshots", "", "a folder in which to save a picture of each page")
)

func TestMain(m *testing.M) { os.Exit(rig.RunTests(m, &gatewayd)) }

func TestConsole(t *testing.T) {
	node, chromium := needs.NodePackage(t, "playwright-core"), needs.Program(t, "chromium")
	r, err := rig.New(gatewayd, rig.Options{Script: script, Config: rig.Config{
		"http.token":                         token,
		"agents.default.tools":               []string{"read_file", "write_file", "send_file", "delegate"},
		"agents.default.approval.write_file": "always",
		"bots.main.allow_users":              []string{feishu.OpenID("bob"), feishu.OpenID("dave"), feishu.OpenID("erin"), feishu.OpenID("frank")},
		"agents.default.approval_timeout":    "1h",
		"bots.main.admins":                   []string{feishu.OpenID("alice")},
	}})
	must(t, err)
	t.Cleanup(r.Close)
	must(t, r.WriteFile("deploy.log", deployLog))
	addKnowledge(t, r)
	must(t, r.Start())
	talkOnFeishu(t, r)

	browser := exec.CommandContext(t.Context(), node, "--test-reporter=spec", "console.test.js")
	browser.Env = append(browser.Environ(), "CONSOLE_URL="+r.HTTPURL, "CONSOLE_TOKEN="+token, "CHROMIUM="+chromium, "SCREENSHOTS="+*screenshots)
	output, err := browser.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s\nthe gateway's log ends:\n%s", err, output, r.LogTail())
	}
	t.Logf("%s", output)

	// What the operator did must have reached Feishu.
	await(t, r.App.Direct("alice"), "Saved the note")
	await(t, r.App.Direct("dave"), "You said: are you there?")
	r.App.Direct("carol").Say("and now?")
	await(t, r.App.Direct("carol"), "You said: and now?")
}

// talkOnFeishu leaves something for each page to show.
func talkOnFeishu(t *testing.T, r *rig.Rig) {
	busy := r.Feishu.NewGroup("grace", r.App)
	for range 51 { // more than a page
		<-busy.Say("chatter").Events[0].Settled()
	}
	group := r.Feishu.NewGroup("alice", r.App)
	group.Post(feishu.Draft{From: "bob", Text: "lunch, anyone?"})
	group.Post(feishu.Draft{From: "bob", Text: "Why did last night's deploy fail?", Mention: r.App})
	await(t, group, "The migration")

	for person, text := range map[string]string{"bob": "请帮我看看下周的发布计划", "erin": hostile} {
		r.App.Direct(person).Say(text)
		await(t, r.App.Direct(person), "You said")
	}
	r.App.Direct("carol").Say("may I?")
	r.App.Direct("frank").Say("Find the missing file")
	await(t, r.App.Direct("frank"), "")

	r.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Code: 230013, Msg: "Bot has NO availability to this user.", Carrying: "are you there?", Times: 1})
	r.App.Direct("dave").Say("are you there?")
	await(t, r.App.Direct("dave"), "could not deliver")

	r.App.Direct("alice").Say("Write a note for the next shift")
	await(t, r.App.Direct("alice"), "notes.md")
}

func await(t *testing.T, chat *feishu.Chat, words string) {
	t.Helper()
	says := func(m feishu.Message) bool { return m.FromBot && strings.Contains(m.Text, words) }
	if !chat.Wait(patience, func(messages []feishu.Message) bool { return slices.ContainsFunc(messages, says) }) {
		t.Fatalf("the bot never said %q in %+v", words, chat.Messages())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
