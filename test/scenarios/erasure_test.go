package scenarios

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

// Zelda is the person who is erased. She tells her salary to a group, and her secret to the bot alone.
const (
	zelda       = "Zelda Quill"
	salary      = "48,200"
	secretWords = "zebra-fever"
)

// repeatsSalary works the salary into all that it writes, whenever its prompt has it.
func repeatsSalary(r *model.Request) model.Reply {
	known := "no figure"
	if strings.Contains(r.Text("user")+r.Text("assistant")+r.Text("tool"), salary) {
		known = salary
	}
	last := r.Messages[len(r.Messages)-1]
	asked := func(words string) bool { return last.Role == "user" && strings.HasSuffix(last.Text, words) }
	switch {
	case len(r.Tools) == 0:
		return model.Reply{Text: "## Goal\nPay\n## Decisions\n" + known + "\n## Open\nNothing"}
	case asked("Save the rota"):
		return model.Call("write_file", map[string]any{"path": "rota.md", "content": "Dave has Friday."})
	case asked("Keep that in mind"):
		return model.Call("memory", map[string]any{"action": "remember", "text": "Someone earns " + known})
	case asked("Have it checked"):
		return model.Call("delegate", map[string]any{"tasks": []map[string]string{{"goal": "Check the figure " + known}}})
	case asked("Ask me"):
		return model.Call("ask_user", map[string]any{"question": "Is " + known + " right?", "options": []string{"Yes, " + known, "No"}})
	case asked("Tell Erin"):
		return model.Call("send_message", map[string]any{"person": feishu.OpenID("erin"), "text": "I have " + secretWords})
	}
	return model.Reply{Text: "I know of " + known + "." + strings.Repeat(" That is all that I can say.", 12)}
}

// converse posts a message to the bot, and returns the first later message of the bot's that has the words.
func (s *scene) converse(chat *feishu.Chat, draft feishu.Draft, words string) feishu.Message {
	s.t.Helper()
	earlier := chat.Messages()
	draft.Mention = s.App
	chat.Post(draft)
	return s.awaitMessage(chat, words, func(m feishu.Message) bool {
		isNew := !slices.ContainsFunc(earlier, func(old feishu.Message) bool { return old.ID == m.ID })
		return isNew && m.FromBot && strings.Contains(m.Text, words)
	})
}

func (s *scene) click(chat *feishu.Chat, person string, card feishu.Message, label string) {
	s.t.Helper()
	_, err := chat.Click(person, card.ID, label)
	s.must(err)
}

// erase erases a person, and checks that the preview gave the same counts.
func (s *scene) erase(bot, person string) operator.Value {
	s.t.Helper()
	preview := s.operator().Get("/erasures/preview?bot=%s&person=%s", bot, person)
	report := s.operator().Post(http.StatusOK, "/erasures", operator.Body{"bot": bot, "person": person})
	for _, key := range []string{"found", "conversations", "turns", "summaries", "quotes", "answers", "tasks", "messages", "memories", "schedules"} {
		report.Expect(s.t, key, preview.Text(key))
	}
	return report
}

// sumOf adds up one field of a list of the API.
func (s *scene) sumOf(path, field string) (sum int) {
	for text := range strings.SplitSeq(s.operator().Get("%s", path).Text("items.*."+field), ",") {
		number, err := strconv.Atoi(text)
		s.must(err)
		sum += number
	}
	return sum
}

