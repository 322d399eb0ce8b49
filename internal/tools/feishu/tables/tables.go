// Package tables is the tool feishu_tables, which reads and adds to sheets and Bitables.
package tables

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
)

const (
	description = `Work with a Feishu/Lark sheet (/sheets/ link) or Bitable (多维表格, /base/ link) as the person who asks. ` +
		`Every action takes link, and table if there are several. Actions, with their other arguments (? means optional):
fields(): a Bitable's tables, field types and options, or a sheet's tabs and first rows. Call it before writing, and to learn which kind a wiki link is.
read(from?, limit?): a sheet's rows.
append(rows): new rows below a sheet's data. A sheet's cells cannot be changed.
search(filter?, any?, sort?, fields?, from?, limit?): a Bitable's records, with their record_ids and the number that match.
create(records), update(records): a Bitable's records. None can be deleted.
` + feishu.AdviceOnConfirmation
	schema = `{"type":"object","required":["action","link"],"additionalProperties":false,"properties":{
"action":{"type":"string","enum":["read","append","fields","search","create","update"]},
"link":{"type":"string","description":"The whole link as pasted."},
"table":{"type":"string","description":"Name of the tab or table. Default: the one in the link, or the only one."},
"from":{"type":"integer","minimum":1,"description":"The first row to return."},
"limit":{"type":"integer","minimum":1,"maximum":500,"description":"Rows to return. Default 100."},
"rows":{"type":"array","items":{"type":"array","items":{"anyOf":[{"type":["string","boolean","null"]},{"type":"number"}]}},
"description":"Each row's cells from column A on. Give numbers as numbers. Text is never a formula."},
"filter":{"type":"array","description":"Conditions that must all hold.","items":{"type":"object","required":["field","op"],"properties":{
"field":{"type":"string"},
"op":{"type":"string","enum":["is","isNot","contains","doesNotContain","isEmpty","isNotEmpty","isGreater","isGreaterEqual","isLess","isLessEqual"]},
"value":{"type":["string","number","boolean"],"description":"One value, written as in records. A date is compared by its day."}}}},
"any":{"type":"boolean","description":"One condition of filter is enough."},
"sort":{"type":"string","description":"A field's name; -name for descending."},
"fields":{"type":"array","items":{"type":"string"},"description":"Return only these."},
"records":{"type":"array","items":{"type":"object"},"description":"Plain values by field name, such as ` +
		`{\"Item\":\"Login\",\"Cost\":12.5,\"Due\":\"2027-03-05\",\"Owner\":\"me\",\"Tags\":[\"A\",\"B\"]}. ` +
		`People by name, id or me; options exactly as listed; times like 2027-03-05 14:30, in the Bitable's own zone. ` +
		`For update add \"record_id\" from search, and give only the fields to change; null clears one."}}}`

	defaultLimit = 100
	// maxCell is how many characters of one cell are shown, so that one row always leaves room for others.
	maxCell = 2000
)

type arguments struct {
	Link   string          `json:"link"`
	Table  string          `json:"table"`
	From   int             `json:"from"`
	Limit  int             `json:"limit"`
	Rows   [][]drive.Value `json:"rows"`
	Filter []struct {
		Field    string      `json:"field"`
		Operator string      `json:"op"`
		Value    drive.Input `json:"value"`
	} `json:"filter"`
	Any     bool                     `json:"any"`
	Sort    string                   `json:"sort"`
	Fields  []string                 `json:"fields"`
	Records []map[string]drive.Input `json:"records"`
}

// Definition returns the tool. The reading actions work on either kind of table, since a wiki link does not show which it is.
func Definition() feishu.Definition {
	occasional := slices.Concat(drive.Wiki.ReadScopes(), drive.Sheet.ReadScopes(), drive.Bitable.ReadScopes(), people.Scopes())
	read := feishu.Action[arguments]{
		Takes:            []string{"link", "table", "filter", "any", "sort", "fields", "from", "limit"},
		OccasionalScopes: occasional, ScopesFor: scopesOfLink, Run: byType(readRows, searchRecords),
	}
	return feishu.Define("feishu_tables", description, schema, map[string]feishu.Action[arguments]{
		"read":   read,
		"search": read,
		"fields": {Takes: []string{"link", "table"}, ScopesFor: scopesOfLink, Run: byType(readFirstRows, listFields)},
		"append": {
			Takes:  []string{"link", "table", "rows"},
			Scopes: append(drive.Sheet.ReadScopes(), drive.ScopeSheetWrite), ScopesFor: scopesOfLink,
			Describe: describeAppend, Run: appendRows,
		},
		"create": {
			Takes:  []string{"link", "table", "records"},
			Scopes: append(drive.Bitable.ReadScopes(), drive.ScopeRecordCreate), ScopesFor: scopesOfLink,
			Describe: describeCreate, Run: createRecords, Recovers: true,
		},
		"update": {
			Takes:  []string{"link", "table", "records"},
			Scopes: append(drive.Bitable.ReadScopes(), drive.ScopeRecordUpdate), ScopesFor: scopesOfLink,
			Describe: describeUpdate, Run: updateRecords, Recovers: true,
		},
	})
}

// scopesOfLink returns none for a bad link, which the action then reports.
func scopesOfLink(args arguments) []string {
	ref, _ := drive.ParseLink(args.Link)
	if ref.Type != drive.Wiki && ref.Type != drive.Sheet && ref.Type != drive.Bitable {
		return nil
	}
	return ref.Type.ReadScopes()
}

// resolve returns what a link leads to, which must be of one of the wanted types.
func resolve(ctx context.Context, asker *feishu.Asker, link string, wanted ...drive.Type) (drive.Ref, error) {
	ref, err := drive.ParseLink(link)
	if err != nil {
		return ref, err
	}
	item, err := asker.Drive().Resolve(ctx, ref)
	if err != nil || slices.Contains(wanted, item.Ref.Type) {
		return item.Ref, err
	}
	advice := map[drive.Type]string{drive.Sheet: "use read or append", drive.Bitable: "use fields, search, create or update"}
	return ref, fmt.Errorf("this link is of the type %s: %s", item.Ref.Type, cmp.Or(advice[item.Ref.Type], "read it with feishu_docs"))
}

type reading func(context.Context, *feishu.Asker, drive.Ref, arguments) (tools.Result, error)

// byType returns an action's Run that reads a sheet in one way and a Bitable in another.
func byType(sheet, bitable reading) func(context.Context, *feishu.Asker, arguments) (tools.Result, error) {
	return func(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
		args.From = max(1, args.From)
		args.Limit = cmp.Or(args.Limit, defaultLimit)
		ref, err := resolve(ctx, asker, args.Link, drive.Sheet, drive.Bitable)
		switch {
		case err != nil:
			return tools.Result{}, err
		case ref.Type == drive.Sheet:
			return sheet(ctx, asker, ref, args)
		default:
			return bitable(ctx, asker, ref, args)
		}
	}
}

// layOut returns a table of as many of the rows as one result holds, but at least one, and how many those are.
func layOut(header []string, rows [][]string) (table string, shown int) {
	const headerLines = 2
	for _, row := range rows {
		for i, cell := range row {
			row[i] = feishu.Shorten(cell, maxCell)
		}
	}
	lines := strings.Split(drive.MarkdownTable(append([][]string{header}, rows...)), "\n")
	lines = lines[:min(len(lines), max(headerLines+1, feishu.CountFitting(lines)))]
	return strings.Join(lines, "\n"), len(lines) - headerLines
}
