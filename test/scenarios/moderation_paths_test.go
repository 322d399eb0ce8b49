package scenarios

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// These scenarios follow the ways to and from a model that are no person's message and no answer.

func maskAndBlock() rig.Config {
	return rig.Config{"agents.default.moderation.mask": everyMask, "agents.default.moderation.block_words": []string{"Project Falcon"}}
}

func TestModerationCoversSchedulesOlderThanItsRules(t *testing.T) {
	s := start(t, rig.Options{Script: obedient, Config: rig.Config{"agents.default.tools": []string{"schedule"}, "schedules.min_interval": "1s"}})
	bob := s.App.Direct("bob")
	for chat, prompt := range map[*feishu.Chat]string{s.dm: question(1) + personalData, bob: "Report on Project Falcon"} {
		s.post(chat, feishu.Draft{Text: use("schedule", "action", "create", "every", "2s", "prompt", prompt)}).showing("Created schedule")
	}
	s.must(s.Stop(patience))
	s.must(s.Configure(maskAndBlock()))
	restarted := time.Now()
	s.must(s.Start())

	isMasked := func(r model.Request) bool {
		return strings.Contains(r.Messages[len(r.Messages)-1].Text, question(1)+maskedData)
	}
	if !eventually(patience, func() bool { return slices.ContainsFunc(s.Model.Requests(), isMasked) }) {
		t.Error("no run came masked")
	}
	if !bob.Wait(patience, shows("blocked by the company's content rules")) {
		s.fail(bob, "the owner was not told")
	}
	for _, r := range s.Model.Requests() {
		if r.Started.After(restarted) {
			s.expectNone("a model's request", string(r.Body), append(personalParts, "Falcon")...)
		}
	}
}

func TestModerationCoversQuotesMemoryAndHooks(t *testing.T) {
	s := prepare(t, rig.Options{Script: obedient, Config: rig.Config{"agents.default.tools": []string{"memory"}}})
	alerts := s.Feishu.NewGroup("alice", s.App)
	s.addHook("ci", alerts, rig.Config{"prompt": question(5)})
	s.must(s.Start())
	s.exchange(use("memory", "action", "remember", "text", "Project Falcon: "+personalData), "RESULT")
	before := len(s.Model.Requests())
	s.reload(maskAndBlock())
	expectPrompt := func(n int, want string) {
		t.Helper()
		if prompt := s.promptFor(n); !strings.Contains(prompt, want) {
			t.Errorf("question %d came without %q:\n%s", n, want, prompt)
		}
	}

	s.exchange("/new")
	s.ask(2)
	expectPrompt(2, "[blocked]: "+maskedData)

	group := s.Feishu.NewGroup("alice", s.App)
	quote := func(text string, n int) toolRequest {
		quoted := group.Post(feishu.Draft{From: "bob", Text: text})
		return s.post(group, feishu.Draft{Text: question(n), ReplyTo: quoted.ID, Mention: s.App})
	}
	quote(personalData, 3).showing(answer(3))
	expectPrompt(3, maskedData)
	quote("Project Falcon is late", 4).showing(answer(4) + "\n\n(A file, a quote")

	s.deliver(202, "ci", `{"owner": "`+personalData+`"}`, hookBearer)
	s.await(alerts, 5, patience)
	expectPrompt(5, maskedData)

	for _, r := range s.Model.Requests()[before:] {
		s.expectNone("a model's request", string(r.Body), append(personalParts, "Falcon")...)
	}
}

func TestAFallbackModelIsModeratedToo(t *testing.T) {
	s := prepare(t, rig.Options{
		Script: func(r *model.Request) model.Reply {
			if r.Model != "spare" {
				return model.Reply{Status: 401}
			}
			return model.Reply{Text: "It is " + personalData}
		},
		Config: rig.Config{"agents.default.moderation.mask": everyMask, "agents.default.system_prompt": personalData},
	})
	s.must(s.Configure(rig.Config{"models.spare.base_url": s.Model.URL, "models.spare.name": "spare", "models.main.fallback": []string{"spare"}}))
	s.must(s.Start())
	s.exchange(personalData, "It is "+maskedData)
	s.expectNoModelSaw(personalParts...)
}