func TestErasureLeavesNoWordOrNameInAnyTableOrFile(t *testing.T) {
	onBothStores(t, func(t *testing.T, database storeURL) {
		url := database(t)
		s := prepare(t, withToken(rig.Options{Script: repeatsSalary, Config: rig.Config{
			"store.url":                             url,
			"agents.default.tools":                  []string{"write_file", "memory", "delegate", "ask_user", "send_message"},
			"agents.default.approval.write_file":    "always",
			"agents.default.moderation.mask":        []string{"phone"},
			"agents.default.moderation.block_words": []string{"Project Falcon"},
			"bots.main.approvers":                   []string{feishu.OpenID(zelda)},
			"bots.main.feedback":                    true,
			"bots.main.group_context":               10,
		}}))
		s.Feishu.AddToDepartment(zelda, "Falconry")
		group, ops := s.Feishu.NewGroup("bob", s.App), s.Feishu.NewGroup("bob", s.App)
		group.Join(zelda, "carol")
		ops.Join(zelda)
		s.addHook("alerts", ops, nil)
		s.must(s.Start())
		api := s.operator()

		s.spreadSalary(group)
		s.tellSecret()
		s.converse(ops, feishu.Draft{From: zelda, Text: "I earn " + salary}, salary)
		s.converse(ops, feishu.Draft{Text: "/new"}, "")
		s.deliver(http.StatusAccepted, "alerts", `{"state":"DISK-FULL"}`, hookBearer)
		s.awaitWords(ops, "DISK-FULL")
		s.awaitIdle()
		s.converse(ops, feishu.Draft{Text: "What fired?"}, "no figure")
		s.deliver(http.StatusAccepted, "alerts", `{"state":"FAN-STUCK"}`, hookBearer)
		s.awaitWords(ops, "FAN-STUCK")
		s.converse(group, feishu.Draft{Text: "Ask me"}, "right?") // Bob's question stays open
		s.awaitMetric(0, "gatewayd_outbox_oldest_age_seconds")
		api.Await("/names?q=zelda", "items.*.name", zelda)

		s.erase("main", feishu.OpenID(zelda)).Expect(t, "conversations", "1", "answers", "7", "summaries", "1", "tasks", "1", "memories", "1")
		s.awaitIdle()
		api.Get("/names").Expect(t, "items.*.name", "bob,dave,erin,carol")
		s.expectOnlyInTables(url, zelda)
		s.expectOnlyInTables(url, secretWords)
		s.expectOnlyInTables(url, "Falconry")
		s.expectOnlyInTables(url, salary, "audit") // the arguments of Bob's calls
		api.Get("/conversations?q=%s", salary).Expect(t, "items", "[]")
		charted, used := s.sumOf("/activity", "tokens"), s.sumOf("/usage", "input")+s.sumOf("/usage", "output")
		if charted != used || used == 0 {
			t.Errorf("the charts have %d tokens, and the usage %d", charted, used)
		}

		// What the others keep.
		for _, words := range []string{"Good morning", "Give me a recap", "What fired?", "DISK-FULL"} {
			if !slices.ContainsFunc(s.storedRows(url)["entries"], func(row string) bool { return strings.Contains(row, words) }) {
				t.Errorf("%q is gone from the transcripts", words)
			}
		}
		api.Get("/feedback/turns").Expect(t, "items.*.request", "Give me a recap,Good morning",
			"items.0.ratings.*.reason", "", "items.1.ratings.*.reason", "too curt")
		approved := api.Get("/audit?person=%s&tool=write_file", feishu.OpenID(zelda)).Expect(t, "items.*.action", "approval.approved")
		if !strings.Contains(approved.Text("items.0.detail"), "Dave has Friday.") {
			t.Errorf("Dave's call lost its arguments with its approver: %s", approved)
		}
		if learnt := s.learn(ops, feishu.Draft{Text: "And now?", Mention: s.App}); !strings.Contains(learnt, "FAN-STUCK") || strings.Contains(learnt, salary) {
			t.Errorf("after the erasure the model was shown %s", learnt)
		}
		s.converse(group, feishu.Draft{Text: "What do you know?"}, "no figure")
		api.Get("/erasures/preview?bot=main&person=%s", feishu.OpenID(zelda)).Expect(t, "found", "false")
	})
}

// spreadSalary has Zelda write her salary in Bob's group, and others have the bot repeat it.
func (s *scene) spreadSalary(group *feishu.Chat) {
	greeting := s.converse(group, feishu.Draft{Text: "Good morning"}, "no figure")
	s.click(group, "bob", greeting, "👎")
	s.converse(group, feishu.Draft{Text: "/feedback too curt"}, "added that")
	s.click(group, zelda, greeting, "👎")
	s.converse(group, feishu.Draft{From: zelda, Text: "/feedback it ignores my " + secretWords}, "added that")

	overheard := group.Post(feishu.Draft{From: zelda, Text: "My salary is " + salary})
	s.acked(overheard.Events)
	payslip := feishu.File{Name: zelda + ".txt", Data: []byte("Pay: " + salary)}
	s.acked(group.Post(feishu.Draft{From: zelda, File: &payslip}).Events)
	s.converse(group, feishu.Draft{From: zelda, Text: "Is that fair? Call 13812345678"}, salary)
	s.converse(group, feishu.Draft{From: zelda, Text: "Project Falcon gave me " + secretWords}, "")
	recap := s.converse(group, feishu.Draft{Text: "Give me a recap"}, salary)
	s.click(group, "bob", recap, "👎")
	s.converse(group, feishu.Draft{Text: "/feedback it leaks the figure"}, "added that")
	s.converse(group, feishu.Draft{From: "carol", Text: "Really?", ReplyTo: overheard.ID}, salary)
	s.converse(group, feishu.Draft{Text: "Keep that in mind"}, salary)
	s.converse(group, feishu.Draft{Text: "Have it checked"}, salary)
	s.converse(group, feishu.Draft{Text: "/compress"}, "")
	s.converse(s.App.Direct("erin"), feishu.Draft{Forward: []*feishu.Posted{overheard}}, salary)
}

