package feishu_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"gatewayd/internal/knowledge"
	source "gatewayd/internal/knowledge/feishu"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/store"
	"gatewayd/test/feishu"
	"gatewayd/test/storetest"
)

const (
	app       = "cli_reader"
	readRoute = "GET /open-apis/docx/v1/documents/{token}/blocks"
)

var lastYear = time.Now().AddDate(-1, 0, 0)

// A fixture is a base with one source, which the app may view.
type fixture struct {
	*testing.T
	server  *feishu.Server
	app     *feishu.App
	root    *feishu.Doc
	source  source.Source
	db      *store.Store
	library knowledge.Library
}

func newFixture(t *testing.T, kind string) *fixture {
	f := &fixture{T: t}
	var err error
	f.server, err = feishu.Listen("127.0.0.1:0")
	f.must(err)
	t.Cleanup(f.server.Close)
	f.db = storetest.Open(t)
	f.app = f.server.AddApp(app, "secret")
	f.root = f.server.AddDriveFile(kind, "alice", "Root", nil).Share(app, feishu.MayView)
	metrics := platforms.NewMetrics(prometheus.NewRegistry()).Bot("test")
	caller := source.NewApps().Caller(api.App{ID: app, Secret: "secret", OpenURL: f.server.URL}, false, metrics)
	f.source = source.Source{Link: f.root.Link() + "?from=copy", Caller: caller}
	f.library = knowledge.Library{Bases: []*knowledge.Base{{Name: "wiki", Sources: []knowledge.Source{&f.source}}}, Queries: f.db.Read}
	return f
}

func onBothKinds(t *testing.T, test func(*fixture)) {
	for _, kind := range []string{"space", "folder"} {
		t.Run(kind, func(t *testing.T) { test(newFixture(t, kind)) })
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) add(parent *feishu.Doc, title, text string) *feishu.Doc {
	d := f.server.AddDocument("alice", title, text).MoveTo(parent)
	d.SetEdited(lastYear)
	return d
}

// addParent adds what can hold documents: a page to a wiki, or a folder to a folder.
func (f *fixture) addParent(title string) *feishu.Doc {
	if f.root.Type == "space" {
		return f.add(f.root, title, "contents")
	}
	return f.server.AddDriveFile("folder", "alice", title, nil).MoveTo(f.root)
}

// sync syncs the base, which must then have a problem with these words, or none if they are empty.
func (f *fixture) sync(problem string) knowledge.Status {
	f.Helper()
	f.must(knowledge.Sync(f.Context(), f.db.Indexer(), f.library.Bases[0]))
	status, err := f.library.Status(f.Context(), f.library.Bases[0])
	f.must(err)
	if got := strings.Join(status.Problems, "\n"); !strings.Contains(got, problem) || (got == "") != (problem == "") {
		f.Fatalf("the problems are %q, want %q", got, problem)
	}
	return status
}

// expect checks the paths of the passages that a query finds for Alice.
func (f *fixture) expect(query string, want ...string) []knowledge.Passage {
	f.Helper()
	results, err := f.library.Search(f.Context(), knowledge.Asker{User: "alice", Private: true}, query, 6)
	f.must(err)
	var got []string
	for _, passage := range results.Passages {
		got = append(got, passage.Source)
	}
	if !slices.Equal(got, want) {
		f.Fatalf("%q finds %q, want %q", query, got, want)
	}
	return results.Passages
}

func TestSyncFollowsEditsMovesAndDeletions(t *testing.T) {
	onBothKinds(t, func(f *fixture) {
		rules := f.addParent("Rules")
		leave := f.add(rules, "Leave", "# Days\n\nfifteen")
		f.sync("")
		if p := f.expect("fifteen", "Rules/Leave")[0]; p.Link != leave.Link() || p.Title != "Leave" || p.Section != "Days" {
			f.Errorf("found %+v", p)
		}
		expectReads := func(want int) {
			f.Helper()
			before := f.server.Calls()[readRoute]
			f.sync("")
			if got := f.server.Calls()[readRoute] - before; got != want {
				f.Errorf("the sync read %d documents, want %d", got, want)
			}
		}
		expectReads(0)
		leave.SetEdited(lastYear.Add(time.Second))
		expectReads(1)
		leave.MoveTo(f.root)
		f.sync("")
		f.expect("fifteen", "Leave")
		leave.Delete()
		f.sync("")
		f.expect("fifteen")
	})
}

func TestEveryPageOfAListIsListed(t *testing.T) {
	onBothKinds(t, func(f *fixture) {
		for i := range 250 {
			f.add(f.root, fmt.Sprint("doc ", i), "")
		}
		listing, err := f.source.List(f.Context(), "")
		if err != nil || len(listing.Entries) != 250 {
			f.Errorf("listed %d documents: %v", len(listing.Entries), err)
		}
	})
}

// failingCaller fails the calls for which fails is true.
type failingCaller struct {
	drive.Caller
	fails func(drive.Request) bool
}

func (c failingCaller) Call(ctx context.Context, r drive.Request, data any) error {
	if c.fails(r) {
		return context.DeadlineExceeded
	}
	return c.Caller.Call(ctx, r, data)
}

func TestNothingLeavesBecauseAListingFailed(t *testing.T) {
	onBothKinds(t, func(f *fixture) {
		rules := f.addParent("Rules")
		f.add(rules, "Leave", "fifteen")
		moved := f.add(f.root, "Travel", "trains")
		f.sync("")

		outage := f.server.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "GET"})
		f.sync("HTTP 500")
		outage.Lift()
		f.root.Share(app, feishu.NoAccess)
		f.sync("the app may not open it; put the bot in a group")
		f.root.Share(app, feishu.MayView)

		moved.MoveTo(rules)
		f.add(f.root, "Meals", "noodles")
		f.source.Caller = failingCaller{f.source.Caller, func(r drive.Request) bool {
			return r.Query.Has("parent_node_token") || r.Query.Get("folder_token") == rules.Token
		}}
		f.sync("what is below Rules could not be listed")
		f.expect("fifteen", "Rules/Leave")
		f.expect("trains", "Travel")
		f.expect("noodles", "Meals")
	})
}

