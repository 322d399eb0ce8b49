package drive_test

import (
	"errors"
	"testing"
	"time"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/test/feishu"
)

func TestLinksAsPeoplePasteThem(t *testing.T) {
	const token = "Abcdefghij0123456789xyzABCD"
	for link, want := range map[string]drive.Ref{
		"https://acme.feishu.cn/docx/" + token + "?from=from_copylink#part-x":   {Type: drive.Docx, Token: token},
		" <https://acme.larksuite.com/wiki/" + token + "> ":                     {Type: drive.Wiki, Token: token},
		"acme.feishu.cn/sheets/" + token + "?sheet=a1B2c3。":                     {Type: drive.Sheet, Token: token, Tab: "a1B2c3"},
		"https://acme.feishu.cn/base/" + token + "?table=tblX&view=vewY":        {Type: drive.Bitable, Token: token, Table: "tblX", View: "vewY"},
		"https://acme.feishu.cn/minutes/" + token + "，请总结":                      {Type: drive.Minutes, Token: token},
		"https://docs.acme.example/drive/folder/" + token:                       {Type: drive.Folder, Token: token},
		"https://acme.feishu.cn/wiki/settings/7034502641455497244":              {Type: drive.Space, Token: "7034502641455497244"},
		"https://acme.feishu.cn/share/base/" + token:                            {},
		"https://acme.feishu.cn/docx/../../contact":                             {},
		"https://example.com/docs/intro?next=https://a.feishu.cn/docx/" + token: {},
	} {
		got, err := drive.ParseLink(link)
		if got != want || errors.As(err, new(drive.Invalid)) != (want == drive.Ref{}) {
			t.Errorf("%s: %+v, %v", link, got, err)
		}
	}
}

const everyBlock = "# Plan\n\nSome **bold**, *slanted*, ~~struck~~ and `coded` [words](https://example.com/a?b=c%20d).\n\n" +
	"- one\n  1. first\n  2. second\n- two\n\n- [x] done\n- [ ] open\n\n> quoted\n\n```go\nx := 1\n```\n\n---\n\n" +
	"| Name | Note |\n| --- | --- |\n| Ann |  |\n| Bo | late |"

func TestADocumentReadsAsTheMarkdownThatMadeIt(t *testing.T) {
	server, c := setUp(t)
	equal(t, read(t, c, server.AddDocument(app, "Q3", everyBlock)), drive.Content{Title: "Q3", Markdown: everyBlock})
}

func TestBlocksThatMarkdownLacks(t *testing.T) {
	server, c := setUp(t)
	c.Zone = time.FixedZone("CST", 8*3600)
	d := server.AddDocument(app, "T", "").WriteBlocks(`[
		{"block_id":"a","block_type":2,"text":{"elements":[
			{"text_run":{"content":"# not ","text_element_style":{}}},
			{"text_run":{"content":"a head","text_element_style":{"bold":true,"text_color":1}}},
			{"text_run":{"content":"ing ","text_element_style":{"bold":true,"underline":true}}},
			{"mention_user":{"user_id":"`+feishu.OpenID("bob")+`"}}, {"text_run":{"content":" by "}},
			{"reminder":{"expire_time":"1804204800000","is_whole_day":false}}, {"text_run":{"content":" "}},
			{"mention_doc":{"title":"Spec","url":"https%3A%2F%2Facme.feishu.cn%2Fdocx%2FX"}}]}},
		{"block_id":"b","block_type":24,"grid":{},"children":["c"]},
		{"block_id":"c","block_type":25,"grid_column":{},"children":["d","e"]},
		{"block_id":"d","block_type":27,"image":{"token":"x","caption":{"content":"Org chart"}}},
		{"block_id":"e","block_type":13,"ordered":{"style":{"sequence":"3"},"elements":[{"text_run":{"content":"third"}}]}},
		{"block_id":"f","block_type":999,"undefined":{}},
		{"block_id":"g","block_type":2,"text":{"elements":[{"text_run":{"content":""}}]}}]`, "a", "b", "f", "g")
	equal(t, read(t, c, d).Markdown, `\# not **a heading** @bob by 2027-03-05 08:00 CST [Spec](https://acme.feishu.cn/docx/X)`+
		"\n\n[Picture: Org chart]\n\n3. third\n\n[A block that cannot be read as text]")
}

func TestEmbeddedTablesAreRead(t *testing.T) {
	server, c := setUp(t)
	sheet := server.AddDriveFile("sheet", "alice", "", nil)
	link := []any{map[string]any{"type": "text", "text": "see "}, map[string]any{"type": "url", "text": "it", "link": "https://a.example"}}
	sheet.AddTab("", []any{"Day", "Sum", "Note"}, []any{feishu.Computed{Raw: 46451, Displayed: "2027/3/5"}, 1e21, link}, nil, []any{nil, 0.5, "a|b\nc"})
	base := server.AddDriveFile("bitable", "alice", "", nil)
	base.AddTable("", feishu.TableField{Name: "Task", Type: feishu.TextField}, feishu.TableField{Name: "Due", Type: feishu.DateField},
		feishu.TableField{Name: "Who", Type: feishu.PersonField}, feishu.TableField{Name: "Next", Type: feishu.FormulaField},
	).AddRecord(`{"Task":"Ship","Due":1804176000000,"Who":[{"id":"` + feishu.OpenID("ann") + `"},{"id":"` + feishu.OpenID("bo") + `"}],"Next":{"type":5,"value":[1804204800000]}}`)
	deleted := server.AddDriveFile("sheet", "alice", "", nil)
	deleted.AddTab("")
	deleted.Delete()
	d := server.AddDocument("alice", "T", "Before").Embed(sheet).Embed(base).Embed(deleted).Share(app, feishu.MayView)

	equal(t, read(t, c, d).Markdown, `Before

| Day | Sum | Note |
| --- | --- | --- |
| 2027/3/5 | 1000000000000000000000 | see [it](https://a.example) |
|  | 0.5 | a\|b<br>c |

| Task | Due | Who | Next |
| --- | --- | --- | --- |
| Ship | 2027-03-05 | ann, bo | 2027-03-05 08:00 |

[Embedded content that was not read: it was deleted]`)

	server.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "records/search"})
	if content, err := c.Read(t.Context(), refOf(t, d)); err == nil {
		t.Errorf("a failure that may pass gave a document without its table: %s", content.Markdown)
	}
}

