package scenarios

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"gatewayd/test/operator"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

// awaitButton returns the first message that offers a button, once there is one.
func (s *scene) awaitButton(in platform.Chat, label string) platform.Message {
	s.t.Helper()
	offers := func(m platform.Message) bool { return slices.Contains(m.Buttons, label) }
	if !eventually(patience, func() bool { return slices.ContainsFunc(in.Messages(), offers) }) {
		s.t.Fatalf("no button %s came; the chat shows %+v", label, in.Messages())
	}
	all := in.Messages()
	return all[slices.IndexFunc(all, offers)]
}

func (s *scene) pressButton(in platform.Chat, user, label, wantToast string) {
	s.t.Helper()
	toast, err := in.Click(user, s.awaitButton(in, label).ID, label)
	s.must(err)
	if !strings.Contains(toast, wantToast) {
		s.t.Errorf("%s pressed %s and was told %q, want %q", user, label, toast, wantToast)
	}
}

func TestQuestionsAndMessagesOnEachPlatform(t *testing.T) {
	config := rig.Config{"agents.default.tools": []string{"ask_user", "send_message"}}
	onEachPlatform(t, rig.Options{Config: config, Script: obedient}, func(s *scene, p platform.Platform) {
		group, carols := p.Group(), p.Direct("carol")
		group.Join("bob", "carol")
		askSite := platform.Draft{Text: use("ask_user", "question", "Which site?", "options", []string{"Berlin", "Lisbon"}), Mention: true}
		group.Post(askSite)
		s.pressButton(group, "bob", "Berlin", "Only the person who asked")
		group.Post(platform.Draft{From: "bob", Text: question(1), Mention: true})
		s.awaitShown(group, answer(1))
		s.pressButton(group, "alice", "Lisbon", "")
		s.shownOnce(group, "The person chose: Lisbon")

		earlier := len(group.Messages()) // where cards are fixed, the first question keeps its buttons
		group.Post(askSite)
		s.awaitButton(laterMessages{group, earlier}, "Lisbon")
		group.Post(platform.Draft{Text: "Oslo", Mention: true})
		s.shownOnce(group, "The person wrote: Oslo")

		if platform.TraitsOf(p).NoDirectory {
			carols.Post(platform.Draft{Text: question(2)})
			s.awaitShown(carols, answer(2))
		}
		group.Post(platform.Draft{Text: use("send_message", "person", p.UserID("carol"), "text", "The deploy is done."), Mention: true})
		s.pressButton(group, "bob", "Confirm", "Only the person who asked")
		s.pressButton(group, "alice", "Confirm", "")
		if m := s.shownOnce(carols, "The deploy is done."); !strings.Contains(m.Text, p.UserID("alice")) || m.Notifies {
			s.t.Errorf("Carol got %+v", m)
		}
		s.awaitShown(group, "Sent to")
	})
}

func TestAPrivateAnswerOnEachPlatform(t *testing.T) {
	t.Parallel()
	for name := range platform.Emulated {
		t.Run(name, func(t *testing.T) {
			const tickets = "the tickets of alice"
			d := prepareConnectionScene(t, nil)
			p := d.addBotOn(name)
			d.must(d.Start())
			group, dm := p.Group(), p.Direct("alice")
			group.Join("bob")
			dm.Post(platform.Draft{Text: use("manage_connections", "action", "connect", "targets", []string{"tickets"})})
			d.signIn(d.awaitButton(dm, "Connect").Link, "alice", http.StatusOK)
			d.shownOnce(dm, "tickets: connected")

			group.Post(platform.Draft{Text: use("tickets__mine"), Mention: true})
			d.shownOnce(dm, tickets)
			group.Post(platform.Draft{From: "bob", Text: question(1), Mention: true})
			d.shownOnce(group, answer(1))
			requests := d.Model.Requests()
			if len(showing(group, tickets)) > 0 || strings.Contains(string(requests[len(requests)-1].Body), tickets) {
				t.Error("Alice's tickets reached the group or Bob's turn")
			}
			d.pressButton(dm, "alice", "Post it in the group", "")
			d.shownOnce(group, tickets)
		})
	}
}

func TestACardCanBePressedBeforeItsSendIsRecorded(t *testing.T) {
	s := prepare(t, rig.Options{Script: obedient, Config: needingApproval()})
	p := s.addBotOn("feishu")
	s.must(s.Start())
	s.awaitStatus("/readyz", http.StatusOK)
	lost := p.Break(platform.Unanswered)
	p.Direct("bob").Post(platform.Draft{Text: use("write_file", "path", "note.txt", "content", "written")})
	s.pressButton(p.Direct("alice"), "alice", "Approve", "Approved")
	lost.Lift()
	s.awaitShown(p.Direct("bob"), "RESULT")
}

func TestTheWebChatAsksAndConfirms(t *testing.T) {
	s := start(t, withToken(rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.tools": []string{"ask_user", "send_message", "write_file"}, "agents.default.approval.write_file": "asker",
	}}))
	api := s.operator()
	tab := api.Follow("default.a")
	pressFirst := func() {
		action := tab.Until("message", `"buttons"`).Text("card.buttons.0.action")
		api.Post(http.StatusOK, "/chats/default.a/presses", operator.Body{"action": action})
	}
	askSite := use("ask_user", "question", "Which site?", "options", []string{"Berlin", "Lisbon"})
	sayOnWeb(api, "default.a", "1", askSite)
	pressFirst()
	tab.Until("message", "The person chose: Berlin")
	sayOnWeb(api, "default.a", "2", askSite)
	tab.Until("message", `"buttons"`)
	sayOnWeb(api, "default.a", "3", "Oslo")
	tab.Until("message", "The person wrote: Oslo")

	sayOnWeb(api, "default.a", "4", use("write_file", "path", "note.txt", "content", "written"))
	api.Await("/approvals", "items.0.deny_only", "false")
	pressFirst()
	tab.Until("message", "RESULT")
	sayOnWeb(api, "default.a", "5", use("send_message", "person", "bob", "text", "hi"))
	tab.Until("message", "no colleague or group can be reached")
}

func TestTheOperatorCanOnlyDenyWhatTheAskerConfirms(t *testing.T) {
	s := start(t, withToken(rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.tools": []string{"write_file"}, "agents.default.approval.write_file": "asker",
	}}))
	writing := s.order(s.dm, "alice", "write_file", `{"path": "note.txt", "content": "written"}`)
	writing.card("Confirm")
	api := s.operator()
	path := "/approvals/" + api.Get("/approvals").Expect(t, "items.0.deny_only", "true").Text("items.0.id")
	api.Post(http.StatusForbidden, path, operator.Body{"approve": true})
	api.Post(http.StatusNoContent, path, operator.Body{"approve": false})
	writing.result("denied")
}
