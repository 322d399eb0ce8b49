package drive

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// The types of a Bitable's fields.
const (
	fieldText        = 1
	fieldNumber      = 2
	fieldSelect      = 3
	fieldMultiSelect = 4
	fieldDate        = 5
	fieldCheckbox    = 7
	fieldPerson      = 11
	fieldPhone       = 13
	fieldLink        = 15
	fieldRelation    = 18
	fieldLookup      = 19
	fieldFormula     = 20
	fieldTwoWay      = 21
	fieldLocation    = 22
	fieldCreated     = 1001
	fieldModified    = 1002
	fieldCreator     = 1003
	fieldModifier    = 1004
)

var fieldKinds = map[int]string{
	fieldText: "text", fieldNumber: "number", fieldSelect: "select", fieldMultiSelect: "multi-select", fieldDate: "date",
	fieldCheckbox: "checkbox", fieldPerson: "person", fieldPhone: "phone", fieldLink: "link", 17: "attachment",
	fieldRelation: "record ids", fieldLookup: "lookup", fieldFormula: "formula", fieldTwoWay: "record ids",
	fieldLocation: "longitude,latitude", 23: "group", fieldCreated: "date", fieldModified: "date",
	fieldCreator: "person", fieldModifier: "person", 1005: "serial number",
}

// Field is one column of a table.
type Field struct {
	ID       string `json:"field_id"`
	Name     string `json:"field_name"`
	Type     int    `json:"type"`
	Display  string `json:"ui_type"`
	Property struct {
		Options  []option `json:"options"`
		Multiple bool     `json:"multiple"`
	} `json:"property"`
}

type option struct {
	Name string `json:"name"`
}

// Writable reports whether a plain value can be written to the field.
func (f Field) Writable() bool {
	switch f.Type {
	case fieldText, fieldNumber, fieldSelect, fieldMultiSelect, fieldDate, fieldCheckbox, fieldPerson,
		fieldPhone, fieldLink, fieldRelation, fieldTwoWay, fieldLocation:
		return true
	default:
		return false
	}
}

// Kind says what the field holds, with its options if it has any.
func (f Field) Kind() string {
	kind := cmp.Or(fieldKinds[f.Type], "other")
	switch {
	case !f.Writable():
		return kind + ", read-only"
	case f.Display == "Progress":
		return "progress, as in 0.25 or 25%"
	case f.Type == fieldPerson && f.Property.Multiple:
		return "people"
	case len(f.Property.Options) > 0:
		var names []string
		for _, o := range f.Property.Options {
			names = append(names, strconv.Quote(o.Name))
		}
		return kind + " of " + strings.Join(names, ", ")
	default:
		return kind
	}
}

func isDate(fieldType int) bool {
	return fieldType == fieldDate || fieldType == fieldCreated || fieldType == fieldModified
}

// Text returns the field's cell of a record as text.
func (f Field) Text(record Record, zone *time.Location) string {
	cell := record.Cells[f.Name]
	text := valueText(cell)
	valueType := f.Type
	if f.Type == fieldFormula || f.Type == fieldLookup {
		var result struct {
			Type int `json:"type"`
		}
		_ = json.Unmarshal(cell, &result) // an empty cell has no type
		valueType = result.Type
	}
	if !isDate(valueType) {
		return text
	}
	dates := strings.Split(text, ", ")
	for i, date := range dates {
		if millis, err := strconv.ParseInt(date, 10, 64); err == nil {
			dates[i] = dateText(time.UnixMilli(millis).In(zone))
		}
	}
	return strings.Join(dates, ", ")
}

func dateText(t time.Time) string { return strings.TrimSuffix(t.Format("2006-01-02 15:04"), " 00:00") }
