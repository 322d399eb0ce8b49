package drive

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"time"

	"gatewayd/internal/platforms/feishu/api"
)

const (
	// MaxRecordsPerWrite is how many records one call creates or updates, all or none.
	MaxRecordsPerWrite = 500

	// recordsPerPage is below Feishu's 500, so that a page of wide records stays within the size limit.
	recordsPerPage = 200
)

// Base is a Bitable, which is a file of tables.
type Base struct {
	Token, Title string
	// Zone is the time zone in which the base shows its dates.
	Zone *time.Location
	// Restricted means that advanced permissions are on, so a search may leave out records without saying so.
	Restricted bool
	Tables     []Table
}

// Table is one table of a base.
type Table struct {
	ID   string `json:"table_id"`
	Name string `json:"name"`
	// The rest is set by [Client.OpenTable].
	Fields []Field        `json:"-"`
	Zone   *time.Location `json:"-"`
	path   string
}

// Record is one row of a table. It has no entry for an empty cell.
type Record struct {
	ID    string                     `json:"record_id,omitempty"`
	Cells map[string]json.RawMessage `json:"fields"`
}

func basePath(token string) string { return "/bitable/v1/apps/" + url.PathEscape(token) }

// Base returns a Bitable's title and tables.
func (c Client) Base(ctx context.Context, token string) (Base, error) {
	var data struct {
		App struct {
			Name     string `json:"name"`
			Zone     string `json:"time_zone"`
			Advanced bool   `json:"is_advanced"`
		} `json:"app"`
	}
	if err := c.Caller.Call(ctx, get(ScopeBaseRead, basePath(token), nil), &data); err != nil {
		return Base{}, err
	}
	zone, err := time.LoadLocation(data.App.Zone)
	if err != nil || data.App.Zone == "" {
		zone = c.zone()
	}
	tables, err := listAll[Table](ctx, c, get(ScopeTableList, basePath(token)+"/tables", nil), 100)
	return Base{Token: token, Title: data.App.Name, Zone: zone, Restricted: data.App.Advanced, Tables: tables}, err
}

// OpenTable returns the table with this name or id, with its fields. The name may be empty if there is only one table.
func (c Client) OpenTable(ctx context.Context, base Base, name string) (Table, error) {
	t, err := choose("table", name, base.Tables, func(t Table) (string, string) { return t.Name, t.ID })
	if err != nil {
		return Table{}, err
	}
	t.Zone = base.Zone
	t.path = basePath(base.Token) + "/tables/" + url.PathEscape(t.ID)
	t.Fields, err = listAll[Field](ctx, c, get(ScopeFieldList, t.path+"/fields", nil), 100)
	return t, err
}

// Field returns the field with this name.
func (t Table) Field(name string) (Field, error) {
	if name == "" {
		return Field{}, Invalid("a field's name is missing")
	}
	return choose("field", name, t.Fields, func(f Field) (string, string) { return f.Name, f.ID })
}

// Query selects records. Its zero value selects all.
type Query struct {
	// View is ignored by Feishu if there is a filter or an order.
	View   string   `json:"view_id,omitempty"`
	Fields []string `json:"field_names,omitempty"`
	Filter *Filter  `json:"filter,omitempty"`
	Order  []Order  `json:"sort,omitempty"`
}

// Filter joins conditions with "and" or "or".
type Filter struct {
	Conjunction string      `json:"conjunction"`
	Conditions  []Condition `json:"conditions"`
}

// Order sorts by one field.
type Order struct {
	Field      string `json:"field_name"`
	Descending bool   `json:"desc"`
}

// Records returns the first records that a query selects, and how many it selects in all.
func (c Client) Records(ctx context.Context, t Table, q Query, limit int) (records []Record, total int, err error) {
	found, err := list[Record](ctx, c, post(ScopeRecordSearch, t.path+"/records/search", nil, q), recordsPerPage, limit)
	return found.Items, max(found.Total, len(found.Items)), err
}

// RecordsByID returns those of the records that exist and that the caller may see.
func (c Client) RecordsByID(ctx context.Context, t Table, ids []string) (records []Record, err error) {
	for batch := range slices.Chunk(ids, 100) {
		body := struct {
			IDs []string `json:"record_ids"`
		}{batch}
		var data recordList
		if err := c.Caller.Call(ctx, post(ScopeRecordSearch, t.path+"/records/batch_get", nil, body), &data); err != nil {
			return nil, err
		}
		records = append(records, data.Records...)
	}
	return records, nil
}

type recordList struct {
	Records []Record `json:"records"`
}

// CreateRecords adds records, and returns them with their ids. With the same keys, a second attempt adds nothing.
// Feishu then answers as it did the first time, or with an error for which [IsRepeat] is true.
func (c Client) CreateRecords(ctx context.Context, t Table, records []Record, keys Keys) ([]Record, error) {
	var data recordList
	err := c.Caller.Call(ctx, write(ScopeRecordCreate, t.path+"/records/batch_create", keys("records"), recordList{records}), &data)
	return data.Records, err
}

// IsRepeat reports whether Feishu refused a write because it has seen its key before.
func IsRepeat(err error) bool { return api.HasCode(err, 1254608, 1255006) }

// UpdateRecords sets the cells that the records name, and leaves their others alone.
func (c Client) UpdateRecords(ctx context.Context, t Table, records []Record) error {
	r := write(ScopeRecordUpdate, t.path+"/records/batch_update", "", recordList{records})
	r.Repeatable = true
	return c.Caller.Call(ctx, r, nil)
}

// readBase reads every table, beginning with the one that the link names.
func (c Client) readBase(ctx context.Context, ref Ref) (Content, error) {
	base, err := c.Base(ctx, ref.Token)
	if err != nil {
		return Content{}, err
	}
	var sections []string
	for _, t := range namedFirst(base.Tables, func(t Table) bool { return t.ID == ref.Table }) {
		view := ""
		if t.ID == ref.Table {
			view = ref.View
		}
		text, err := c.tableMarkdown(ctx, base, t.ID, view)
		if IsDenied(err) { // advanced permissions can close a single table
			text = placeholder("Not read", "no access")
		} else if err != nil {
			return Content{}, err
		}
		sections = append(sections, heading(2, t.Name), text)
	}
	return Content{Title: base.Title, Markdown: paragraphs(sections...)}, nil
}

func (c Client) embeddedTable(ctx context.Context, ref Ref) (string, error) {
	base, err := c.Base(ctx, ref.Token)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(base.Tables, func(t Table) bool { return t.ID == ref.Table }) {
		return "", Unreadable("it was deleted")
	}
	return c.tableMarkdown(ctx, base, ref.Table, ref.View)
}

func (c Client) tableMarkdown(ctx context.Context, base Base, id, view string) (string, error) {
	t, err := c.OpenTable(ctx, base, id)
	if err != nil {
		return "", err
	}
	records, total, err := c.Records(ctx, t, Query{View: view}, c.maxRows())
	rows := make([][]string, 1+len(records))
	for _, f := range t.Fields {
		rows[0] = append(rows[0], f.Name)
		for i, record := range records {
			rows[i+1] = append(rows[i+1], f.Text(record, t.Zone))
		}
	}
	text := MarkdownTable(rows)
	if view != "" {
		text = paragraphs(text, "[These are the records of one view, which may filter the table.]")
	}
	if total > len(records) {
		text = paragraphs(text, fmt.Sprintf("[Only the first %d of %d records were read.]", len(records), total))
	}
	return text, err
}
