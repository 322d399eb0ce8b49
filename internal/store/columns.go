package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// millis stores a time as Unix milliseconds, and the zero time as NULL.
type millis time.Time

func (m millis) Value() (driver.Value, error) {
	if time.Time(m).IsZero() {
		return nil, nil
	}
	return time.Time(m).UnixMilli(), nil
}

func (m *millis) Scan(column any) error {
	if n, ok := column.(int64); ok {
		*m = millis(time.UnixMilli(n))
		return nil
	}
	var n sql.NullInt64
	if err := n.Scan(column); err != nil {
		return err
	}
	*m = millis{}
	if n.Valid {
		*m = millis(time.UnixMilli(n.Int64))
	}
	return nil
}

func scanTime(t *time.Time) []any { return []any{(*millis)(t)} }

// jsonColumn stores a value as JSON. To scan a column, give it a pointer.
type jsonColumn struct{ value any }

func (d jsonColumn) Value() (driver.Value, error) {
	encoded, err := json.Marshal(d.value)
	return string(encoded), err
}

// storedJSON has the rules of encoding/json, which wrote the column, except that it stops at the first error.
// That spares a pass over the text.
var storedJSON = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// Scan uses a decoder twice as fast as the standard one, because every turn reads its conversation's recent entries.
func (d jsonColumn) Scan(column any) error {
	if encoded, ok := column.([]byte); ok {
		return jsonv2.Unmarshal(encoded, d.value, storedJSON)
	}
	var encoded sql.NullString
	if err := encoded.Scan(column); err != nil {
		return err
	}
	return jsonv2.Unmarshal([]byte(encoded.String), d.value, storedJSON)
}

// sanitizeText replaces invalid UTF-8 and NUL characters, which PostgreSQL refuses in a TEXT column.
func sanitizeText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
