package scenarios

import (
	"slices"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// expectRefused checks that question n never reached the model and that its sender's id is in the log.
func (s *scene) expectRefused(chat *feishu.Chat, n int, user string) {
	s.t.Helper()
	s.awaitLog(feishu.OpenID(user))
	s.settle(chat)
	if slices.ContainsFunc(s.Model.Requests(), func(r model.Request) bool { return strings.Contains(r.Text(), question(n)) }) {
		s.fail(chat, "%s is not allowed, yet %s reached the model", user, question(n))
	}
}

func TestNoAllowListAdmitsNobody(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"bots.main.allow_users": nil}})
	s.dm.Say(question(1))
	s.expectRefused(s.dm, 1, "alice")

	s.must(s.Configure(rig.Config{"bots.main.allow_users": []string{feishu.OpenID("alice")}}))
	s.restart()
	s.ask(2)
	s.expectRefused(s.dm, 1, "alice") // being admitted later revives nothing
}

func TestAdminsAreAdmitted(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"bots.main.allow_users": nil, "bots.main.admins": []string{feishu.OpenID("alice")}}})
	s.ask(1)
}

func TestStrangerInDirectChat(t *testing.T) {
	const longestRefusal = 400
	s := start(t, rig.Options{Config: rig.Config{"bots.main.allow_users": []string{feishu.OpenID("alice")}}})
	stranger := s.App.Direct("mallory")
	var last *feishu.Posted
	for range 3 {
		last = stranger.Say(question(1))
	}
	s.ask(2)
	s.expectRefused(stranger, 1, "mallory")
	if told := fromBot(stranger); len(told) > 1 || len(botText(told)) > longestRefusal {
		s.fail(stranger, "a stranger may get one short refusal at most")
	}
	if !eventually(patience, last.Events[0].Acked) {
		s.fail(stranger, "a refused message was not acknowledged, so Feishu will send it again")
	}
}

func TestStrangerInGroup(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"bots.main.allow_users": []string{feishu.OpenID("alice")}}})
	group := s.Feishu.NewGroup("alice", s.App)
	group.Post(feishu.Draft{From: "mallory", Text: question(1), Mention: s.App})
	group.Post(feishu.Draft{Text: question(2), Mention: s.App})
	s.await(group, 2, patience)
	s.expectRefused(group, 1, "mallory")
	if len(fromBot(group)) != 1 {
		s.fail(group, "the bot spoke to a stranger in a group")
	}
}