func TestOtherDocumentsAreShownOnlyOnRequest(t *testing.T) {
	server, c := setUp(t)
	source := server.AddDocument(app, "Source", "").WriteBlocks(`[{"block_id":"s","block_type":49,"source_synced":{},"children":["x"]},
		{"block_id":"x","block_type":2,"text":{"elements":[{"text_run":{"content":"salaries"}}]}}]`, "s")
	d := server.AddDocument(app, "T", "").WriteBlocks(
		`[{"block_id":"r","block_type":50,"reference_synced":{"source_document_id":"`+source.Token+`","source_block_id":"s"}}]`, "r")
	equal(t, read(t, c, d).Markdown, "[Not read: content from another document]")
	c.FollowReferences = true
	equal(t, read(t, c, d).Markdown, "salaries")
}

func TestEachKindOfLinkIsRead(t *testing.T) {
	server, c := setUp(t)
	c.MaxRows = 600
	space := server.AddDriveFile("space", app, "Handbook", nil)
	sheet := server.AddDriveFile("sheet", app, "Budget", nil).MoveTo(space)
	sheet.SetEdited(time.Unix(1804204800, 0))
	sheet.AddTab("Secret", []any{"x"}).Hide()
	sheet.AddTab("Empty")
	long := make([][]any, 700)
	long[0], long[599], long[600] = []any{"first"}, []any{"last"}, []any{"beyond"}
	tab := sheet.AddTab("Long", long...)
	ref, err := drive.ParseLink(sheet.Link() + "?sheet=" + tab.ID)
	must(t, err)
	content, err := c.Read(t.Context(), ref)
	must(t, err)
	equal(t, content, drive.Content{Title: "Budget",
		Markdown: "## Long\n\n| first |\n| --- |\n| last |\n\n[Only the first 600 of the tab's 700 rows were read.]\n\n## Empty\n\n[Empty]"})

	equal(t, read(t, c, space).Markdown, "- [Budget]("+sheet.Link()+") (sheet, edited 2027-03-05)")
	equal(t, read(t, c, server.AddDriveFile("file", app, "gbk.csv", []byte("\xc4\xe3\xba\xc3,1"))), drive.Content{Title: "gbk.csv", Markdown: "你好,1"})
	equal(t, read(t, c, server.AddDriveFile("minutes", app, "", []byte("Ann 00:01\nHello"))).Markdown, "Ann 00:01\nHello")
	for _, d := range []*feishu.Doc{server.AddDriveFile("file", app, "a.bin", []byte{1, 0, 2}), server.AddDriveFile("slides", app, "", nil)} {
		if _, err := c.Read(t.Context(), refOf(t, d)); !errors.As(err, new(drive.Unreadable)) {
			t.Errorf("%s: %v", d.Type, err)
		}
	}
}

func TestDeniedAndDeletedAreToldApart(t *testing.T) {
	server, c := setUp(t)
	docs := []*feishu.Doc{server.AddDocument("alice", "", "x"), server.AddDocument("alice", "", "x").MoveTo(server.AddDriveFile("space", "alice", "", nil))}
	for _, kind := range []string{"sheet", "bitable", "file", "minutes", "folder", "space"} {
		docs = append(docs, server.AddDriveFile(kind, "alice", "", nil))
	}
	for _, d := range docs {
		_, denied := c.Read(t.Context(), refOf(t, d))
		d.Delete()
		_, gone := c.Read(t.Context(), refOf(t, d))
		if !drive.IsDenied(denied) || drive.IsGone(denied) || !drive.IsGone(gone) || drive.IsDenied(gone) {
			t.Errorf("%s: %v, and then %v", d.Link(), denied, gone)
		}
	}
}

func TestOnlyWhatIsSharedIsListedOrVisible(t *testing.T) {
	server, c := setUp(t)
	server.AddDriveFile("space", "alice", "Closed", nil)
	open := server.AddDriveFile("space", "alice", "Open", nil).Share(app, feishu.MayView)
	spaces, err := c.Spaces(t.Context())
	must(t, err)
	equal(t, spaces, []drive.Item{{Ref: refOf(t, open), Title: "Open", HasChildren: true}})

	var refs []drive.Ref
	for range 250 {
		refs = append(refs, refOf(t, server.AddDocument("alice", "Closed", "")))
	}
	refs = append(refs, refOf(t, server.AddDocument(app, "Open", "")))
	visible, err := c.Visible(t.Context(), refs)
	if err != nil || len(visible) != 1 || visible[0].Ref != refs[250] {
		t.Errorf("%+v, %v", visible, err)
	}
}
