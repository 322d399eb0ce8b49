package scenarios

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

// comparesVendors slowly says what it will do, and waits for two tasks, of which one stops at the gate.
func comparesVendors(g *gate) model.Script {
	return func(r *model.Request) model.Reply {
		switch {
		case isTask(r) && strings.Contains(r.Text("user"), "Globex"):
			g.hold(r)
			return model.Reply{Text: "dear"}
		case isTask(r):
			return model.Reply{Text: "cheap", Delay: time.Second}
		case lastMessage(r).Role == "tool":
			return model.Reply{Text: answer(1), Delay: 1500 * time.Millisecond}
		}
		reply := delegates(false, taskGoal{Goal: "Research Acme"}, taskGoal{Goal: "Research Globex"})
		reply.Text = "I will look at both."
		reply.Delay = 1500 * time.Millisecond // long enough for a preview
		return reply
	}
}

func TestOneCardFollowsTheTasksOnEachPlatform(t *testing.T) {
	t.Parallel()
	for name := range platform.Emulated {
		t.Run(name, func(t *testing.T) {
			g := newGate()
			s := prepare(t, rig.Options{Script: comparesVendors(g), Config: rig.Config{"agents.default.tools": []string{"delegate"}}})
			p := s.addBotOn(name)
			s.must(s.Configure(rig.Config{"bots." + name + ".streaming": true}))
			s.must(s.Start())
			s.awaitStatus("/readyz", http.StatusOK)
			dm := p.Direct("alice")
			dm.Post(platform.Draft{Text: "Compare them"})
			if platform.TraitsOf(p).FixedCards { // the card cannot show progress, and its end is a new message
				s.awaitButton(dm, "Stop")
				g.open()
				s.shownOnce(dm, answer(1))
				s.shownOnce(dm, "2 of 2 ended")
				return
			}
			if !eventually(patience, func() bool {
				return slices.ContainsFunc(platform.FromBot(dm), func(m platform.Message) bool {
					return strings.Contains(m.Text, "Acme”: done") && strings.Contains(m.Text, "Globex”: working") && slices.Contains(m.Buttons, "Stop")
				})
			}) {
				t.Fatalf("no card shows how the tasks stand; the chat shows %+v", dm.Messages())
			}
			g.open()
			s.shownOnce(dm, answer(1))
			s.shownOnce(dm, "2 of 2 ended")
			if got := platform.FromBot(dm); len(got) != 3 {
				t.Errorf("want the first words, the card and the answer; the chat shows %+v", got)
			}
		})
	}
}

func TestOneCardFollowsTheTasksInTheWebChat(t *testing.T) {
	g := newGate()
	s := start(t, withToken(rig.Options{Script: comparesVendors(g), Config: rig.Config{"bots": nil, "agents.default.tools": []string{"delegate"}}}))
	api := s.operator()
	tab := api.Follow("default.a")
	tab.Until("ready", "")
	sayOnWeb(api, "default.a", "one", "Compare them")
	card := tab.Until("message", "Research Globex").Expect(t, "card.buttons.0.label", "Stop")
	g.open()
	tab.Until("message", "2 of 2 ended").Expect(t, "replaces", card.Text("id"))
	tab.Until("message", answer(1))
}

func TestATaskAsksForAConnectionAndActsAsItsAsker(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"agents.default.tools": []string{"feishu_tasks"}}, Script: reportsVerbatim})
	s.Feishu.AddColleague("alice", "Alice")
	s.Feishu.AddTask(feishu.Task{Title: "Write the report", Assignees: []string{"alice"}})
	group := s.Feishu.NewGroup("alice", s.App)
	inGroup := s.watch(group)
	inDirectChat := s.watch(s.dm)
	group.Post(feishu.Draft{From: "alice", Text: "/background CALL feishu_tasks " + listTasks, Mention: s.App})
	inGroup.showing("From task")
	inDirectChat.showing("From task")
	s.killAndRestart()
	inDirectChat.consentAs("alice")

	inDirectChat.showing("Write the report")
	s.settle(group)
	if strings.Contains(botText(group.Messages()), "Write the report") {
		s.fail(group, "the group sees what the task has read as alice")
	}
}

func TestATaskAsksItsAskerAQuestion(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"agents.default.tools": []string{"ask_user"}}, Script: reportsVerbatim})
	asked := s.watch(s.dm)
	s.dm.Say(`/background CALL ask_user {"question": "Which site?", "options": ["Berlin", "Lisbon"]}`)
	card := asked.card("Lisbon")
	asked.showing("From task")
	s.ask(1) // the chat is free, and its next message is not taken for the answer
	card.click("alice", "Lisbon", "Answered")
	asked.showing("The person chose: Lisbon")
}

// reportsVerbatim is obedient, except that it answers a report with the report.
func reportsVerbatim(r *model.Request) model.Reply {
	if last := lastMessage(r); strings.Contains(last.Text, "The background tasks that were started") {
		return model.Reply{Text: last.Text}
	}
	return obedient(r)
}
