package scenarios

import (
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

func TestStrangerIsLetInAndOutByAnAdminsCard(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"bots.main.allow_users": nil, "bots.main.admins": []string{feishu.OpenID("carol")}}})
	stranger, admin := toolRequest{s: s, chat: s.dm}, toolRequest{s: s, chat: s.App.Direct("carol")}
	s.dm.Say(question(1))
	stranger.showing(feishu.OpenID("alice"))
	card := admin.card("Approve")
	card.click("alice", "Approve", "admin")
	card.click("carol", "Approve", "")
	stranger.showing("You have been let in")

	s.killAndRestart()
	s.ask(2)

	admin.card("Revoke").click("carol", "Revoke", "")
	admin.closed("is kept out")
	stranger.after = len(s.dm.Messages())
	s.dm.Say(question(3))
	stranger.showing("not on this bot's allow-list")
	if s.promptFor(1) != "" || s.promptFor(3) != "" {
		s.fail(s.dm, "a stranger's question reached the model")
	}
}

func TestDepartmentAdmitsAllBelowIt(t *testing.T) {
	s := prepare(t, rig.Options{Config: rig.Config{"bots.main.allow_users": nil, "bots.main.allow_departments": []string{"od-research"}}})
	s.Feishu.AddToDepartment("alice", "od-research", "od-optics")
	s.Feishu.AddToDepartment("bob", "od-sales")
	s.Feishu.AddToDepartment("dave", "od-research")
	s.must(s.Start())
	s.ask(1)
	refused := func(user string, n int) {
		t.Helper()
		chat := s.App.Direct(user)
		chat.Say(question(n))
		toolRequest{s: s, chat: chat}.showing(feishu.OpenID(user))
		if s.promptFor(n) != "" {
			s.fail(chat, "%s reached the model", user)
		}
	}
	refused("bob", 2)

	s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Route: "GET /open-apis/contact/v3/users", Code: 99991672, Msg: "no scope"})
	refused("dave", 3) // closed while unknown
	s.ask(4)           // remembered
}
