package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

func startWithDocTools(t *testing.T, more rig.Config) *scene {
	config := rig.Config{"agents.default.tools": []string{"feishu_docs", "feishu_tables"}}
	maps.Copy(config, more)
	return startWithWorkTools(t, config)
}

// onLink has Alice order an action on a link. The rest of the arguments begins with a comma.
func (s *scene) onLink(tool, action, link, rest string) toolRequest {
	return s.order(s.dm, "alice", tool, fmt.Sprintf(`{"action":%q,"link":%q%s}`, action, link, rest))
}

// addTracker adds a Bitable of Alice's with one table.
func (s *scene) addTracker() (*feishu.Doc, *feishu.Table) {
	d := s.Feishu.AddDriveFile("bitable", "alice", "Tracker", nil)
	return d, d.AddTable("Bugs",
		feishu.TableField{Name: "Title", Type: feishu.TextField},
		feishu.TableField{Name: "Status", Type: feishu.SelectField, Options: []string{"Open", "Done"}},
		feishu.TableField{Name: "Owner", Type: feishu.PersonField},
	)
}

func TestAnyPastedLinkIsRead(t *testing.T) {
	s := startWithDocTools(t, nil)
	tracker, bugs := s.addTracker()
	bugs.AddRecord(`{"Title":"Crash","Status":"Open"}`)
	page := s.Feishu.AddDocument("alice", "Plan", "## Risks").Embed(tracker).MoveTo(s.Feishu.AddDriveFile("space", "alice", "Wiki", nil))

	request := s.onLink("feishu_docs", "read", page.Link(), "")
	request.card("Connect")
	second := s.watch(s.dm) // the embedded table takes one more card
	if scopes := request.consentAs("alice"); slices.ContainsFunc(scopes, func(scope string) bool { return strings.HasPrefix(scope, "base:") }) {
		t.Errorf("the first card asks for %q before a table is known to be there", scopes)
	}
	second.consentAs("alice")
	request.result("Title: Plan", "## Risks", "| Crash | Open |")
	s.onLink("feishu_docs", "read", tracker.Link(), "").result("## Bugs", "| Crash | Open |")

	workbook := excelize.NewFile()
	s.must(workbook.SetSheetRow("Sheet1", "A1", &[]any{"Rent", 900}))
	xlsx, err := workbook.WriteToBuffer()
	s.must(err)
	sheet := s.Feishu.AddDriveFile("sheet", "alice", "Budget", nil)
	sheet.AddTab("Q1", []any{"Ads", 4200})
	for want, d := range map[string]*feishu.Doc{
		"| Ads | 4200 |": sheet,
		"| Rent | 900 |": s.Feishu.AddDriveFile("file", "alice", "costs.xlsx", xlsx.Bytes()),
		"Bob: Agreed":    s.Feishu.AddDriveFile("minutes", "alice", "Weekly", []byte("Bob: Agreed")),
	} {
		request := s.onLink("feishu_docs", "read", d.Link(), "")
		request.consentAs("alice")
		request.result(want)
	}
	s.onLink("feishu_docs", "read", s.Feishu.AddDocument("bob", "Diary", "x").Link(), "").result("no access", "ask its owner")
}

func TestDocumentIsReadWithoutATableThatThePersonDoesNotAllow(t *testing.T) {
	s := startWithDocTools(t, nil)
	tracker, _ := s.addTracker()
	request := s.onLink("feishu_docs", "read", s.Feishu.AddDocument("alice", "Plan", "## Risks").Embed(tracker).Link(), "")
	request.card("Connect")
	second := s.watch(s.dm)
	request.consentAs("alice")
	second.card("Skip").click("alice", "Skip", "Skipped")
	request.result("## Risks", "Embedded content that was not read", "they skipped it")
}

func TestWriteFindAndCommentOnADocument(t *testing.T) {
	s := startWithDocTools(t, nil)
	request := s.order(s.dm, "alice", "feishu_docs", `{"action":"create","title":"Retro","text":"# Went well\n\n| Who |\n|---|\n| Bob |"}`)
	request.consentAs("alice")
	result := request.confirm("Retro", "Went well").result("Created")
	d := s.Feishu.Docs("Retro")[0]
	if !strings.Contains(result, d.Link()) {
		t.Errorf("the result lacks the link: %s", result)
	}
	s.onLink("feishu_docs", "append", d.Link(), `,"text":"- More tests"`).confirm("Retro", "More tests").result("Added")
	const want = "heading1: Went well\ntable:\n  table_cell:\n    text: Who\n  table_cell:\n    text: Bob\nbullet: More tests\n"
	if got := d.Outline(); got != want {
		t.Errorf("the document is\n%s", got)
	}

	request = s.order(s.dm, "alice", "feishu_docs", `{"action":"search","query":"tests"}`)
	request.consentAs("alice")
	request.result("Retro", d.Link())

	thread := d.AddComment("More tests")
	thread.Say("bob", "Which ones?")
	request = s.onLink("feishu_docs", "comments", d.Link(), "")
	request.consentAs("alice")
	request.result(thread.ID, "Bob", "Which ones?")
	request = s.onLink("feishu_docs", "comment", d.Link(), `,"comment_id":"`+thread.ID+`","text":"Load tests"`)
	request.consentAs("alice")
	request.confirm("Which ones?", "Load tests").result("Posted")
	if got := d.CommentsBy(feishu.OpenID("alice"))["More tests"]; !slices.Equal(got, []string{"Load tests"}) {
		t.Errorf("Alice has written %q", got)
	}
}

