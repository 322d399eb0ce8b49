package main

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/internal/config"
	"gatewayd/internal/store"
)

func TestDoctorFindsDamage(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cfg := &config.Config{DataDir: t.TempDir()}
	s, err := store.Open(t.Context(), cfg.DataDir, cfg.Store)
	must(err)
	must(s.Close())
	path := filepath.Join(cfg.DataDir, store.SQLiteFile)
	db, err := sql.Open("sqlite", path)
	must(err)
	_, err = db.Exec(`INSERT INTO entries VALUES (1, 1, 1, 1, '{"user')`)
	must(err)
	var pageSize, page int
	must(db.QueryRow(`SELECT page_size, rootpage FROM pragma_page_size, sqlite_schema WHERE name = 'audit'`).Scan(&pageSize, &page))
	must(db.Close())
	if f := diagnoseStore(t.Context(), cfg); f.Fix == "" || !strings.Contains(f.Detail, "damaged rows: entry 1") {
		t.Errorf("with a damaged row: got %+v", f)
	}

	content, err := os.ReadFile(path)
	must(err)
	copy(content[(page-1)*pageSize:], bytes.Repeat([]byte{0xff}, pageSize))
	must(os.WriteFile(path, content, 0o600))
	if f := diagnoseStore(t.Context(), cfg); f.Fix == "" || f.Minor || !strings.Contains(f.Detail, "is damaged") {
		t.Errorf("with an overwritten page: got %+v", f)
	}
}
