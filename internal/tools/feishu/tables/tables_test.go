package tables_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/tools/feishu/tables"
	"gatewayd/test/feishu"
	"gatewayd/test/feishutools"
)

// on builds the arguments of a call, of which rest is the end.
func on(d *feishu.Doc, action, rest string) string {
	return fmt.Sprintf(`{"action":%q,"link":%q%s}`, action, d.Link(), rest)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestASheetIsReadAndAppendedTo(t *testing.T) {
	r := feishutools.New(t, tables.Definition())
	d := r.AddDriveFile("sheet", "alice", "Stock", nil).MoveTo(r.AddDriveFile("space", "alice", "", nil)).Share("bob", feishu.MayView)
	tab := d.AddTab("2027", []any{"Item", "Qty"}, []any{nil, 1}, []any{"Ink", 2})
	d.AddTab("Old")
	equal(t, r.Run("bob", on(d, "read", "")).Text, `Sheet "Stock", tab "2027". Its tabs: "2027", "Old".

| Row | A | B |
| --- | --- | --- |
| 1 | Item | Qty |
| 2 |  | 1 |
| 3 | Ink | 2 |

[No rows follow.]`)

	const rows = `,"rows":[["=HYPERLINK(\"x\")",3]]`
	r.Fail("alice", on(d, "append", rows), `say which tab: "2027", "Old"`)
	r.Fail("alice", on(d, "append", `,"table":"2027","rows":[[{"type":"formula","text":"=A1"}]]`), `has type "object"`)
	r.Fail("alice", on(d, "create", `,"records":[{"a":1}]`), "use read or append")
	add := on(d, "append", rows+`,"table":"2027"`)
	r.Fail("bob", add, "ask its owner")
	equal(t, r.Card("alice", add), "Add these rows to the sheet?\nSheet: Stock › 2027\nIts first row: Item | Qty\nNew rows: =HYPERLINK(\"x\") | 3")
	r.Run("alice", add, "A4:B4")
	r.Inject(feishu.Fault{Kind: feishu.ResponseLost, Route: "values_append", Times: 1})
	r.Fail("alice", add, "outcome is unknown")
	equal(t, tab.Rows()[2:], [][]any{{"Ink", 2}, {`=HYPERLINK("x")`, 3.0}, {`=HYPERLINK("x")`, 3.0}})
}

func TestFollowingTheAdviceReadsEveryRowOnce(t *testing.T) {
	r := feishutools.New(t, tables.Definition())
	sheet := r.AddDriveFile("sheet", "alice", "", nil)
	base := r.AddDriveFile("bitable", "alice", "", nil)
	table := base.AddTable("", feishu.TableField{Name: "Text", Type: feishu.TextField})
	var rows [][]any
	for n := range 700 {
		text := fmt.Sprint("item ", n, strings.Repeat(".", 100))
		table.AddRecord(`{"Text":"` + text + `"}`)
		rows = append(rows, []any{text})
		if n == 350 {
			rows = append(rows, make([][]any, 600)...)
		}
	}
	sheet.AddTab("", rows...)
	advice := regexp.MustCompile(`Call again with from (\d+)`)
	for _, d := range []*feishu.Doc{sheet, base} {
		var all string
		for from := 1; from > 0; {
			text := r.Run("alice", on(d, "read", fmt.Sprint(`,"limit":500,"from":`, from))).Text
			all += text
			from = 0
			if match := advice.FindStringSubmatch(text); match != nil {
				from, _ = strconv.Atoi(match[1])
			}
		}
		equal(t, strings.Count(all, "item "), 700)
	}
}

func tracker(t *testing.T) (*feishutools.Rig, *feishu.Doc, *feishu.Table) {
	r := feishutools.New(t, tables.Definition())
	d := r.AddDriveFile("bitable", "alice", "Tracker", nil)
	return r, d, d.AddTable("Bugs",
		feishu.TableField{Name: "Title", Type: feishu.TextField},
		feishu.TableField{Name: "Status", Type: feishu.SelectField, Options: []string{"Open", "Done"}},
		feishu.TableField{Name: "Due", Type: feishu.DateField},
		feishu.TableField{Name: "Owner", Type: feishu.PersonField},
		feishu.TableField{Name: "Hours", Type: feishu.NumberField},
		feishu.TableField{Name: "Age", Type: feishu.FormulaField},
	)
}

func TestRecordsAreCreatedFromPlainValuesAndOnlyOnce(t *testing.T) {
	r, d, table := tracker(t)
	r.Run("alice", on(d, "fields", ""), `the tables "Bugs"`, `- "Status": select of "Open", "Done"`, `- "Age": formula, read-only`)
	add := on(d, "create", `,"records":[{"hours":"1.5","Title":"Crash","Status":"open","Due":"2027-03-05","Owner":"me"}]`)
	equal(t, r.Card("alice", add),
		"Add to this table?\nTable: Tracker › Bugs\nRecord 1: Title: Crash\nStatus: Open\nDue: 2027-03-05\nOwner: alice\nHours: 1.5")

	r.Inject(feishu.Fault{Kind: feishu.ResponseLost, Route: "batch_create", Times: 1})
	call := r.Call("alice", add)
	r.Expect(call, false, "Records added: 1")
	call.Interrupted = true
	r.Expect(call, false, "Records added: 1")
	r.Inject(feishu.Fault{Kind: feishu.Refused, Status: 200, Code: 1254608, Route: "batch_create", Times: 1})
	r.Expect(call, true, "outcome is unknown")
	// The date is midnight in the table's zone, and not in the asker's.
	equal(t, table.Records(), []string{`{"Due":1804176000000,"Hours":1.5,"Owner":[{"id":"` + feishu.OpenID("alice") + `"}],"Status":"Open","Title":"Crash"}`})
}

func TestOneBadValueWritesNothing(t *testing.T) {
	r, d, table := tracker(t)
	for record, want := range map[string]string{
		`{"Status":"Opne"}`:             `record 2: field "Status": there is no option "Opne"; there are "Open", "Done"`,
		`{"Titel":"x"}`:                 `there is no field "Titel"; there are "Title", `,
		`{"Owner":"Nobody"}`:            "Nobody",
		`{"Age":3}`:                     "cannot be written",
		`{"Title":{"type":"mention"}}`:  "must be a string",
		`{"record_id":"r","Title":"x"}`: "use update",
		`{"Title":null}`:                "no values",
	} {
		r.Fail("alice", on(d, "create", `,"records":[{"Title":"Fine"},`+record+`]`), want)
	}
	equal(t, table.Records(), nil)
	equal(t, table.Options("Status"), []string{"Open", "Done"})
}

func TestSearchAndUpdate(t *testing.T) {
	r, d, table := tracker(t)
	a := table.AddRecord(`{"Title":"A","Status":"Open","Due":1804176000000,"Hours":9}`)
	b := table.AddRecord(`{"Title":"B","Status":"Open","Due":1804262400000,"Owner":[{"id":"` + feishu.OpenID("alice") + `"}],"Hours":10}`)
	for filter, want := range map[string][]string{
		`{"field":"Owner","op":"isEmpty"}`:                           {a},
		`{"field":"Owner","op":"is","value":"me"}`:                   {b},
		`{"field":"Due","op":"isLessEqual","value":"2027-03-05"}`:    {a},
		`{"field":"Due","op":"isGreaterEqual","value":"2027-03-05"}`: {b, a},
		`{"field":"Hours","op":"isGreater","value":9}`:               {b},
		`{"field":"status","op":"is","value":"done"}`:                nil,
	} {
		text := r.Run("alice", on(d, "search", `,"sort":"-Hours","fields":["Title"],"filter":[`+filter+`]`)).Text
		equal(t, regexp.MustCompile(`rec[0-9a-f]{11}`).FindAllString(text, -1), want)
	}
	r.Fail("alice", on(d, "search", `,"filter":[{"field":"Status","op":"is","value":"Closed"}]`), `no option "Closed"`)

	update := on(d, "update", `,"records":[{"record_id":"`+a+`","Status":"Done","Due":null}]`)
	equal(t, r.Card("alice", update), "Change these records?\nTable: Tracker › Bugs\nA: Status: Open → Done\nDue: 2027-03-05 → (empty)")
	r.Run("alice", update, "Records changed: 1")
	equal(t, table.Records()[0], `{"Hours":9,"Status":"Done","Title":"A"}`)
	r.Fail("alice", on(d, "update", `,"records":[{"record_id":"recNone","Title":"x"}]`), "does not exist")
}