func TestAddToASheetAndABitable(t *testing.T) {
	s := startWithDocTools(t, nil)
	sheet := s.Feishu.AddDriveFile("sheet", "alice", "Stock", nil)
	sheet.AddTab("2040", []any{"Item", "Qty"}, []any{nil, 1})
	request := s.onLink("feishu_tables", "append", sheet.Link(), `,"rows":[["=Ink",2]]`)
	request.consentAs("alice")
	request.confirm("Stock", "Ink").result("A3:B3")
	s.onLink("feishu_tables", "read", sheet.Link(), "").result("| 2 |  | 1 |\n| 3 | =Ink | 2 |")

	tracker, bugs := s.addTracker()
	request = s.onLink("feishu_tables", "create", tracker.Link(), `,"records":[{"Title":"Crash","Status":"Opne"}]`)
	request.consentAs("alice")
	request.result(`no option "Opne"`)
	s.onLink("feishu_tables", "fields", tracker.Link(), "").result(`select of "Open", "Done"` + "\n")
	request = s.onLink("feishu_tables", "create", tracker.Link(), `,"records":[{"Title":"Crash","Status":"Open","Owner":"Bob"}]`)
	request.consentAs("alice")
	request.confirm("Tracker", "Crash", "Bob").result("Records added: 1")

	found := s.onLink("feishu_tables", "search", tracker.Link(), `,"filter":[{"field":"Owner","op":"is","value":"Bob"}]`).result("Crash")
	_, row, _ := strings.Cut(found, "--- |\n| ")
	request = s.onLink("feishu_tables", "update", tracker.Link(), `,"records":[{"record_id":"`+strings.Fields(row)[0]+`","Status":"Done"}]`)
	request.consentAs("alice")
	request.confirm("Crash", "Open → Done").result("Records changed: 1")
	if got := bugs.Records(); !slices.Equal(got, []string{`{"Owner":[{"id":"` + feishu.OpenID("bob") + `"}],"Status":"Done","Title":"Crash"}`}) {
		t.Errorf("the table has %q", got)
	}
}

func TestDocumentAskedForInAGroupIsShownOnlyToWhoMayOpenIt(t *testing.T) {
	s := startWithDocTools(t, nil)
	group := s.Feishu.NewGroup("alice", s.App)
	read := `{"action":"read","link":"` + s.Feishu.AddDocument("alice", "Pay", "PLUM").Link() + `"}`
	ask := func(user string) toolRequest {
		direct := s.watch(s.App.Direct(user))
		s.order(group, user, "feishu_docs", read)
		direct.consentAs(user)
		return direct
	}
	ask("alice").result("PLUM")
	earlier := len(s.Model.Requests())
	inGroup := s.watch(group)
	ask("bob")
	inGroup.result("no access")
	for _, r := range s.Model.Requests()[earlier:] {
		if strings.Contains(r.Text(), "PLUM") {
			t.Errorf("Bob's turn was shown Alice's document:\n%s", r.Text())
		}
	}
	if strings.Contains(botText(group.Messages()), "PLUM") {
		s.fail(group, "the group sees the document")
	}
}

// killAt kills the daemon at the next call of a route, which Feishu may have carried out, and starts it again.
func (s *scene) killAt(route string, applied bool, begin func()) {
	s.t.Helper()
	kind := feishu.Hang
	if applied {
		kind = feishu.AppliedThenHang
	}
	hang := s.Feishu.Inject(feishu.Fault{Kind: kind, Route: route})
	begin()
	if !eventually(patience, func() bool { return hang.Hits() > 0 }) {
		s.fail(s.dm, "%s was never called", route)
	}
	s.Kill()
	hang.Lift()
	s.must(s.Start())
}

func TestKillWhileAddingARecordLeavesOne(t *testing.T) {
	s := startWithDocTools(t, nil)
	tracker, bugs := s.addTracker()
	for n, at := range []struct {
		route   string
		applied bool
	}{{"GET /open-apis/bitable", false}, {"/tables", false}, {"/fields", false}, {"batch_create", false}, {"batch_create", true}} {
		request := s.onLink("feishu_tables", "create", tracker.Link(), fmt.Sprintf(`,"records":[{"Title":"Bug %d"}]`, n))
		if n == 0 {
			request.consentAs("alice")
		}
		request.card("Confirm")
		s.killAt(at.route, at.applied, func() { request.confirm() })
		request.result("Records added: 1")
		if got := bugs.Records(); len(got) != n+1 {
			t.Fatalf("after a kill at %+v the table has %q", at, got)
		}
	}
}

func TestKillWhileAppendingToASheetIsReportedAndNotRepeated(t *testing.T) {
	// Without a confirmation, the write follows straight on the wait for consent.
	s := startWithDocTools(t, rig.Config{"agents.default.approval.feishu_tables": "never"})
	sheet := s.Feishu.AddDriveFile("sheet", "alice", "Stock", nil)
	tab := sheet.AddTab("2040")
	request := s.onLink("feishu_tables", "append", sheet.Link(), `,"rows":[["Ink"]]`)
	s.killAt("values_append", true, func() { request.consentAs("alice") })
	request.result("outcome is unknown", "Tell the person")
	if rows := tab.Rows(); len(rows) != 1 {
		t.Errorf("the sheet has %v", rows)
	}
}
