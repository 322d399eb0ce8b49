package drive_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/test/feishu"
)

func appendMarkdown(t *testing.T, c drive.Client, d *feishu.Doc, markdown string) error {
	t.Helper()
	draft, err := c.Convert(t.Context(), markdown)
	must(t, err)
	return c.Append(t.Context(), d.Token, draft, keys)
}

func TestAppendedMarkdownKeepsItsOrderAndTables(t *testing.T) {
	server, c := setUp(t)
	d := server.AddDocument(app, "T", "Start")
	must(t, appendMarkdown(t, c, d, everyBlock))
	equal(t, read(t, c, d).Markdown, "Start\n\n"+everyBlock)
}

func TestAppendedTextMentionsNobodyAndHoldsNoEquation(t *testing.T) {
	server, c := setUp(t)
	d := server.AddDocument(app, "T", "")
	must(t, appendMarkdown(t, c, d, "Hi <mention-user id=\""+feishu.OpenID("bob")+"\"/>, it is $5 or $6\n\n![chart](https://a.example/c.png)"))
	equal(t, d.Outline(), "text: Hi @someone, it is $5 or $6\ntext: https://a.example/c.png\n")
}

func TestALongTableIsSplitAndASecondAttemptAddsOnlyWhatIsMissing(t *testing.T) {
	server, c := setUp(t)
	d := server.AddDocument(app, "T", "")
	const header = "| n | a | b |\n| --- | --- | --- |\n"
	var rows string
	for n := range 200 {
		rows += fmt.Sprintf("| %d | x | y%d |\n", n, n)
	}
	server.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "descendant", Carrying: "y199", Times: 1})
	if err := appendMarkdown(t, c, d, header+rows); err == nil || !strings.Contains(err.Error(), "only the first 1 of 2 parts") {
		t.Fatal(err)
	}
	must(t, appendMarkdown(t, c, d, header+rows))
	equal(t, strings.Replace(read(t, c, d).Markdown, "\n\n"+header, "\n", 1)+"\n", header+rows)
}

func TestRowsAreAppendedBelowAllDataAndStayText(t *testing.T) {
	server, c := setUp(t)
	full := make([][]any, 200)
	full[199] = []any{"last"}
	for name, before := range map[string][][]any{
		"empty":                     nil,
		"a gap in the first column": {{"Name", "Qty"}, {nil, 1}, nil, {"Bo", 2}, {nil, "total"}},
		"a full grid":               full,
	} {
		d := server.AddDriveFile("sheet", app, name, nil)
		tab := d.AddTab("Only", before...)
		s, err := c.Spreadsheet(t.Context(), d.Token)
		must(t, err)
		var rows [][]drive.Value
		must(t, json.Unmarshal([]byte(`[["=1+1",12.5],["007",110101199003074578]]`), &rows))
		written, err := c.AppendRows(t.Context(), d.Token, s.Tabs[0], rows)
		must(t, err)
		equal(t, written, fmt.Sprintf("A%d:B%d", len(before)+1, len(before)+2))
		equal(t, tab.Rows()[len(before):], [][]any{{"=1+1", 12.5}, {"007", "110101199003074578"}})
	}
	if json.Unmarshal([]byte(`{"type":"formula","text":"=A1"}`), new(drive.Value)) == nil {
		t.Error("a formula passed for a value")
	}
}

func TestPlainValuesAreConvertedByFieldType(t *testing.T) {
	converter := drive.Converter{
		Zone:       time.FixedZone("CST", 8*3600),
		FindPerson: func(name string) (string, string, error) { return feishu.OpenID(name), name, nil },
	}
	for _, c := range []struct {
		fieldType int
		in, want  string
	}{
		{feishu.TextField, `12`, `"12"`},
		{feishu.TextField, `["a","b"]`, "one value"},
		{feishu.TextField, `""`, `null`},
		{feishu.NumberField, `"¥1,200.50"`, `1200.5`},
		{feishu.NumberField, `"7%"`, `0.07`},
		{feishu.NumberField, `"1,5"`, "not a number"},
		{feishu.NumberField, `"NaN"`, "not a number"},
		{feishu.SelectField, `" in  PROGRESS"`, `"In progress"`},
		{feishu.SelectField, `"Dnoe"`, `no option "Dnoe"; there are "In progress", "Done"`},
		{feishu.MultiSelectField, `"done"`, `["Done"]`},
		{feishu.MultiSelectField, `["Done","New"]`, `no option "New"`},
		{feishu.DateField, `"2027/3/5"`, `1804176000000`},
		{feishu.DateField, `"2027-03-05T00:00:00Z"`, `1804204800000`},
		{feishu.DateField, `"2027-02-30"`, "not a date"},
		{feishu.CheckboxField, `false`, `false`},
		{feishu.PersonField, `"ann"`, `[{"id":"` + feishu.OpenID("ann") + `"}]`},
		{feishu.PersonField, `["ann","bo"]`, "only one person"},
		{feishu.LinkField, `"[Spec](https://a.example)"`, `{"text":"Spec","link":"https://a.example"}`},
		{feishu.LinkField, `"javascript:x"`, "not a link"},
		{feishu.RelationField, `"recA"`, `["recA"]`},
		{feishu.FormulaField, `1`, "cannot be written"},
	} {
		var field drive.Field
		must(t, json.Unmarshal(fmt.Appendf(nil, `{"type":%d,"property":{"options":[{"name":"In progress"},{"name":"Done"}]}}`, c.fieldType), &field))
		var in drive.Input
		must(t, json.Unmarshal([]byte(c.in), &in))
		cell, err := converter.Cell(field, in)
		if (err == nil && string(cell.JSON) != c.want) || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s for type %d: %s, %v", c.in, c.fieldType, cell.JSON, err)
		}
	}
}

func TestALongThreadIsReadWholeAndAReplyStaysText(t *testing.T) {
	server, c := setUp(t)
	d := server.AddDocument(app, "T", "x")
	thread := d.AddComment("x")
	for range 120 {
		thread.Say("alice", "hm")
	}
	const text = `<at id="all"> if a < b`
	_, err := c.PostComment(t.Context(), refOf(t, d), thread.ID, text)
	must(t, err)
	got, err := c.Comment(t.Context(), refOf(t, d), thread.ID)
	must(t, err)
	if replies := got.Thread.Replies; len(replies) != 121 || !replies[120].Says(text) || replies[120].Mentioned() != nil {
		t.Errorf("%d replies, ending with %+v", len(replies), replies[len(replies)-1])
	}
}
