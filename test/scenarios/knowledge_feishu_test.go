package scenarios

import (
	"regexp"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// startWithWiki starts a daemon whose agent searches a wiki space. Alice may open only its page Leave, and Bob all of it.
func startWithWiki(t *testing.T, script model.Script, changes rig.Config) (s *scene, leave *feishu.Doc) {
	s = prepare(t, rig.Options{Script: script})
	space := s.Feishu.AddDriveFile("space", "bob", "Staff", nil).Share(s.App.ID, feishu.MayView)
	leave = s.Feishu.AddDocument("bob", "Leave", "## Days\n\nStaff get fifteen days.").MoveTo(space).Share("alice", feishu.MayView)
	s.Feishu.AddDocument("bob", "Layoffs", "Staff will be halved.").MoveTo(space)
	s.must(s.Configure(rig.Config{
		"bots.main.language": "en", "knowledge.wiki.feishu": []string{space.Link()}, "agents.default.knowledge": []string{"wiki"},
	}))
	s.must(s.Configure(changes))
	s.must(s.Start())
	s.awaitMetric(2, "gatewayd_knowledge_chunks")
	return s, leave
}

const searchStaff = `{"query":"staff"}`

func (o toolRequest) resultWithout(unwanted string, words ...string) {
	o.s.t.Helper()
	text := o.result(words...)
	if strings.Contains(text, unwanted) {
		o.s.fail(o.chat, "the result %q holds %q", text, unwanted)
	}
}

func TestAgentAnswersFromAWiki(t *testing.T) {
	s, leave := startWithWiki(t, obedient, rig.Config{"knowledge.wiki.sync_interval": "1s"})
	group := s.Feishu.NewGroup("alice", s.App)
	s.order(group, "alice", "search_knowledge", searchStaff).result("Title: Leave", "Section: Days", "Link: "+leave.Link(), "halved")

	outage := s.Feishu.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "/wiki/"})
	s.awaitMetric(1, "gatewayd_knowledge_sync_problems")
	s.order(group, "alice", "search_knowledge", searchStaff).result("fifteen")
	leave.Delete()
	outage.Lift()
	s.awaitMetric(1, "gatewayd_knowledge_chunks")
	s.order(group, "alice", "search_knowledge", searchStaff).resultWithout("fifteen", "halved")
}

func TestAWikiShowsEachPersonWhatTheyMayOpen(t *testing.T) {
	s, leave := startWithWiki(t, obedient, rig.Config{"knowledge.wiki.feishu_check_access": true, "agents.default.tools": []string{"delegate"}})
	request := s.order(s.App.Direct("bob"), "bob", "search_knowledge", searchStaff)
	if scopes := strings.Join(request.consentAs("bob"), " "); scopes != "drive:drive.metadata:readonly offline_access" {
		t.Errorf("the card asks for %s", scopes)
	}
	closed := regexp.MustCompile(`id=(\d+)>\nTitle: Layoffs`).FindStringSubmatch(request.result("fifteen", "halved"))[1]

	request = s.order(s.dm, "alice", "search_knowledge", searchStaff)
	request.card("Connect")
	s.killAndRestart()
	request.consentAs("alice")
	request.resultWithout("Layoffs", "fifteen")
	s.order(s.dm, "alice", "search_knowledge", `{"read":`+closed+`}`).resultWithout("halved", "There is no passage")

	group := s.Feishu.NewGroup("bob", s.App)
	s.order(group, "bob", "search_knowledge", searchStaff).resultWithout("Staff", "only in a direct chat")
	task := s.watch(group)
	group.Post(feishu.Draft{From: "bob", Text: "/background CALL search_knowledge " + searchStaff, Mention: s.App})
	task.resultWithout("Staff", "only in a direct chat")

	outage := s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Code: 1061001, Route: "metas/batch_query"})
	s.order(s.dm, "alice", "search_knowledge", searchStaff).resultWithout("fifteen", "could not be checked")
	outage.Lift()
	leave.Share("alice", feishu.NoAccess)
	s.order(s.dm, "alice", "search_knowledge", searchStaff).resultWithout("fifteen", "No passage matches")

	s.reload(rig.Config{"knowledge.notes.paths": []string{t.TempDir()}, "agents.default.knowledge": []string{"wiki", "notes"}})
	carol := s.App.Direct("carol")
	s.order(carol, "carol", "search_knowledge", searchStaff).resultWithout("Staff", "search again with its name in base")
	request = s.order(carol, "carol", "search_knowledge", `{"query":"staff","base":"wiki"}`)
	request.card("Skip").click("carol", "Skip", "")
	request.resultWithout("Staff", "they skipped it")
}

func TestDoctorNamesWhatAWikiLacks(t *testing.T) {
	s, _ := startWithWiki(t, passesDoctor, rig.Config{"knowledge.wiki.feishu_check_access": true})
	s.doctor(0, `ok +knowledge wiki .*items at its top level: 2`)
	s.App.SetScopes("application:application:self_manage", "bitable:app:readonly")
	s.App.SetUserScopes("offline_access")
	report := s.doctor(1,
		`FAIL +knowledge wiki .*lacks the tenant scope wiki:node:retrieve`,
		`drive:file:download is missing, and needed for reading knowledge bases`,
		`search_knowledge cannot do all of its work without drive:drive.metadata:readonly`)
	if strings.Contains(report, "base:app:read") {
		t.Error("a scope is asked for although the app has a wider one")
	}
}
