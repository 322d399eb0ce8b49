package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"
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

// Scan uses a decoder several times faster than the standard one, because every turn reads its conversation's recent entries.
func (d jsonColumn) Scan(column any) error {
	var encoded sql.NullString
	if err := encoded.Scan(column); err != nil {
		return err
	}
	return fastjson.Unmarshal([]byte(encoded.String), d.value)
}

// sanitizeText replaces invalid UTF-8 and NUL characters, which PostgreSQL refuses in a TEXT column.
func sanitizeText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
