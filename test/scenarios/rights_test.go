package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

type accessRule struct {
	Tools       []string `json:"tools"`
	Users       []string `json:"users,omitempty"`
	Departments []string `json:"departments,omitempty"`
}

type departmentRoute struct {
	Departments []string `json:"departments"`
	Agent       string   `json:"agent"`
}

type chatEntry struct {
	ID               string   `json:"id"`
	Agent            string   `json:"agent,omitempty"`
	AllowDepartments []string `json:"allow_departments,omitempty"`
}

// expectOffered waits for the model's first request with a question, and checks whether it offers a tool.
func (s *scene) expectOffered(n int, tool string, want bool) {
	s.t.Helper()
	hasQuestion := func(r model.Request) bool { return strings.Contains(r.Unanswered(), question(n)) }
	if !eventually(patience, func() bool { return slices.ContainsFunc(s.Model.Requests(), hasQuestion) }) {
		s.t.Fatalf("question %d did not reach the model", n)
	}
	requests := s.Model.Requests()
	if offered := requests[slices.IndexFunc(requests, hasQuestion)].Tools; slices.Contains(offered, tool) != want {
		s.t.Errorf("question %d came with the tools %v", n, offered)
	}
}

func (s *scene) expectNoFile(name string) {
	s.t.Helper()
	if _, err := os.Stat(filepath.Join(s.Workspace(), name)); err == nil {
		s.t.Errorf("%s was written", name)
	}
}

func TestToolAccessDecidesWhoIsOfferedATool(t *testing.T) {
	s := prepare(t, withToken(rig.Options{Config: rig.Config{
		"agents.default.tools": []string{"read_file", "write_file"},
		"agents.default.tool_access": []accessRule{
			{Tools: []string{"write_file"}, Users: []string{feishu.OpenID("alice"), "@key:trusted"}},
			{Tools: []string{"write_*"}, Departments: []string{"od-ops"}},
		},
		"bots.main.admins": []string{feishu.OpenID("bob")},
		"http.keys":        []assignment{apiKey("trusted", "sender"), apiKey("plain", "admin")},
	}}))
	s.Feishu.AddToDepartment("carol", "od-ops", "od-oncall")
	s.addHook("ci", s.Feishu.NewGroup("alice", s.App), rig.Config{"prompt": question(10)})
	s.must(s.Start())

	for n, user := range []string{"alice", "bob", "carol"} {
		s.App.Direct(user).Say(question(n))
		s.expectOffered(n, "write_file", user != "bob")
		s.expectOffered(n, "read_file", true)
	}
	s.App.Direct("dave").Say("/background " + question(3))
	s.expectOffered(3, "write_file", false)
	s.deliver(202, "ci", `{}`, hookBearer)
	s.expectOffered(10, "write_file", false)

	for i, key := range []string{"trusted", "plain"} {
		body := fmt.Sprintf(`{"model":"default","messages":[{"role":"user","content":%q}]}`, question(20+i))
		_, err := s.Do("POST", "/v1/chat/completions", body, "Content-Type: application/json", "Authorization: Bearer token-of-"+key)
		s.must(err)
		s.expectOffered(20+i, "write_file", key == "trusted")
	}
	s.operator().Post(202, "/messages", operator.Body{"bot": "web", "chat": "default.one", "prompt": question(30)}, "Idempotency-Key: one")
	s.expectOffered(30, "write_file", false)

	s.Feishu.AddToDepartment("erin", "od-ops")
	s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Route: "GET /open-apis/contact/v3/users", Code: 99991672, Msg: "no scope"})
	s.App.Direct("erin").Say(question(40))
	s.expectOffered(40, "write_file", false)
}

func TestToolAccessIsCheckedAgainAtTheCall(t *testing.T) {
	s := start(t, rig.Options{Script: writesThenAnswers, Config: rig.Config{
		"agents.default.tools":               []string{"write_file"},
		"agents.default.approval.write_file": "always",
		"agents.default.tool_access":         []accessRule{{Tools: []string{"write_file"}, Users: []string{feishu.OpenID("alice")}}},
		"bots.main.admins":                   []string{feishu.OpenID("alice")},
	}})
	bob := s.App.Direct("bob")
	bob.Say("Write it.") // the model calls the tool without being offered it
	s.awaitTimesShown(bob, "There is no tool named", 1)

	s.exchange("Write it.", "write_file")
	s.reload(rig.Config{"agents.default.tool_access": []accessRule{{Tools: []string{"write_file"}}}})
	s.exchange("/approve", "There is no tool named")
	s.expectNoFile("note.txt")
}