func TestASpaceThatShowsNoPageKeepsItsDocuments(t *testing.T) {
	f := newFixture(t, "space")
	page := f.add(f.root, "Leave", "fifteen")
	f.sync("")
	page.Delete()
	f.sync("the app sees no page")
	f.expect("fifteen", "Leave")
}

func TestALinkMayNameAPageOrOneDocument(t *testing.T) {
	f := newFixture(t, "space")
	rules := f.addParent("Rules")
	f.add(rules, "Leave", "fifteen")
	f.add(f.root, "Travel", "trains")
	f.source.Link = rules.Link()
	f.sync("")
	f.expect("contents", "Rules")
	f.expect("fifteen trains", "Rules/Leave")

	f.source.Link = f.server.AddDocument(app, "Meals", "noodles").Link()
	f.sync("")
	f.expect("fifteen noodles", "Meals")
}

func TestWhatCannotBeReadIsSkippedWithItsReason(t *testing.T) {
	f := newFixture(t, "folder")
	f.server.AddDriveFile("file", "alice", "prices.csv", []byte("\uFEFFitem,price\r\ntea,3\r\n")).MoveTo(f.root)
	f.server.AddDriveFile("file", "alice", "id_rsa", []byte("tea")).MoveTo(f.root)
	f.server.AddDriveFile("slides", "alice", "Pitch", nil).MoveTo(f.root)
	f.server.AddDriveFile("shortcut", "alice", "Elsewhere", nil).MoveTo(f.root)
	status := f.sync("")
	if p := f.expect("tea", "prices.csv")[0]; p.Title != "prices" || !strings.HasPrefix(p.Text, "| item | price |\n|---|") {
		t.Errorf("found %+v", p)
	}
	skipped := fmt.Sprint(status.SkippedDocuments)
	if status.Skipped != 2 || !strings.Contains(skipped, "id_rsa only PDF") || !strings.Contains(skipped, "Pitch Feishu gives no text") {
		t.Errorf("skipped %s", skipped)
	}
	if downloads := f.server.Calls()["GET /open-apis/drive/v1/files/{token}/download"]; downloads != 1 {
		t.Errorf("%d files were downloaded", downloads)
	}
}

func TestADocumentIsReadWholeOnceItsScopesAreGranted(t *testing.T) {
	f := newFixture(t, "space")
	tracker := f.server.AddDriveFile("bitable", app, "Tracker", nil)
	tracker.AddTable("Bugs", feishu.TableField{Name: "Title", Type: feishu.TextField}).AddRecord(`{"Title":"Crash"}`)
	f.add(f.root, "Plan", "risks").Embed(tracker)
	f.app.SetScopes(drive.ScopeNodeList, drive.ScopeDocumentRead)
	f.sync("Plan: the app lacks the tenant scope base:")
	f.app.SetScopes(source.Scopes(f.source.Link)...)
	f.sync("")
	f.expect("crash", "Plan")
}

func TestOneCheckFindsWhatTheAskerMayOpenBehindManyOthers(t *testing.T) {
	f := newFixture(t, "folder")
	for range 80 {
		f.add(f.root, "Closed", "salary salary")
	}
	open := f.add(f.root, "Open", "salary and other matters")
	checks := 0
	visible := func(_ context.Context, _ knowledge.Asker, refs []drive.Ref) ([]drive.Item, error) {
		checks++
		i := slices.IndexFunc(refs, func(ref drive.Ref) bool { return ref.Token == open.Token })
		if i < 0 {
			return nil, nil
		}
		return []drive.Item{{Ref: refs[i]}}, nil
	}
	f.library.Bases[0].Sources[0] = source.Guarded{Source: f.source, Visible: visible}
	f.sync("")
	f.expect("salary", "Open")
	if checks != 1 {
		t.Errorf("the search made %d checks", checks)
	}
}
