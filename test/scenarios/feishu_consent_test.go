package scenarios

import (
	"maps"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

// startWithWorkTools runs a gateway in Berlin whose agent has the tools for the calendar, tasks, people and messages.
func startWithWorkTools(t *testing.T, more rig.Config) *scene {
	config := rig.Config{
		"bots.main.language":   "en",
		"time_zone":            "Europe/Berlin",
		"agents.default.tools": []string{"feishu_calendar", "feishu_tasks", "feishu_people", "feishu_messages", "schedule"},
	}
	maps.Copy(config, more)
	s := start(t, rig.Options{Script: obedient, Config: config})
	s.Feishu.AddColleague("alice", "Alice")
	s.Feishu.AddColleague("bob", "Bob")
	return s
}

// watch follows what a chat shows from now on.
func (s *scene) watch(chat *feishu.Chat) toolRequest {
	return toolRequest{s: s, chat: chat, after: len(chat.Messages())}
}

// consentAs opens the link of the connection card as a person, and returns the scopes that it asked for.
func (o toolRequest) consentAs(user string) []string {
	o.s.t.Helper()
	link := o.card("Connect").link()
	scopes := o.s.Feishu.ScopesAskedBy(link)
	o.s.must(o.s.Feishu.Authorise(link, user))
	return scopes
}

const listTasks = `{"action":"list"}`

func TestFirstUseAsksForJustItsScopesAndCarriesOn(t *testing.T) {
	s := startWithWorkTools(t, nil)
	s.Feishu.AddTask(feishu.Task{Title: "Write the report", Assignees: []string{"alice"}})
	wantScopes := func(got []string, want string) {
		t.Helper()
		if strings.Join(got, " ") != want {
			t.Errorf("the card asks for %q, want %s", got, want)
		}
	}

	request := s.order(s.dm, "alice", "feishu_tasks", listTasks)
	request.showing("Feishu account, so that I can do this with your own access")
	request.card("Connect")
	s.killAndRestart()
	wantScopes(request.consentAs("alice"), "offline_access task:task:read")
	request.result("Write the report")

	request = s.order(s.dm, "alice", "feishu_calendar", `{"action":"agenda"}`)
	s.must(s.Feishu.Authorise(request.card("Connect").link(), "mallory"))
	request.card("Try again").click("alice", "Try again", "Trying again")
	wantScopes(request.consentAs("alice"), "calendar:calendar.event:read calendar:calendar:read offline_access")
	request.result("0 event(s)", "Europe/Berlin")

	s.Feishu.InvalidateUserTokens()
	s.order(s.dm, "alice", "feishu_tasks", listTasks).result("Write the report")

	s.App.WithdrawConsent("alice")
	request = s.order(s.dm, "alice", "feishu_tasks", listTasks)
	request.consentAs("alice")
	request.result("Write the report")
}

func TestEachRefusalHasItsOwnRemedy(t *testing.T) {
	s := startWithWorkTools(t, nil)
	s.App.SetScopes("application:application:self_manage")
	s.App.SetUserScopes("task:task:read", "im:chat.members:read")

	request := s.order(s.dm, "alice", "feishu_calendar", `{"action":"free_time"}`)
	request.result("An administrator must add calendar:calendar.free_busy:read")
	if len(fromBot(s.dm)) != 1 {
		s.fail(s.dm, "no card should ask for a scope that the app lacks")
	}

	request = s.order(s.dm, "alice", "feishu_tasks", listTasks)
	request.card("Skip").click("alice", "Skip", "Skipped")
	request.result("has not allowed this", "skipped")

	s.App.TrimConsent("task:task:read")
	request = s.order(s.dm, "alice", "feishu_tasks", listTasks)
	request.consentAs("alice")
	request.result("grant leaves out some of task:task:read")

	request = s.order(s.dm, "alice", "feishu_people", `{"action":"members","chat":"`+s.Feishu.NewGroup("bob").ID+`"}`)
	request.consentAs("alice")
	request.result("no access", "ask its owner")
}

func TestPersonWhoLeavesLosesAccessConnectionsAndSchedules(t *testing.T) {
	s := startWithWorkTools(t, rig.Config{"bots.main.admins": []string{feishu.OpenID("alice")}, "bots.main.allow_users": nil})
	bob := s.App.Direct("bob")
	say := func(chat *feishu.Chat, text string) toolRequest {
		request := s.watch(chat)
		chat.Say(text)
		return request
	}
	say(s.dm, "/admit "+feishu.OpenID("bob")).showing(feishu.OpenID("bob"))
	for user, chat := range map[string]*feishu.Chat{"alice": s.dm, "bob": bob} {
		request := s.order(chat, user, "feishu_tasks", listTasks)
		request.consentAs(user)
		request.result("0 task(s)")
		s.order(chat, user, "schedule", `{"action":"create","prompt":"Water the plants","in":"2d"}`).result()
	}
	pending := s.order(bob, "bob", "feishu_calendar", `{"action":"agenda"}`)
	pending.card("Connect")

	event := s.App.Publish("contact.user.deleted_v3", map[string]any{"object": map[string]string{"open_id": feishu.OpenID("bob")}})
	if !eventually(patience, event.Acked) {
		t.Fatal("the event was not acknowledged")
	}
	pending.closed("The request ended first")
	say(bob, "hello").showing("not on this bot's allow-list")

	say(s.dm, "/admit "+feishu.OpenID("bob")).showing(feishu.OpenID("bob"))
	say(bob, "/connections").showing("You have connected nothing")
	if text := s.order(bob, "bob", "schedule", listTasks).result(); strings.Contains(text, "Water") {
		t.Errorf("Bob still has his schedule: %s", text)
	}
	say(s.dm, "/connections").showing("feishu.account")
	s.order(s.dm, "alice", "schedule", listTasks).result("Water")
}

func TestPersonWhoLeavesLosesBackgroundTasks(t *testing.T) {
	g := newGate()
	s := start(t, rig.Options{Script: worksInTheBackground(g), Config: rig.Config{"agents.default.tools": []string{"delegate", "read_file"}}})
	request := s.watch(s.dm)
	s.dm.Say(question(1))
	request.showing("under way")
	s.awaitMetric(1, "gatewayd_tasks_open")

	s.App.Publish("contact.user.deleted_v3", map[string]any{"object": map[string]string{"open_id": feishu.OpenID("alice")}})
	s.awaitMetric(0, "gatewayd_tasks_open")
	g.open()
	s.dm.Say(question(2)) // a report on the first task would come before this answer
	request.showing(answer(2))
	for _, r := range s.Model.Requests() {
		if !isTask(&r) && strings.Contains(r.Text("user"), "stopped") {
			t.Errorf("a turn was begun to report on the task:\n%s", r.Text("user"))
		}
	}
}

func TestDoctorNamesTheScopesThatTheToolsLack(t *testing.T) {
	s := prepare(t, rig.Options{Script: passesDoctor, Config: rig.Config{"agents.default.tools": []string{"feishu_people"}}})
	s.App.SetScopes("application:application:self_manage", "im:message", "im:message.p2p_msg", "im:message.group_at_msg")
	needed := []string{
		"contact:user:search", "offline_access", "contact:contact.base:readonly", "contact:department.base:readonly",
		"im:chat.members:read", "im:chat:read",
	}
	s.App.SetUserScopes(needed[1:]...)
	s.doctor(0, `warn .*feishu_people cannot do all of its work without contact:user:search →`, `warn .*a person has left the company`)
	s.App.SetUserScopes(needed...)
	s.doctor(0, `ok .*user scopes: all that the Feishu tools need`)
}
