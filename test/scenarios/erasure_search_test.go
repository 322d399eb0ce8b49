package scenarios

import (
	"bytes"
	"database/sql"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"

	"gatewayd/internal/store"
)

// storedRows returns every row of every table as text, by table. url is the daemon's store.url.
func (s *scene) storedRows(url string) map[string][]string {
	driver, source := "pgx", url
	listTables := `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	if url == "" {
		driver, source = "sqlite", "file:"+filepath.Join(s.Dir, store.SQLiteFile)+"?mode=ro"
		listTables = `SELECT name FROM sqlite_schema WHERE type = 'table'`
	}
	db, err := sql.Open(driver, source)
	s.must(err)
	defer db.Close()
	tables := map[string][]string{}
	for _, table := range s.rowsAsText(db, listTables) {
		tables[table] = s.rowsAsText(db, "SELECT * FROM "+table)
	}
	return tables
}

func (s *scene) rowsAsText(db *sql.DB, query string) (texts []string) {
	rows, err := db.QueryContext(s.t.Context(), query)
	s.must(err)
	defer rows.Close()
	columns, err := rows.Columns()
	s.must(err)
	for rows.Next() {
		values := make([]sql.NullString, len(columns))
		var targets []any
		for i := range values {
			targets = append(targets, &values[i])
		}
		s.must(rows.Scan(targets...))
		var fields []string
		for _, value := range values {
			fields = append(fields, value.String)
		}
		texts = append(texts, strings.Join(fields, " "))
	}
	s.must(rows.Err())
	return texts
}

// filesWith lists the files of the data directory that hold a text. On SQLite that includes the database's free pages.
func (s *scene) filesWith(text string) (names []string) {
	s.must(filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(text)) {
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}

// expectOnlyInTables checks which tables hold a text. If none is to hold it, no file may either.
func (s *scene) expectOnlyInTables(url, text string, want ...string) {
	s.t.Helper()
	var got, unwanted []string
	tables := s.storedRows(url)
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		rows := slices.DeleteFunc(tables[table], func(row string) bool { return !strings.Contains(row, text) })
		if len(rows) == 0 {
			continue
		}
		got = append(got, table)
		if !slices.Contains(want, table) {
			unwanted = append(unwanted, fmt.Sprintf("%s: %.600q", table, rows))
		}
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("%q is in the tables %q, want %q\n%s", text, got, want, strings.Join(unwanted, "\n"))
	}
	files := s.filesWith(text)
	if len(want) > 0 {
		files = slices.DeleteFunc(files, func(name string) bool { return strings.HasPrefix(name, store.SQLiteFile) })
	}
	if len(files) > 0 {
		s.t.Errorf("%q is in the files %q", text, files)
	}
}
