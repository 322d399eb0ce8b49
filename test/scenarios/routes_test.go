package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

func TestARoutedAgentBringsItsOwnRules(t *testing.T) {
	skills := t.TempDir()
	s := prepare(t, rig.Options{Script: obedient, Config: rig.Config{
		"bots.main.routes": []departmentRoute{{[]string{"od-legal"}, "legal"}}, "skills.paths": []string{skills},
		"agents.default.tools": []string{"skill", "write_file"}, "agents.default.skills": []string{"travel"},
		"agents.legal.tools": []string{"skill", "write_file"}, "agents.legal.skills": []string{"patents"},
		"agents.legal.tool_access":     []accessRule{{Tools: []string{"write_file", "skill"}, Departments: []string{"od-partners"}}},
		"agents.legal.moderation.mask": everyMask, "agents.legal.budget.user_monthly_cost": 1, "models.main.prices.input": 1_000_000,
	}})
	for _, name := range []string{"travel", "patents"} {
		s.must(os.Mkdir(filepath.Join(skills, name), 0o755))
		s.must(os.WriteFile(filepath.Join(skills, name, "SKILL.md"), []byte("---\nname: "+name+"\ndescription: Rules.\n---\nText"), 0o644))
	}
	s.Feishu.AddToDepartment("alice", "od-legal")
	s.Feishu.AddToDepartment("bob", "od-sales")
	s.Feishu.AddToDepartment("carol", "od-legal", "od-partners")
	s.Feishu.AddToDepartment("dave", "od-legal")
	s.must(s.Start())

	for n, c := range []struct {
		user, command, data, skills string
		mayWrite                    bool
	}{
		{user: "alice", data: maskedData, skills: "no skills"},
		{user: "bob", data: personalData, skills: "travel", mayWrite: true},
		{user: "carol", data: maskedData, skills: "patents", mayWrite: true},
		{user: "dave", command: "/background ", data: maskedData, skills: "no skills"},
	} {
		chat := s.App.Direct(c.user)
		s.post(chat, feishu.Draft{Text: "/skills"}).showing(c.skills)
		s.post(chat, feishu.Draft{Text: c.command + question(n) + personalData})
		s.await(chat, n, patience)
		s.expectOffered(n, "write_file", c.mayWrite)
		if prompt := s.promptFor(n); !strings.Contains(prompt, c.data) {
			t.Errorf("%s's question came as:\n%s", c.user, prompt)
		}
	}
	s.exchange(question(10), "your monthly budget")
	s.post(s.App.Direct("bob"), feishu.Draft{Text: question(11)}).showing(answer(11))
}

func TestNoOtherAgentAnswersWhileARouteIsUnknown(t *testing.T) {
	onBothStores(t, func(t *testing.T, url storeURL) {
		g := newGate()
		s := prepare(t, withToken(rig.Options{Script: g.holding(1), Config: rig.Config{
			"store.url": url(t), "agents.legal.system_prompt": "LAWYER", "bots.main.routes": []departmentRoute{{[]string{"od-legal"}, "legal"}},
		}}))
		s.Feishu.AddToDepartment("alice", "od-legal")
		s.Feishu.AddToDepartment("bob", "od-legal")
		s.must(s.Start())
		s.awaitThinking(s.dm, g, s.dm.Say(question(1)))
		s.Kill()
		g.open()
		outage := s.Feishu.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "GET /open-apis/contact/v3/users"})
		s.must(s.Start())

		s.post(s.App.Direct("bob"), feishu.Draft{Text: question(2)}).showing("cannot look up your department")
		s.operator().Get("/unanswered").Expect(t, "items.*.reason", "no_route")
		s.awaitLog("a turn waits, because its asker's route is unknown", `"turn":1`)
		outage.Lift()
		s.restart() // which ends the pause after a failed look-up
		s.await(s.dm, 1, 2*patience)
		for _, r := range s.Model.Requests() {
			if !strings.HasPrefix(r.Text("system"), "LAWYER") {
				t.Errorf("request %d went to the bot's own agent", r.Number)
			}
		}
	})
}
