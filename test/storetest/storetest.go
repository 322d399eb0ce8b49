// Package storetest gives tests a real SQLite store. The migrations run once in a test binary, and each test gets a copy of the result.
package storetest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"gatewayd/internal/store"
)

// emptyDatabase returns the file of a database that has been migrated and holds nothing.
var emptyDatabase = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "gatewayd-store-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	s, err := store.Open(context.Background(), dir, store.Config{})
	if err != nil {
		return nil, err
	}
	if err := s.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, store.SQLiteFile))
})

// Prepare puts an empty, migrated database in a data directory, unless the directory has a database.
func Prepare(t testing.TB, dir string) {
	t.Helper()
	path := filepath.Join(dir, store.SQLiteFile)
	if _, err := os.Stat(path); err == nil {
		return
	}
	content, err := emptyDatabase()
	must(t, err)
	must(t, os.WriteFile(path, content, 0o600))
}

// Open returns an empty store, which is closed with the test.
func Open(t testing.TB) *store.Store {
	t.Helper()
	dir := t.TempDir()
	Prepare(t, dir)
	s, err := store.Open(t.Context(), dir, store.Config{})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// Write commits a transaction, and fails the test if it cannot.
func Write(t testing.TB, s *store.Store, fn func(*store.Tx) error) {
	t.Helper()
	must(t, s.Write(t.Context(), fn))
}

// Commit is [Write] for a transaction that has a result.
func Commit[T any](t testing.TB, s *store.Store, fn func(*store.Tx) (T, error)) (result T) {
	t.Helper()
	Write(t, s, func(tx *store.Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	return result
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
