package store

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"
)

// A table describes one of the schema's tables, which is the same on both engines.
type table struct {
	name    string
	columns []column
	serial  string // the auto-incrementing column, if any
}

type column struct {
	name       string
	sqlType    string
	primaryKey bool
}

// discoverTables asks a SQLite database for its tables, in the order of their creation.
func discoverTables(q Queries) ([]table, error) {
	type tableInfo struct {
		name      string
		hasSerial bool
	}
	names, err := queryAll(q, func(f *tableInfo) []any { return []any{&f.name, &f.hasSerial} },
		`SELECT name, instr(sql, $2) > 0 FROM sqlite_schema
		WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name <> $1 ORDER BY rowid`,
		goose.DefaultTablename, sqliteSerial)
	if err != nil {
		return nil, err
	}
	tables := make([]table, len(names))
	for i, f := range names {
		columns, err := queryAll(q, func(c *column) []any { return []any{&c.name, &c.sqlType, &c.primaryKey} },
			`SELECT name, upper(type), pk > 0 FROM pragma_table_info($1)`, f.name)
		if err != nil {
			return nil, err
		}
		tables[i] = table{name: f.name, columns: columns}
		for _, c := range columns {
			if f.hasSerial && c.primaryKey {
				tables[i].serial = c.name
			}
		}
	}
	return tables, nil
}

func quoted(name string) string { return pgx.Identifier{name}.Sanitize() }

func (t table) columnList(format func(i int, c column) string) string {
	list := make([]string, len(t.columns))
	for i, c := range t.columns {
		list[i] = format(i, c)
	}
	return strings.Join(list, ", ")
}

func (t table) names() string {
	return t.columnList(func(_ int, c column) string { return quoted(c.name) })
}

func (t table) rows(q Queries) (rows, error) {
	return q.db.query(q.ctx, `SELECT `+t.names()+` FROM `+quoted(t.name))
}

// next returns the values of the next row in a form that both engines accept, or nil after the last row.
func (t table) next(rows rows) ([]any, error) {
	if !rows.Next() {
		return nil, rows.Err()
	}
	values := make([]any, len(t.columns))
	targets := make([]any, len(t.columns))
	for i := range values {
		targets[i] = &values[i]
	}
	if err := rows.Scan(targets...); err != nil {
		return nil, err
	}
	for i, value := range values {
		switch value := value.(type) {
		case string:
			values[i] = sanitizeText(value)
		case int64:
			if t.columns[i].sqlType == "BOOLEAN" {
				values[i] = value != 0
			}
		case []byte:
			if value == nil { // a nil slice would be written as NULL
				values[i] = []byte{}
			}
		}
	}
	return values, nil
}

// TableCount is how many rows a table has.
type TableCount struct {
	Table string
	Rows  int64
}

// verify counts the table's rows in both databases, and fails if they differ.
func (t table) verify(source, target Queries) (TableCount, error) {
	want, err := queryOne(source, scanValue[int64], `SELECT count(*) FROM `+quoted(t.name))
	if err != nil {
		return TableCount{}, err
	}
	got, err := queryOne(target, scanValue[int64], `SELECT count(*) FROM `+quoted(t.name))
	if err == nil && got != want {
		err = fmt.Errorf("%d of %d rows arrived", got, want)
	}
	return TableCount{t.name, got}, err
}
