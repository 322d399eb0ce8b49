package feishu

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

var (
	sheetRefusals = docRefusals{refusal(400, 1310214, "SpreadSheet Not Found"), refusal(400, 1310213, "Permission Fail")}
	valueRefusals = docRefusals{refusal(200, 91402, "NOTEXIST"), refusal(200, 90213, "PermissionFail")}
	errBadRange   = refusal(200, 90202, "wrong range")
	errNoTab      = refusal(200, 90215, "not found sheetId")

	cellRange = regexp.MustCompile(`^(\w+)!A(\d+):([A-Z]+)(\d+)$`)
)

// Tab is one sheet of a spreadsheet.
type Tab struct {
	ID string

	doc           *Doc
	title         string
	hidden        bool
	cells         [][]any
	rows, columns int // the size of the grid, which is mostly larger than that of the data
}

// Computed is a cell, such as a formula or a date, that reads as Raw unless a call asks for it as it is displayed.
type Computed struct{ Raw, Displayed any }

func (s *Server) sheetRoutes() map[string]userRoute {
	const read = "sheets:spreadsheet:read"
	return map[string]userRoute{
		"GET /sheets/v3/spreadsheets/{token}":                {"sheets:spreadsheet.meta:read", s.onDoc("sheet", MayView, sheetRefusals, getSpreadsheet)},
		"GET /sheets/v3/spreadsheets/{token}/sheets/query":   {read, s.onDoc("sheet", MayView, sheetRefusals, listTabs)},
		"GET /sheets/v2/spreadsheets/{token}/values/{range}": {read, s.onDoc("sheet", MayView, valueRefusals, readCells)},
		"POST /sheets/v2/spreadsheets/{token}/values_append": {"sheets:spreadsheet:write_only", s.onDoc("sheet", MayEdit, valueRefusals, appendCells)},
	}
}

// AddTab adds a tab to a spreadsheet. Its grid has at least 200 rows and 20 columns, as a new one does in Feishu.
func (d *Doc) AddTab(title string, rows ...[]any) *Tab {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	t := &Tab{ID: newID("")[:6], doc: d, title: title, cells: rows, rows: max(200, len(rows)), columns: 20}
	for _, row := range rows {
		t.columns = max(t.columns, len(row))
	}
	d.tabs = append(d.tabs, t)
	return t
}

// Hide hides the tab from people. The API still gives it.
func (t *Tab) Hide() {
	t.doc.server.mu.Lock()
	defer t.doc.server.mu.Unlock()
	t.hidden = true
}

// Rows returns the cells as they were written.
func (t *Tab) Rows() [][]any {
	t.doc.server.mu.Lock()
	defer t.doc.server.mu.Unlock()
	return slices.Clone(t.cells)
}

func getSpreadsheet(_ *call, d *Doc) (any, *apiError) {
	return object{"spreadsheet": object{"title": d.Title, "token": d.Token, "url": d.Link()}}, nil
}

func listTabs(_ *call, d *Doc) (any, *apiError) {
	var tabs []object
	for i, t := range d.tabs {
		tabs = append(tabs, object{
			"sheet_id": t.ID, "title": t.title, "index": i, "hidden": t.hidden, "resource_type": "sheet",
			"grid_properties": object{"row_count": t.rows, "column_count": t.columns},
		})
	}
	return object{"sheets": tabs}, nil
}

// area is a range that begins in the first column. Its rows are counted from 1.
type area struct {
	*Tab
	first, last, width int
}

func (d *Doc) parseRange(cells string) (a area, _ *apiError) {
	match := cellRange.FindStringSubmatch(cells)
	if match == nil {
		return a, errBadRange
	}
	i := slices.IndexFunc(d.tabs, func(t *Tab) bool { return t.ID == match[1] })
	if i < 0 {
		return a, errNoTab
	}
	a.Tab = d.tabs[i]
	a.first, _ = strconv.Atoi(match[2])
	a.last, _ = strconv.Atoi(match[4])
	for _, letter := range match[3] {
		a.width = 26*a.width + int(letter-'A') + 1
	}
	if a.first < 1 || a.first > a.last || a.first > a.rows {
		return a, errBadRange
	}
	return a, nil
}

func readCells(c *call, d *Doc) (any, *apiError) {
	a, err := d.parseRange(c.PathValue("range"))
	if err != nil {
		return nil, err
	}
	displayed := c.URL.Query().Get("valueRenderOption") == "FormattedValue" && c.URL.Query().Get("dateTimeRenderOption") == "FormattedString"
	var values [][]any
	for n := a.first; n <= min(a.last, a.rows); n++ {
		row := make([]any, a.width)
		if n <= len(a.cells) {
			copy(row, a.cells[n-1])
		}
		for i, cell := range row {
			if computed, ok := cell.(Computed); ok && displayed {
				row[i] = computed.Displayed
			} else if ok {
				row[i] = computed.Raw
			}
		}
		values = append(values, row)
	}
	return object{"valueRange": object{"range": c.PathValue("range"), "values": values}}, nil
}

// appendCells writes from the first blank of the range's first column on, over what is there unless it is told to insert.
func appendCells(c *call, d *Doc) (any, *apiError) {
	var req struct {
		Range struct {
			Cells  string  `json:"range"`
			Values [][]any `json:"values"`
		} `json:"valueRange"`
	}
	if err := c.decode(&req); err != nil {
		return nil, err
	}
	a, err := d.parseRange(req.Range.Cells)
	if err != nil {
		return nil, err
	}
	rows := req.Range.Values
	tooWide := slices.ContainsFunc(rows, func(row []any) bool { return len(row) > min(a.width, 100) })
	if len(rows) == 0 || len(rows) > min(a.last-a.first+1, 5000) || tooWide {
		return nil, errBadRange
	}
	at := a.first - 1
	for at < len(a.cells) && len(a.cells[at]) > 0 && a.cells[at][0] != nil && a.cells[at][0] != "" {
		at++
	}
	for len(a.cells) < at {
		a.cells = append(a.cells, nil)
	}
	overwritten := min(len(rows), len(a.cells)-at)
	if c.URL.Query().Get("insertDataOption") == "INSERT_ROWS" {
		overwritten = 0
	}
	a.cells = slices.Replace(a.cells, at, at+overwritten, rows...)
	a.rows += len(rows) - overwritten
	lastColumn := cellRange.FindStringSubmatch(req.Range.Cells)[3]
	return object{"updates": object{"updatedRange": fmt.Sprintf("%s!A%d:%s%d", a.ID, at+1, lastColumn, at+len(rows))}}, nil
}
