package feishu

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// BitableZone is the time zone of every Bitable.
const BitableZone = "Asia/Shanghai"

// Most of a Bitable's refusals come with HTTP 200.
var (
	bitableRefusals = docRefusals{refusal(200, 1254040, "BaseTokenNotFound"), refusal(403, 1254302, "Permission denied.")}
	errNoTable      = refusal(200, 1254041, "TableIdNotFound")
	errNoRecord     = refusal(200, 1254043, "RecordIdNotFound")
	errFieldName    = refusal(200, 1254045, "FieldNameNotFound")
	errBadRecords   = refusal(200, 1254001, "WrongRequestBody")
	errClientToken  = refusal(400, 1254037, "Invalid client token, make sure that it complies with the specification.")
)

// The types of a Bitable's fields.
const (
	TextField        = 1
	NumberField      = 2
	SelectField      = 3
	MultiSelectField = 4
	DateField        = 5
	CheckboxField    = 7
	PersonField      = 11
	LinkField        = 15
	RelationField    = 18
	FormulaField     = 20
)

// TableField is a column of a [Table].
type TableField struct {
	Name    string
	Type    int
	Options []string
}

// Table is one table of a Bitable.
type Table struct {
	ID string

	doc     *Doc
	name    string
	fields  []TableField
	records []*tableRecord
}

// tableRecord holds its cells in the form in which they are written.
type tableRecord struct {
	ID    string `json:"record_id"`
	Cells object `json:"fields"`
}

func (s *Server) bitableRoutes() map[string]userRoute {
	on := func(needed Right, h func(*call, *Table) (any, *apiError)) handler {
		return s.onDoc("bitable", needed, bitableRefusals, func(c *call, d *Doc) (any, *apiError) {
			i := slices.IndexFunc(d.tables, func(t *Table) bool { return t.ID == c.PathValue("table") })
			if i < 0 {
				return nil, errNoTable
			}
			return h(c, d.tables[i])
		})
	}
	const table = " /bitable/v1/apps/{token}/tables/{table}"
	return map[string]userRoute{
		"GET /bitable/v1/apps/{token}":           {"base:app:read", s.onDoc("bitable", MayView, bitableRefusals, getBitable)},
		"GET /bitable/v1/apps/{token}/tables":    {"base:table:read", s.onDoc("bitable", MayView, bitableRefusals, listTables)},
		"GET" + table + "/fields":                {"base:field:read", on(MayView, listFields)},
		"POST" + table + "/records/search":       {"base:record:retrieve", on(MayView, searchRecords)},
		"POST" + table + "/records/batch_get":    {"base:record:retrieve", on(MayView, getRecords)},
		"POST" + table + "/records/batch_create": {"base:record:create", on(MayEdit, createRecords)},
		"POST" + table + "/records/batch_update": {"base:record:update", on(MayEdit, updateRecords)},
	}
}

// AddTable adds a table to a Bitable.
func (d *Doc) AddTable(name string, fields ...TableField) *Table {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	t := &Table{ID: newID("tbl")[:16], doc: d, name: name, fields: fields}
	d.tables = append(d.tables, t)
	return t
}

// AddRecord adds a record, given as a JSON object in the form in which it is written, and returns its id.
func (t *Table) AddRecord(cellsJSON string) string {
	t.doc.server.mu.Lock()
	defer t.doc.server.mu.Unlock()
	record := &tableRecord{ID: newID("rec")[:14]}
	if err := json.Unmarshal([]byte(cellsJSON), &record.Cells); err != nil {
		panic(err)
	}
	t.records = append(t.records, record)
	return record.ID
}

// Records returns each record as a JSON object with sorted keys, in the form in which it was written.
func (t *Table) Records() (records []string) {
	t.doc.server.mu.Lock()
	defer t.doc.server.mu.Unlock()
	for _, r := range t.records {
		records = append(records, string(encode(r.Cells)))
	}
	return records
}

// Options returns the options of a field. Writing an unknown one adds it.
func (t *Table) Options(field string) []string {
	t.doc.server.mu.Lock()
	defer t.doc.server.mu.Unlock()
	return slices.Clone(t.field(field).Options)
}

func (t *Table) field(name string) *TableField {
	i := slices.IndexFunc(t.fields, func(f TableField) bool { return f.Name == name })
	if i < 0 {
		return nil
	}
	return &t.fields[i]
}

func (t *Table) record(id string) *tableRecord {
	i := slices.IndexFunc(t.records, func(r *tableRecord) bool { return r.ID == id })
	if i < 0 {
		return nil
	}
	return t.records[i]
}

func getBitable(_ *call, d *Doc) (any, *apiError) {
	return object{"app": object{"app_token": d.Token, "name": d.Title, "time_zone": BitableZone, "is_advanced": false}}, nil
}

func listTables(c *call, d *Doc) (any, *apiError) {
	var tables []object
	for _, t := range d.tables {
		tables = append(tables, object{"table_id": t.ID, "name": t.name})
	}
	return docPage(c, tables, 20, 100)
}

