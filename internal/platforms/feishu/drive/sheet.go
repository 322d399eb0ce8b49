package drive

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// The limits on one append to a sheet.
const (
	MaxAppendRows    = 5000
	MaxAppendColumns = 100
	MaxCellText      = 50_000 // characters
)

// cellsPerCall keeps the answer to one read of a sheet far below the size limit.
const cellsPerCall = 10_000

// Spreadsheet is a file of tabs.
type Spreadsheet struct {
	Token, Title string
	Tabs         []Tab
}

// Tab is one sheet of a spreadsheet.
type Tab struct {
	ID     string `json:"sheet_id"`
	Title  string `json:"title"`
	Hidden bool   `json:"hidden"`
	Kind   string `json:"resource_type"`
	// Grid counts empty rows and columns too.
	Grid struct {
		Rows    int `json:"row_count"`
		Columns int `json:"column_count"`
	} `json:"grid_properties"`
}

// HasCells reports whether the tab is a grid. A tab may also be a Bitable, or something else.
func (t Tab) HasCells() bool { return t.Kind == "" || t.Kind == "sheet" }

// Spreadsheet returns a spreadsheet's title and tabs.
func (c Client) Spreadsheet(ctx context.Context, token string) (Spreadsheet, error) {
	var data struct {
		Spreadsheet struct {
			Title string `json:"title"`
		} `json:"spreadsheet"`
	}
	if err := c.Caller.Call(ctx, get(ScopeSheetMetadata, "/sheets/v3/spreadsheets/"+url.PathEscape(token), nil), &data); err != nil {
		return Spreadsheet{}, err
	}
	tabs, err := c.tabs(ctx, token)
	return Spreadsheet{Token: token, Title: data.Spreadsheet.Title, Tabs: tabs}, err
}

func (c Client) tabs(ctx context.Context, token string) ([]Tab, error) {
	var data struct {
		Tabs []Tab `json:"sheets"`
	}
	err := c.Caller.Call(ctx, get(ScopeSheetRead, "/sheets/v3/spreadsheets/"+url.PathEscape(token)+"/sheets/query", nil), &data)
	return data.Tabs, err
}

// Tab returns the tab with this title or id. The name may be empty if only one tab is shown.
func (s Spreadsheet) Tab(name string) (Tab, error) {
	tabs := slices.DeleteFunc(slices.Clone(s.Tabs), func(t Tab) bool { return !t.HasCells() || (t.Hidden && name == "") })
	return choose("tab", name, tabs, func(t Tab) (string, string) { return t.Title, t.ID })
}

// Rows returns up to count rows of a tab as they are displayed, from the row first on, which is counted
// from 1. Empty rows and cells at the end are left out. The result more means that the tab goes on below.
func (c Client) Rows(ctx context.Context, token string, tab Tab, first, count int) (rows [][]string, more bool, err error) {
	columns := max(1, tab.Grid.Columns)
	last := min(tab.Grid.Rows, first+count-1)
	step := max(1, cellsPerCall/columns)
	query := url.Values{"valueRenderOption": {"FormattedValue"}, "dateTimeRenderOption": {"FormattedString"}}
	for from := first; from <= last; from += step {
		to := min(last, from+step-1)
		var data struct {
			Range struct {
				Values [][]json.RawMessage `json:"values"`
			} `json:"valueRange"`
		}
		cells := url.PathEscape(fmt.Sprintf("%s!A%d:%s%d", tab.ID, from, ColumnName(columns), to))
		if err := c.Caller.Call(ctx, get(ScopeSheetRead, valuesPath(token)+"/"+cells, query), &data); err != nil {
			return nil, false, err
		}
		chunk := make([][]string, to-from+1)
		for i, values := range data.Range.Values[:min(len(chunk), len(data.Range.Values))] {
			for _, value := range values {
				chunk[i] = append(chunk[i], valueText(value))
			}
			chunk[i] = trimEnd(chunk[i], func(cell string) bool { return cell == "" })
		}
		rows = append(rows, chunk...)
	}
	return trimEnd(rows, func(row []string) bool { return len(row) == 0 }), last < tab.Grid.Rows, nil
}

func valuesPath(token string) string {
	return "/sheets/v2/spreadsheets/" + url.PathEscape(token) + "/values"
}