func TestAMessageToAColleagueIsModerated(t *testing.T) {
	s := start(t, rig.Options{
		Script: func(r *model.Request) model.Reply {
			_, topic, ordered := strings.Cut(r.Messages[len(r.Messages)-1].Text, "Tell Bob about ")
			if !ordered {
				return helpful(r)
			}
			text := map[string]string{"the plan": "Project Falcon", "Li": personalData}[topic]
			return model.Call("send_message", map[string]any{"person": feishu.OpenID("bob"), "text": text})
		},
		Config: rig.Config{
			"agents.default.tools":           []string{"send_message"},
			"agents.default.moderation.mask": everyMask, "agents.default.moderation.block_words": []string{"Project Falcon"},
		},
	})
	bob := s.App.Direct("bob")
	s.post(bob, feishu.Draft{Text: question(1)}).showing(answer(1))
	s.post(s.dm, feishu.Draft{Text: "Tell Bob about the plan"}).showing("My answer was blocked")
	s.post(s.dm, feishu.Draft{Text: "Tell Bob about Li"}).card("Confirm").click("alice", "Confirm", "")
	if !bob.Wait(patience, shows("masked phone number")) {
		s.fail(bob, "the message did not arrive")
	}
	s.expectNone("the chats", botText(bob.Messages())+botText(s.dm.Messages()), append(personalParts, "Falcon")...)
}

func TestAFileThatTheBotSendsIsChecked(t *testing.T) {
	service := newModerationService(t)
	s := prepare(t, withToken(rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.tools": []string{"send_file"}, "agents.default.moderation.url": service.URL,
		"agents.default.moderation.mask": everyMask, "agents.default.moderation.block_words": []string{"内部机密"},
	}}))
	const picture = "\x89PNG\r\n\x1a\n\x00内部机密"
	for name, content := range map[string]string{
		"gbk.txt":   "\xc4\xda\xb2\xbf\xbb\xfa\xc3\xdc\r\n",
		"deal.md":   strings.Repeat("Nothing to see.\n", 50_000) + "We buy Zeppelin Works.",
		"staff.txt": personalData,
		"image.bin": picture,
	} {
		s.must(s.WriteFile(name, content))
	}
	s.must(s.Start())
	send := func(name string) toolRequest { return s.order(s.dm, "alice", "send_file", `{"path": "`+name+`"}`) }
	send("gbk.txt").result("Not sent", "so I have not sent it")
	send("deal.md").result("Not sent", "so I have not sent it")
	send("staff.txt").result("on its way")
	send("image.bin").result("on its way")

	var sent [][]byte
	for _, m := range fromBot(s.dm) {
		if m.File != nil {
			sent = append(sent, m.File.Data)
		}
	}
	if got := string(bytes.Join(sent, []byte("|"))); got != personalData+"|"+picture {
		t.Errorf("the chat got the files %.200q", got)
	}
	if got := s.moderationAudit(); got != "blocked block_words (sent file: 内部机密)\nblocked url (sent file: merger)\n" {
		t.Errorf("the audit log has:\n%s", got)
	}
}

func TestAFileWithAPhoneNumberInItsNameCanBeRead(t *testing.T) {
	s := start(t, rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.tools": []string{"read_file"}, "agents.default.moderation.mask": everyMask,
	}})
	resume := feishu.File{Name: "张三_13812345678_简历.txt", Data: []byte("Ten years of Go")}
	s.post(s.dm, feishu.Draft{Text: question(1), Files: []feishu.File{resume}}).showing(answer(1))
	path := regexp.MustCompile(`attachments/.*?\.txt`).FindString(s.promptFor(1))
	s.exchange(use("read_file", "path", path), "Ten years of Go")
	s.expectNoModelSaw("13812345678")
}

func TestATaskKeepsTheRulesOfBothAgents(t *testing.T) {
	s := prepare(t, rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.moderation.mask": everyMask, "agents.default.tools": []string{"delegate"}, "agents.default.delegates": []string{"helper"},
		"agents.helper.moderation.block_words": []string{"Project Falcon"}, "agents.helper.tools": []string{"read_file"},
	}})
	s.must(s.Configure(rig.Config{"agents.helper.workspace": s.Workspace()}))
	s.must(s.WriteFile("staff.csv", personalData))
	s.must(s.WriteFile("plan.txt", "Project Falcon"))
	s.must(s.Start())
	for name, want := range map[string]string{"staff.csv": maskedData, "plan.txt": "withheld"} {
		s.exchange(use("delegate", "tasks", []map[string]string{{"agent": "helper", "goal": use("read_file", "path", name)}}), want)
	}
	s.expectNoModelSaw(append(personalParts, "Falcon")...)
}