func TestToolAccessHoldsInTasksAndSchedules(t *testing.T) {
	s := start(t, rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.tools":       []string{"write_file", "schedule", "delegate"},
		"agents.default.delegates":   []string{"worker"},
		"agents.default.tool_access": []accessRule{{Tools: []string{"write_file"}, Users: []string{feishu.OpenID("bob")}}},
		"agents.worker.tools":        []string{"read_file", "write_file"},
	}})
	s.exchange(use("delegate", "tasks", []map[string]string{{"goal": question(1), "agent": "worker"}}), answer(1))
	if offered := s.Model.Requests()[1].Tools; !slices.Equal(offered, []string{"read_file"}) {
		t.Errorf("the task was offered %v", offered)
	}

	s.exchange(use("schedule", "action", "create", "in", "1s", "prompt", question(2)), "Created schedule")
	s.await(s.dm, 2, patience)
	if offered := s.Model.Requests()[5].Tools; !slices.Equal(offered, []string{"delegate", "schedule"}) {
		t.Errorf("the scheduled run was offered %v", offered)
	}

	s.exchange(use("schedule", "action", "create", "in", "3s", "prompt", question(3)), "Created schedule")
	s.must(s.Stop(patience))
	s.must(s.Configure(rig.Config{"agents.default.tool_access": []accessRule{{Tools: []string{"schedule"}}}}))
	s.must(s.Start())
	s.awaitMetric(1, "gatewayd_schedules_due_total", "outcome=paused")
}

func TestRoutesGiveADepartmentItsOwnAgent(t *testing.T) {
	s := prepare(t, withToken(rig.Options{Config: rig.Config{
		"agents.default.system_prompt":          "GENERAL",
		"agents.legal.system_prompt":            "LAWYER",
		"agents.legal.budget.user_daily_tokens": 70000,
		"bots.main.routes":                      []departmentRoute{{[]string{"od-legal"}, "legal"}},
	}}))
	s.Feishu.AddToDepartment("alice", "od-legal", "od-patents")
	s.Feishu.AddToDepartment("bob", "od-sales")
	open, fixed := s.Feishu.NewGroup("alice", s.App), s.Feishu.NewGroup("alice", s.App)
	s.must(s.Configure(rig.Config{"bots.main.chats": []chatEntry{{ID: fixed.ID, Agent: "default"}}}))
	s.must(s.Start())
	expectAgent := func(chat *feishu.Chat, user string, n int, prompt string) {
		t.Helper()
		chat.Post(feishu.Draft{From: user, Text: question(n), Mention: s.App})
		s.await(chat, n, patience)
		if system := s.Model.Requests()[n-1].Text("system"); !strings.HasPrefix(system, prompt) {
			t.Errorf("question %d came with the system prompt %.40q, want %s", n, system, prompt)
		}
	}
	expectAgent(s.dm, "alice", 1, "LAWYER")
	s.operator().Get("/conversations/1").Expect(t, "agent", "legal")
	s.exchange("/usage", "of 70000 tokens", "in 1 model calls")
	expectAgent(s.App.Direct("bob"), "bob", 2, "GENERAL")
	expectAgent(open, "alice", 3, "LAWYER")
	expectAgent(open, "bob", 4, "GENERAL")
	expectAgent(fixed, "alice", 5, "GENERAL")
}

func TestRoutedTurnResumesWithItsAgentAndIsErasedFromItsWorkspace(t *testing.T) {
	g := newGate()
	workspace := t.TempDir()
	s := prepare(t, withToken(rig.Options{Script: g.holding(1), Config: rig.Config{
		"agents.legal.system_prompt": "LAWYER",
		"agents.legal.workspace":     workspace,
		"bots.main.routes":           []departmentRoute{{[]string{"od-legal"}, "legal"}},
	}}))
	s.Feishu.AddToDepartment("alice", "od-legal")
	s.must(s.Start())
	posted := s.dm.Post(feishu.Draft{Text: question(1), Files: []feishu.File{{Name: "contract.txt", Data: []byte("terms")}}})
	s.awaitThinking(s.dm, g, posted)
	s.Kill()
	g.open()
	s.must(s.Start())
	s.await(s.dm, 1, patience)
	if system := s.Model.Requests()[1].Text("system"); !strings.HasPrefix(system, "LAWYER") {
		t.Errorf("the turn resumed with %.40q", system)
	}

	countFiles := func() (count int) {
		s.must(filepath.WalkDir(workspace, func(path string, _ os.DirEntry, err error) error {
			if strings.HasSuffix(path, "contract.txt") {
				count++
			}
			return err
		}))
		return count
	}
	before := countFiles()
	s.operator().Post(200, "/erasures", operator.Body{"bot": "main", "person": feishu.OpenID("alice")})
	if after := countFiles(); before != 1 || after != 0 {
		t.Errorf("the agent's workspace had %d attachments, and has %d after the erasure", before, after)
	}
}

