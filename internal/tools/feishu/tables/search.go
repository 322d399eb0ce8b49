package tables

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
)

const (
	// idField is the name under which a record's id is shown and given.
	idField = "record_id"

	maxConditions = 50
	// maxFrom bounds the records that a search skips, since Feishu must send all of them.
	maxFrom = 10_000
)

// openTable is the table of a Bitable that a call is about.
type openTable struct {
	drive.Table
	base drive.Base
}

func open(ctx context.Context, asker *feishu.Asker, ref drive.Ref, name string) (t openTable, err error) {
	t.base, err = asker.Drive().Base(ctx, ref.Token)
	if err != nil {
		return t, err
	}
	t.Table, err = asker.Drive().OpenTable(ctx, t.base, cmp.Or(name, ref.Table))
	return t, err
}

func (t openTable) heading() string {
	return fmt.Sprintf("Bitable %q, table %q.", t.base.Title, t.Name)
}

// converter looks each person up only once, however many records name them.
func (t openTable) converter(ctx context.Context, asker *feishu.Asker) drive.Converter {
	known := map[string]people.Person{}
	return drive.Converter{Zone: t.Zone, FindPerson: func(name string) (id, fullName string, err error) {
		if _, found := known[name]; !found {
			matches, err := people.Resolve(ctx, asker, name)
			if err != nil {
				return "", "", err
			}
			known[name] = matches[0]
		}
		return known[name].ID, known[name].Name, nil
	}}
}

// listFields describes the named table, or the first if none is named.
func listFields(ctx context.Context, asker *feishu.Asker, ref drive.Ref, args arguments) (tools.Result, error) {
	c := asker.Drive()
	base, err := c.Base(ctx, ref.Token)
	if err != nil {
		return tools.Result{}, err
	}
	var names []string
	var first string
	for _, t := range base.Tables {
		names = append(names, strconv.Quote(t.Name))
		first = cmp.Or(first, t.ID)
	}
	table, err := c.OpenTable(ctx, base, cmp.Or(args.Table, ref.Table, first))
	if err != nil {
		return tools.Result{}, err
	}
	lines := []string{
		fmt.Sprintf("Bitable %q has the tables %s. Its times are in %s.", base.Title, strings.Join(names, ", "), base.Zone),
		fmt.Sprintf("The fields of %q:", table.Name),
	}
	for _, f := range table.Fields {
		lines = append(lines, fmt.Sprintf("- %q: %s", f.Name, feishu.Shorten(f.Kind(), maxCell)))
	}
	if shown := feishu.CountFitting(lines); shown < len(lines) {
		lines = append(lines[:shown], "[The other fields are left out.]")
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, nil
}

func searchRecords(ctx context.Context, asker *feishu.Asker, ref drive.Ref, args arguments) (tools.Result, error) {
	if args.From > maxFrom || len(args.Filter) > maxConditions {
		return tools.Result{}, fmt.Errorf("a search takes at most %d conditions, and from at most %d; filter or sort instead", maxConditions, maxFrom)
	}
	t, err := open(ctx, asker, ref, args.Table)
	if err != nil {
		return tools.Result{}, err
	}
	query, fields, err := t.query(t.converter(ctx, asker), args)
	if err != nil {
		return tools.Result{}, err
	}
	skipped := args.From - 1
	records, total, err := asker.Drive().Records(ctx, t.Table, query, skipped+args.Limit)
	if err != nil {
		return tools.Result{}, err
	}
	heading := fmt.Sprintf("%s Matching records: %d. Times are in %s.", t.heading(), total, t.Zone)
	if t.base.Restricted {
		heading += " Advanced permissions are on, so the person may not see every record."
	}
	if skipped >= len(records) {
		return tools.Result{Text: heading}, nil
	}
	table, shown := t.recordTable(fields, records[skipped:])
	result := feishu.Text("%s\n\n%s", heading, table)
	if skipped+shown < total {
		result.Text += fmt.Sprintf("\n\n[These are records %d to %d. Call again with from %d, or filter.]", args.From, skipped+shown, args.From+shown)
	}
	return result, nil
}

// query returns the search that the arguments ask for, and the fields to show.
func (t openTable) query(converter drive.Converter, args arguments) (q drive.Query, shown []drive.Field, err error) {
	for _, name := range args.Fields {
		f, err := t.Field(name)
		if err != nil {
			return q, nil, err
		}
		q.Fields = append(q.Fields, f.Name)
		shown = append(shown, f)
	}
	if len(shown) == 0 {
		shown = t.Fields
	}
	if args.Sort != "" {
		name, descending := strings.CutPrefix(args.Sort, "-")
		f, err := t.Field(name)
		if err != nil {
			return q, nil, err
		}
		q.Order = []drive.Order{{Field: f.Name, Descending: descending}}
	}
	q.Filter, err = t.filter(converter, args)
	return q, shown, err
}

func (t openTable) filter(converter drive.Converter, args arguments) (*drive.Filter, error) {
	if len(args.Filter) == 0 {
		return nil, nil
	}
	filter := &drive.Filter{Conjunction: "and"}
	if args.Any {
		filter.Conjunction = "or"
	}
	for _, test := range args.Filter {
		f, err := t.Field(test.Field)
		if err != nil {
			return nil, err
		}
		condition, err := converter.Condition(f, test.Operator, test.Value)
		if err != nil {
			return nil, err
		}
		filter.Conditions = append(filter.Conditions, condition)
	}
	return filter, nil
}

func (t openTable) recordTable(fields []drive.Field, records []drive.Record) (table string, shown int) {
	header := []string{idField}
	for _, f := range fields {
		header = append(header, f.Name)
	}
	var rows [][]string
	for _, record := range records {
		row := []string{record.ID}
		for _, f := range fields {
			row = append(row, f.Text(record, t.Zone))
		}
		rows = append(rows, row)
	}
	return layOut(header, rows)
}
