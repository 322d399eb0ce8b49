package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
)

func readFirstRows(ctx context.Context, asker *feishu.Asker, ref drive.Ref, args arguments) (tools.Result, error) {
	args.Limit = 5
	return readRows(ctx, asker, ref, args)
}

func readRows(ctx context.Context, asker *feishu.Asker, ref drive.Ref, args arguments) (tools.Result, error) {
	if len(args.Filter) > 0 || args.Sort != "" {
		return tools.Result{}, errors.New("this is a sheet, which cannot be filtered or sorted; read its rows")
	}
	c := asker.Drive()
	s, err := c.Spreadsheet(ctx, ref.Token)
	if err != nil {
		return tools.Result{}, err
	}
	var titles []string
	var first string
	for _, tab := range s.Tabs {
		if tab.HasCells() && !tab.Hidden {
			titles = append(titles, strconv.Quote(tab.Title))
			first = cmp.Or(first, tab.ID)
		}
	}
	tab, err := s.Tab(cmp.Or(args.Table, ref.Tab, first))
	if err != nil {
		return tools.Result{}, err
	}
	rows, more, err := c.Rows(ctx, s.Token, tab, args.From, args.Limit)
	if err != nil {
		return tools.Result{}, err
	}
	heading := fmt.Sprintf("Sheet %q, tab %q. Its tabs: %s.", s.Title, tab.Title, feishu.Shorten(strings.Join(titles, ", "), 400))
	table, shown := numberedTable(rows, args.From)
	next := args.From + shown
	if shown == len(rows) {
		next = args.From + args.Limit
	}
	if shown == len(rows) && more {
		last, err := c.LastUsedRow(ctx, s.Token, tab)
		if err != nil {
			return tools.Result{}, err
		}
		more = last >= next
	}
	if shown < len(rows) || more {
		return feishu.Text("%s\n\n%s\n\n[More rows follow. Call again with from %d.]", heading, table, next), nil
	}
	return feishu.Text("%s\n\n%s\n\n[No rows follow.]", heading, table), nil
}

// numberedTable lays out rows under their columns' letters, each after its number.
func numberedTable(rows [][]string, from int) (table string, shown int) {
	if len(rows) == 0 {
		return "[These rows are empty.]", 0
	}
	header := []string{"Row"}
	var numbered [][]string
	for i, row := range rows {
		for len(header) <= len(row) {
			header = append(header, drive.ColumnName(len(header)))
		}
		numbered = append(numbered, append([]string{strconv.Itoa(from + i)}, row...))
	}
	return layOut(header, numbered)
}

// planAppend checks the rows, and returns the tab that they go to.
func planAppend(ctx context.Context, asker *feishu.Asker, args arguments) (s drive.Spreadsheet, tab drive.Tab, err error) {
	if len(args.Rows) == 0 || len(args.Rows) > drive.MaxAppendRows {
		return s, tab, fmt.Errorf("append needs 1 to %d rows", drive.MaxAppendRows)
	}
	for i, row := range args.Rows {
		if len(row) == 0 || len(row) > drive.MaxAppendColumns {
			return s, tab, fmt.Errorf("row %d must have 1 to %d cells", i+1, drive.MaxAppendColumns)
		}
		if slices.ContainsFunc(row, func(v drive.Value) bool { return len([]rune(v.Text)) > drive.MaxCellText }) {
			return s, tab, fmt.Errorf("a cell of row %d has more than %d characters", i+1, drive.MaxCellText)
		}
	}
	ref, err := resolve(ctx, asker, args.Link, drive.Sheet)
	if err != nil {
		return s, tab, err
	}
	s, err = asker.Drive().Spreadsheet(ctx, ref.Token)
	if err != nil {
		return s, tab, err
	}
	tab, err = s.Tab(cmp.Or(args.Table, ref.Tab))
	return s, tab, err
}

func describeAppend(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	s, tab, err := planAppend(ctx, asker, args)
	if err != nil {
		return tools.Description{}, err
	}
	header, _, err := asker.Drive().Rows(ctx, s.Token, tab, 1, 1)
	var lines []string
	for _, row := range args.Rows {
		var cells []string
		for _, v := range row {
			cells = append(cells, v.Text)
		}
		lines = append(lines, strings.Join(cells, " | "))
	}
	d := tools.Description{Title: asker.Pick("Add these rows to the sheet?", "把这些行添加到表格？"), Personal: true}
	d.Add(asker.Pick("Sheet", "表格"), s.Title+" › "+tab.Title)
	d.Add(asker.Pick("Its first row", "表头"), feishu.OneLine(strings.Join(slices.Concat(header...), " | ")))
	d.Add(asker.Pick("New rows", "新增的行"), strings.Join(lines, "\n"))
	return d, err
}

func appendRows(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	s, tab, err := planAppend(ctx, asker, args)
	if err != nil {
		return tools.Result{}, err
	}
	cells, err := asker.Drive().AppendRows(ctx, s.Token, tab, args.Rows)
	return tools.Result{Text: "Added the rows at " + cells + ".", ChatMaySee: true}, err
}
