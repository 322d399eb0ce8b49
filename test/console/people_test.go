package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// The crowd has 300 conversations.
const (
	crowdPeople = 240
	crowdGroups = 60
)

func TestPeople(t *testing.T) {
	node, chromium := needs.NodePackage(t, "playwright-core"), needs.Program(t, "chromium")
	people := []string{"Élodie Marchand", "张伟", "Bob Stone", "Cleo Park", "Dana Cole", "Uma Reed"}
	for i := range crowdPeople {
		people = append(people, colleague(i))
	}
	var allowed []string
	for _, person := range people {
		allowed = append(allowed, feishu.OpenID(person))
	}
	r, err := rig.New(gatewayd, rig.Options{Script: twoCallsScript, Config: rig.Config{
		"http.token":                         token,
		"agents.default.tools":               []string{"read_file", "write_file"},
		"agents.default.approval.write_file": "always",
		"agents.default.approval_timeout":    "1h",
		"bots.main.pacing":                   false, // the crowd need not wait for Feishu's rate limits
		"bots.main.allow_users":              allowed,
		"bots.main.admins":                   []string{feishu.OpenID("Ada King")},
	}})
	must(t, err)
	t.Cleanup(r.Close)
	r.Feishu.SetRateLimits(false)
	must(t, r.Start())
	talkBeforeTheCrowd(t, r)
	talkAsACrowd(t, r)

	// The browser's side posts here when a person is to write on Feishu.
	speaker := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		<-r.App.Direct(req.FormValue("person")).Say(req.FormValue("text")).Events[0].Settled()
	}))
	t.Cleanup(speaker.Close)

	browser := exec.CommandContext(t.Context(), node, "--test-reporter=spec", "people.test.js")
	browser.Env = append(browser.Environ(),
		"CONSOLE_URL="+r.HTTPURL, "CONSOLE_TOKEN="+token, "SPEAKER_URL="+speaker.URL, "CHROMIUM="+chromium, "SCREENSHOTS="+*screenshots)
	output, err := browser.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s\nthe gateway's log ends:\n%s", err, output, r.LogTail())
	}
	t.Logf("%s", output)
}

func colleague(i int) string { return fmt.Sprintf("Colleague %03d", i) }

// twoCallsScript is script, but answers "two files" with two calls that each need approval.
func twoCallsScript(r *model.Request) model.Reply {
	last := r.Messages[len(r.Messages)-1]
	if last.Role != "user" || !strings.Contains(last.Text, "two files") {
		return script(r)
	}
	reply := model.Call("write_file", map[string]any{"path": "first.md", "content": "1"})
	reply.Calls = append(reply.Calls, model.Call("write_file", map[string]any{"path": "other.md", "content": "2"}).Calls...)
	return reply
}

// talkBeforeTheCrowd has the conversations that the operator looks for, which the crowd then pushes to the end of every list.
func talkBeforeTheCrowd(t *testing.T, r *rig.Rig) {
	ask := func(person, text, answer string) {
		<-r.App.Direct(person).Say(text).Events[0].Settled()
		await(t, r.App.Direct(person), answer)
	}
	ask("张伟", "你好", "You said")
	ask("Uma Reed", "Find the missing file", "")

	// Ada approves a call on its card, and never writes to the bot.
	bob := r.App.Direct("Bob Stone")
	bob.Say("Write a note")
	ada := r.App.Direct("Ada King")
	await(t, ada, "notes.md")
	card := ada.Messages()[slices.IndexFunc(ada.Messages(), func(m feishu.Message) bool { return len(m.Buttons) > 0 })]
	_, err := ada.Click("Ada King", card.ID, card.Buttons[0].Label)
	must(t, err)
	await(t, bob, "Saved the note")

	// Nobody in this group addresses the bot, so no turn looks up its name or Lena's.
	quiet := r.Feishu.NewGroup("Lena Quiet", r.App)
	quiet.SetName("Book club")
	<-quiet.Say("chapter three").Events[0].Settled()

	ask("Élodie Marchand", "the pangolin is in the old branch", "You said")
	ask("Élodie Marchand", "/new", "")
	for i := range 34 {
		text := fmt.Sprintf("message %02d", i)
		if i == 2 {
			text += " has the Axolotl (far back)"
		}
		ask("Élodie Marchand", text, "You said: "+text)
	}
}

func talkAsACrowd(t *testing.T, r *rig.Rig) {
	var chats []*feishu.Chat
	for i := range crowdGroups {
		group := r.Feishu.NewGroup(colleague(i), r.App)
		group.SetName(fmt.Sprintf("项目组 %02d", i))
		group.Post(feishu.Draft{Text: "good morning", Mention: r.App})
		group.Say("small talk")
		chats = append(chats, group)
	}
	for i := range crowdPeople {
		r.App.Direct(colleague(i)).Say("hello")
		chats = append(chats, r.App.Direct(colleague(i)))
	}
	for _, chat := range chats {
		await(t, chat, "You said")
	}
}
