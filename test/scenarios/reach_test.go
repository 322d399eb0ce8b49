package scenarios

import (
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

func TestAQuestionOutlastsAKillAndHoldsUpNobody(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"agents.default.tools": []string{"ask_user"}}, Script: obedient})
	group := s.Feishu.NewGroup("alice", s.App)
	asked := s.order(group, "alice", "ask_user", `{"question": "Which site?", "options": ["Berlin", "Lisbon"]}`)
	card := asked.card("Lisbon")
	s.killAndRestart()

	card.click("bob", "Berlin", "Only the person who asked")
	group.Post(feishu.Draft{From: "bob", Text: question(1), Mention: s.App})
	s.await(group, 1, patience)
	card.click("alice", "Lisbon", "Answered")
	asked.result("The person chose: Lisbon")
	asked.closed("Answer: Lisbon")
}

func TestAMessageReachesAGroupOnceItsSenderHasConfirmedIt(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"agents.default.tools": []string{"send_message"}}, Script: obedient})
	team := s.Feishu.NewGroup("alice", s.App)
	ops := s.Feishu.NewGroup("alice", s.App)
	arguments := `{"group": "` + ops.ID + `", "text": "The deploy is done."}`
	s.order(team, "bob", "send_message", arguments).result("does not confirm")

	sending := s.order(team, "alice", "send_message", arguments)
	card := sending.card("Confirm")
	card.click("bob", "Confirm", "Only the person who asked")
	card.click("alice", "Confirm", "Confirmed")
	if !ops.Wait(patience, shows("The deploy is done.")) {
		s.fail(ops, "the message did not arrive")
	}
	s.settle(team)
	if text := botText(ops.Messages()); strings.Count(text, "Message from") != 1 || !strings.Contains(text, feishu.OpenID("alice")) {
		s.fail(ops, "the message is not there once, under its sender's name")
	}
}

func TestAnApproverOutsideTheGroupGetsTheCard(t *testing.T) {
	o := startApprovalScene(t, nil)
	hers := toolRequest{s: o.scene, chat: o.App.Direct("carol")}
	payment := o.pay(7)
	payment.showing("sent this to the approvers")
	hers.card("Approve").click("carol", "Approve", "Approved")
	payment.result("paid")
	o.paid(1)
}