func trimEnd[T any](items []T, empty func(T) bool) []T {
	for len(items) > 0 && empty(items[len(items)-1]) {
		items = items[:len(items)-1]
	}
	return items
}

// ColumnName returns the letters of a column, which is counted from 1.
func ColumnName(n int) (name string) {
	for ; n > 0; n = (n - 1) / 26 {
		name = string(rune('A'+(n-1)%26)) + name
	}
	return name
}

// AppendRows inserts rows below the last row of a tab that holds anything, and returns the range that they took.
// A string stays text even if it looks like a formula. Feishu has no key for this.
func (c Client) AppendRows(ctx context.Context, token string, tab Tab, rows [][]Value) (string, error) {
	// Feishu appends at the first blank in a range's first column, which may be in the middle of the data.
	used, err := c.LastUsedRow(ctx, token, tab)
	if err != nil {
		return "", err
	}
	width := 1
	for _, row := range rows {
		width = max(width, len(row))
	}
	var body struct {
		Range struct {
			Cells  string    `json:"range"`
			Values [][]Value `json:"values"`
		} `json:"valueRange"`
	}
	first := used + 1
	if first > tab.Grid.Rows { // a range must begin within the grid
		first = max(1, used)
	}
	body.Range.Cells = fmt.Sprintf("%s!A%d:%s%d", tab.ID, first, ColumnName(width), used+len(rows))
	body.Range.Values = rows
	r := write(ScopeSheetWrite, valuesPath(token)+"_append", "", body)
	r.Query.Set("insertDataOption", "INSERT_ROWS") // the default overwrites what is below
	var data struct {
		Updates struct {
			Range string `json:"updatedRange"`
		} `json:"updates"`
	}
	err = c.Caller.Call(ctx, r, &data)
	return strings.TrimPrefix(data.Updates.Range, tab.ID+"!"), err
}

// LastUsedRow returns the number of the last row of a tab that holds anything, or 0. It searches from the end.
func (c Client) LastUsedRow(ctx context.Context, token string, tab Tab) (int, error) {
	step := max(1, cellsPerCall/max(1, tab.Grid.Columns))
	for last := tab.Grid.Rows; last > 0; last -= step {
		first := max(1, last-step+1)
		rows, _, err := c.Rows(ctx, token, tab, first, last-first+1)
		if err != nil || len(rows) > 0 {
			return first + len(rows) - 1, err
		}
	}
	return 0, nil
}

// readSpreadsheet reads every tab that is shown, beginning with the one that the link names.
func (c Client) readSpreadsheet(ctx context.Context, ref Ref) (Content, error) {
	s, err := c.Spreadsheet(ctx, ref.Token)
	if err != nil {
		return Content{}, err
	}
	var sections []string
	for _, tab := range namedFirst(s.Tabs, func(t Tab) bool { return t.ID == ref.Tab }) {
		if tab.Hidden {
			continue
		}
		text, err := c.tabMarkdown(ctx, s.Token, tab)
		if err != nil {
			return Content{}, err
		}
		sections = append(sections, heading(2, tab.Title), cmp.Or(text, "[Empty]"))
	}
	return Content{Title: s.Title, Markdown: paragraphs(sections...)}, nil
}

func (c Client) embeddedSheet(ctx context.Context, token, id string) (string, error) {
	tabs, err := c.tabs(ctx, token)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(tabs, func(t Tab) bool { return t.ID == id })
	if i < 0 {
		return "", Unreadable("it was deleted")
	}
	return c.tabMarkdown(ctx, token, tabs[i])
}

func (c Client) tabMarkdown(ctx context.Context, token string, tab Tab) (string, error) {
	if !tab.HasCells() {
		return placeholder("A tab that is not a grid of cells", tab.Kind), nil
	}
	rows, more, err := c.Rows(ctx, token, tab, 1, c.maxRows())
	text := MarkdownTable(slices.DeleteFunc(rows, func(row []string) bool { return len(row) == 0 }))
	if more {
		text = paragraphs(text, fmt.Sprintf("[Only the first %d of the tab's %d rows were read.]", c.maxRows(), tab.Grid.Rows))
	}
	return text, err
}
