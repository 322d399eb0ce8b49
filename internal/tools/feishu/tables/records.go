package tables

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
)

// A change is a checked request to write records.
type change struct {
	table   openTable
	records []drive.Record
	shown   []map[string]string // for each record, its values as a person reads them, by field name
}

// planChange converts all the records, so that one bad value writes none of them. They have ids if and only if they exist.
func planChange(ctx context.Context, asker *feishu.Asker, args arguments, exist bool) (c change, err error) {
	if len(args.Records) == 0 || len(args.Records) > drive.MaxRecordsPerWrite {
		return c, fmt.Errorf("give 1 to %d records", drive.MaxRecordsPerWrite)
	}
	ref, err := resolve(ctx, asker, args.Link, drive.Bitable)
	if err != nil {
		return c, err
	}
	c.table, err = open(ctx, asker, ref, args.Table)
	if err != nil {
		return c, err
	}
	converter := c.table.converter(ctx, asker)
	for i, given := range args.Records {
		if err := c.add(converter, given, exist); err != nil {
			return c, fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	return c, nil
}

func (c *change) add(converter drive.Converter, given map[string]drive.Input, exists bool) error {
	record := drive.Record{ID: strings.Join(given[idField], ""), Cells: map[string]json.RawMessage{}}
	shown := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if name == idField {
			continue
		}
		f, err := c.table.Field(name)
		if err != nil {
			return err
		}
		cell, err := converter.Cell(f, given[name])
		if err != nil {
			return err
		}
		if exists || cell.Shown != "" {
			record.Cells[f.Name] = cell.JSON
			shown[f.Name] = cell.Shown
		}
	}
	switch {
	case exists && record.ID == "":
		return errors.New("it needs a record_id, which search gives")
	case !exists && record.ID != "":
		return errors.New("it has a record_id; use update to change a record")
	case len(record.Cells) == 0:
		return errors.New("it has no values")
	}
	c.records = append(c.records, record)
	c.shown = append(c.shown, shown)
	return nil
}

func (c change) description(asker *feishu.Asker, title string) tools.Description {
	d := tools.Description{Title: title, Personal: true}
	d.Add(asker.Pick("Table", "数据表"), c.table.base.Title+" › "+c.table.Name)
	return d
}

// lines returns a line for each field that record i sets, in the table's order.
func (c change) lines(i int, describe func(f drive.Field, value string) string) string {
	var lines []string
	for _, f := range c.table.Fields {
		if value, set := c.shown[i][f.Name]; set {
			lines = append(lines, f.Name+": "+describe(f, value))
		}
	}
	return strings.Join(lines, "\n")
}

func describeCreate(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	c, err := planChange(ctx, asker, args, false)
	if err != nil {
		return tools.Description{}, err
	}
	d := c.description(asker, asker.Pick("Add to this table?", "添加这些记录？"))
	for i := range c.records {
		d.Add(fmt.Sprintf(asker.Pick("Record %d", "记录 %d"), i+1), c.lines(i, func(_ drive.Field, value string) string { return value }))
	}
	return d, nil
}

func createRecords(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	c, err := planChange(ctx, asker, args, false)
	if err != nil {
		return tools.Result{}, err
	}
	created, err := asker.Drive().CreateRecords(ctx, c.table.Table, c.records, asker.IdempotencyKey)
	if drive.IsRepeat(err) { // an earlier attempt arrived, but this answer does not say what became of it
		err = fmt.Errorf("%w: %w", feishu.ErrOutcomeUnknown, err)
	}
	var ids []string
	for _, record := range created {
		ids = append(ids, record.ID)
	}
	return tools.Result{Text: fmt.Sprintf("Records added: %d. Their record_ids: %s", len(c.records), strings.Join(ids, ", ")), ChatMaySee: true}, err
}

// describeUpdate names each record by its first field, and shows each value beside the one that it replaces.
func describeUpdate(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	c, err := planChange(ctx, asker, args, true)
	if err != nil {
		return tools.Description{}, err
	}
	var ids []string
	for _, record := range c.records {
		ids = append(ids, record.ID)
	}
	stored, err := asker.Drive().RecordsByID(ctx, c.table.Table, ids)
	if err != nil {
		return tools.Description{}, err
	}
	d := c.description(asker, asker.Pick("Change these records?", "修改这些记录？"))
	empty := asker.Pick("(empty)", "（空）")
	for i, id := range ids {
		at := slices.IndexFunc(stored, func(r drive.Record) bool { return r.ID == id })
		if at < 0 {
			return d, fmt.Errorf("the table has no record %.50q that the person may see; search for it", id)
		}
		old := func(f drive.Field) string { return cmp.Or(feishu.OneLine(f.Text(stored[at], c.table.Zone)), empty) }
		d.Add(old(c.table.Fields[0]), c.lines(i, func(f drive.Field, value string) string { return old(f) + " → " + cmp.Or(value, empty) }))
	}
	return d, nil
}

func updateRecords(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	c, err := planChange(ctx, asker, args, true)
	if err != nil {
		return tools.Result{}, err
	}
	err = asker.Drive().UpdateRecords(ctx, c.table.Table, c.records)
	return tools.Result{Text: fmt.Sprintf("Records changed: %d.", len(c.records)), ChatMaySee: true}, err
}