func listFields(c *call, t *Table) (any, *apiError) {
	var fields []object
	for _, f := range t.fields {
		var property object // null for a field that has none
		var options []object
		for _, name := range f.Options {
			options = append(options, object{"name": name, "id": newID("opt")[:10]})
			property = object{"options": options}
		}
		fields = append(fields, object{"field_id": newID("fld")[:10], "field_name": f.Name, "type": f.Type, "property": property})
	}
	return docPage(c, fields, 20, 100)
}

// describeRecord gives a record in the form in which it is read. If fields are named, it has only those.
func (t *Table) describeRecord(r *tableRecord, only []string) object {
	cells := object{}
	for name, value := range r.Cells {
		if len(only) > 0 && !slices.Contains(only, name) {
			continue
		}
		switch t.field(name).Type {
		case TextField:
			value = []object{{"type": "text", "text": value}}
		case RelationField:
			value = object{"link_record_ids": value}
		case PersonField:
			var people []object
			for _, p := range list(value) {
				people = append(people, object{"id": obj(p)["id"], "name": UserOf(str(obj(p)["id"]))})
			}
			value = people
		}
		cells[name] = value
	}
	return object{"record_id": r.ID, "fields": cells}
}

func getRecords(c *call, t *Table) (any, *apiError) {
	var req struct {
		IDs []string `json:"record_ids"`
	}
	if c.decode(&req) != nil || len(req.IDs) == 0 || len(req.IDs) > 100 {
		return nil, errBadRecords
	}
	var records []object
	var absent []string
	for _, id := range req.IDs {
		if r := t.record(id); r != nil {
			records = append(records, t.describeRecord(r, nil))
		} else {
			absent = append(absent, id)
		}
	}
	return object{"records": records, "absent_record_ids": absent}, nil
}

// decodeRecords returns the records of a write, if each of their cells fits its field.
func (t *Table) decodeRecords(c *call) ([]tableRecord, *apiError) {
	var req struct {
		Records []tableRecord `json:"records"`
	}
	if c.decode(&req) != nil || len(req.Records) == 0 || len(req.Records) > 1000 {
		return nil, errBadRecords
	}
	for _, r := range req.Records {
		for name, value := range r.Cells {
			if t.field(name) == nil {
				return nil, errFieldName
			}
			if code := misfit(t.field(name).Type, value); value != nil && code != 0 {
				return nil, refusal(200, code, "FieldConvFail")
			}
		}
	}
	return req.Records, nil
}

// misfit returns the code with which a value is refused for a field of this type, or 0.
func misfit(fieldType int, value any) int {
	_, isText := value.(string)
	_, isNumber := value.(float64)
	_, isBool := value.(bool)
	_, isList := value.([]any)
	people := isList && !slices.ContainsFunc(list(value), func(p any) bool { return !strings.HasPrefix(str(obj(p)["id"]), "ou_") })
	rule, known := map[int]struct {
		fits bool
		code int
	}{
		TextField: {isText, 1254060}, NumberField: {isNumber, 1254061}, SelectField: {isText, 1254062}, MultiSelectField: {isList, 1254063},
		DateField: {isNumber, 1254064}, CheckboxField: {isBool, 1254065}, PersonField: {people, 1254066},
		RelationField: {isList, 1254067}, LinkField: {str(obj(value)["link"]) != "", 1254068},
	}[fieldType]
	switch {
	case !known:
		return 1254015
	case rule.fits:
		return 0
	default:
		return rule.code
	}
}

// set writes cells to a record. Null clears a cell, and an unknown option is silently created.
func (t *Table) set(r *tableRecord, cells object) {
	maps.Copy(r.Cells, cells)
	maps.DeleteFunc(r.Cells, func(_ string, value any) bool { return value == nil })
	for name, value := range cells {
		f := t.field(name)
		for _, option := range cellWords(value) {
			if (f.Type == SelectField || f.Type == MultiSelectField) && !slices.Contains(f.Options, option) {
				f.Options = append(f.Options, option)
			}
		}
	}
}

func createRecords(c *call, t *Table) (any, *apiError) {
	return t.doc.once(c, errClientToken, func() (any, *apiError) {
		records, err := t.decodeRecords(c)
		for i := range records {
			records[i].ID = newID("rec")[:14]
			added := &tableRecord{ID: records[i].ID, Cells: object{}}
			t.set(added, records[i].Cells)
			t.records = append(t.records, added)
		}
		return object{"records": records}, err
	})
}

func updateRecords(c *call, t *Table) (any, *apiError) {
	records, err := t.decodeRecords(c)
	if slices.ContainsFunc(records, func(r tableRecord) bool { return t.record(r.ID) == nil }) {
		return nil, errNoRecord
	}
	for _, r := range records {
		t.set(t.record(r.ID), r.Cells)
	}
	return object{"records": records}, err
}