// tellSecret has Zelda talk to the bot alone, pass a message on to Erin, and approve a call of Dave's.
func (s *scene) tellSecret() {
	hers, daves := s.App.Direct(zelda), s.App.Direct("dave")
	s.converse(hers, feishu.Draft{File: &feishu.File{Name: "note.txt", Data: []byte(secretWords)}}, "I know of")
	card := s.converse(hers, feishu.Draft{Text: "Tell Erin"}, secretWords)
	s.click(hers, zelda, card, card.Buttons[0].Label)
	s.awaitWords(s.App.Direct("erin"), secretWords)
	s.awaitIdle()

	s.converse(daves, feishu.Draft{Text: "Save the rota"}, "rota.md")
	card = s.awaitMessage(hers, "Dave's call", func(m feishu.Message) bool { return strings.Contains(m.Text, "rota.md") })
	s.click(hers, zelda, card, card.Buttons[0].Label)
	s.awaitWords(daves, "I know of")
	s.awaitWords(daves, zelda)
}

func TestSomeoneWhoOnlyRatedIsFoundAndErased(t *testing.T) {
	onBothStores(t, func(t *testing.T, database storeURL) {
		url := database(t)
		s := start(t, withToken(rig.Options{Script: repeatsSalary, Config: rig.Config{"store.url": url, "bots.main.feedback": true}}))
		group := s.Feishu.NewGroup("bob", s.App)
		group.Join(zelda)
		answer := s.converse(group, feishu.Draft{Text: "Good morning"}, "no figure")
		s.click(group, zelda, answer, "👎")
		api := s.operator()
		api.Await("/feedback/turns", "items.0.ratings.*.name", zelda)
		api.Get("/names?q=zelda").Expect(t, "items.*.id", feishu.OpenID(zelda))

		s.erase("main", feishu.OpenID(zelda)).Expect(t, "found", "true")
		api.Get("/names").Expect(t, "items.*.name", "bob")
		s.expectOnlyInTables(url, zelda)
		s.expectOnlyInTables(url, feishu.OpenID(zelda), "audit")
	})
}

func TestAnAdminWhoOnlyPressedIsNamedAndErased(t *testing.T) {
	s := start(t, withToken(rig.Options{Config: rig.Config{
		"bots.main.allow_users": nil,
		"bots.main.admins":      []string{feishu.OpenID(zelda)},
		"bots.main.approvers":   []string{feishu.OpenID("carol")},
	}}))
	s.App.Direct("bob").Say("may I?")
	hers := s.App.Direct(zelda)
	s.click(hers, zelda, s.awaitMessage(hers, "a card", func(m feishu.Message) bool { return len(m.Buttons) > 0 }), "Approve")
	s.awaitWords(hers, "let in by “"+zelda+"”")
	s.operator().Get("/admissions?standing=admitted").Expect(t, "items.*.decided_by_name", zelda)
	s.awaitIdle()

	s.erase("main", feishu.OpenID(zelda)).Expect(t, "found", "true")
	s.expectOnlyInTables("", zelda)
	s.operator().Get("/admissions?standing=admitted").Expect(t, "items.*.person", feishu.OpenID("bob"))
}

func TestErasureReachesAFileThatWaitsForItsTurnInAGroup(t *testing.T) {
	onBothStores(t, func(t *testing.T, database storeURL) {
		url := database(t)
		g := newGate()
		s, p := startOnWeCom(t, withToken(rig.Options{Script: g.holding(1)}), rig.Config{"store.url": url, "log.level": "debug"})
		group := p.Group()
		group.Join("bob")
		group.Post(platform.Draft{From: "bob", Text: question(1), Mention: true})
		s.awaitMetric(1, "gatewayd_turns_active")
		group.Post(platform.Draft{File: &platform.File{Name: "note.txt", Data: []byte(secretWords)}, Mention: true})
		s.awaitLog("downloaded an attachment ahead of its turn")
		s.expectOnlyInTables(url, secretWords, "blob_pieces")

		s.erase("wecom", p.UserID("alice"))
		s.expectOnlyInTables(url, secretWords)
		g.open()
		s.awaitShown(group, answer(1))
	})
}

func TestErasureLeavesNoFileOfTheWebChat(t *testing.T) {
	onBothStores(t, func(t *testing.T, database storeURL) {
		url := database(t)
		s := start(t, withToken(rig.Options{Script: repeatsSalary, Config: rig.Config{"store.url": url}}))
		s.postForm("default.a", formPart{"id", "", "one"}, formPart{"file", zelda + ".txt", secretWords})
		s.operator().Await("/chats/default.a/messages", "items.*.role", "bot,user")
		s.erase("web", "@operator")
		s.expectOnlyInTables(url, secretWords)
		s.expectOnlyInTables(url, zelda)
	})
}