func TestChatAdmitsItsOwnDepartments(t *testing.T) {
	s := prepare(t, rig.Options{})
	s.Feishu.AddToDepartment("alice", "od-finance", "od-payroll")
	s.Feishu.AddToDepartment("bob", "od-sales")
	group := s.Feishu.NewGroup("alice", s.App)
	s.must(s.Configure(rig.Config{"bots.main.chats": []chatEntry{{ID: group.ID, AllowDepartments: []string{"od-finance"}}}}))
	s.must(s.Start())
	group.Post(feishu.Draft{From: "bob", Text: question(1), Mention: s.App})
	s.awaitLog("refused a sender", feishu.OpenID("bob"))
	group.Post(feishu.Draft{From: "alice", Text: question(2), Mention: s.App})
	s.await(group, 2, patience)
	bob := s.App.Direct("bob")
	bob.Say(question(3))
	s.await(bob, 3, patience)
	if s.promptFor(1) != "" {
		s.fail(group, "bob reached the model in the group")
	}
}

func TestAgentHasOnlyItsSkills(t *testing.T) {
	skills := t.TempDir()
	s := prepare(t, rig.Options{Script: obedient, Config: rig.Config{
		"skills.paths":          []string{skills},
		"agents.default.tools":  []string{"skill"},
		"agents.default.skills": []string{"travel", "missing"},
	}})
	for name, rest := range map[string]string{
		"travel":  "---\nSee ../common/SKILL.md",
		"common":  "disable-model-invocation: true\n---\nSHARED",
		"payroll": "---\nSALARIES",
	} {
		s.must(os.Mkdir(filepath.Join(skills, name), 0o755))
		text := fmt.Sprintf("---\nname: %s\ndescription: About %[1]s.\n%s", name, rest)
		s.must(os.WriteFile(filepath.Join(skills, name, "SKILL.md"), []byte(text), 0o644))
	}
	s.must(s.Start())
	s.awaitLog("agents.default.skills names it", "missing")
	s.exchange(use("skill", "name", "travel", "file", "../common/SKILL.md"), "SHARED")
	s.exchange(use("skill", "name", "payroll"), "no skill named")
	s.exchange(use("skill", "name", "travel", "file", "../payroll/SKILL.md"), "outside the folders")
	listed := s.exchange("/skills", "travel") + s.Model.Requests()[0].Text("system")
	if strings.Contains(listed, "payroll") {
		t.Errorf("another agent's skill is listed:\n%s", listed)
	}
}

func TestMonthlyBudgetsInMoneyHold(t *testing.T) {
	onBothStores(t, func(t *testing.T, database storeURL) {
		s := start(t, rig.Options{Config: rig.Config{
			"store.url":                               database(t),
			"models.main.prices.input":                1_000_000, // so the first call spends either budget
			"agents.default.budget.user_monthly_cost": 12.5,
		}})
		s.ask(1)
		s.killAndRestart()
		s.exchange(question(2), "your monthly budget of 12.5 in model costs", "-01 00:00")
		s.exchange("/usage", "Left of your monthly budget: 0 of 12.5")

		// Alice's call counts although it came before this budget. It leaves room for one more, however many ask at once.
		s.reload(rig.Config{"agents.default.budget.monthly_cost": s.Model.Requests()[0].Tokens + 1})
		var crowd sync.WaitGroup
		for n := range 10 {
			chat := s.App.Direct(fmt.Sprint("user", n))
			chat.Say(question(10 + n))
			crowd.Go(func() {
				if !chat.Wait(patience, func(m []feishu.Message) bool { return shows("for everyone")(m) || shows(answer(10+n))(m) }) {
					t.Errorf("user%d got neither an answer nor the reason", n)
				}
			})
		}
		crowd.Wait()
		if calls := len(s.Model.Requests()); calls != 2 {
			t.Errorf("%d model calls, want 2", calls)
		}
	})
}
