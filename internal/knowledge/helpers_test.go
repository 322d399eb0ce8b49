package knowledge

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gatewayd/internal/documents"
	"gatewayd/internal/store"
	"gatewayd/test/postgres"
	"gatewayd/test/storetest"
)

var server postgres.Server

func TestMain(m *testing.M) {
	defer server.Close()
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

// A fixture is a base with one folder, and a store.
type fixture struct {
	*testing.T
	Library
	db      *store.Store
	dataDir string
	dir     string
	base    *Base
}

func newFixture(t *testing.T, config store.Config) *fixture {
	f := &fixture{T: t, dataDir: t.TempDir(), dir: filepath.Join(t.TempDir(), "docs")}
	if config.URL == "" {
		storetest.Prepare(t, f.dataDir)
	}
	var err error
	f.db, err = store.Open(t.Context(), f.dataDir, config)
	must(t, err)
	t.Cleanup(func() { f.db.Close() })
	f.base = &Base{Name: "handbook", Sources: []Source{Folder{Path: f.dir, Reader: documents.NewReader(nil, "")}}}
	f.Library = Library{Bases: []*Base{f.base}, Queries: f.db.Read}
	return f
}

func onBothEngines(t *testing.T, test func(*fixture)) {
	t.Run("sqlite", func(t *testing.T) { test(newFixture(t, store.Config{})) })
	t.Run("postgres", func(t *testing.T) { test(newFixture(t, store.Config{URL: server.Migrated(t, migrate)})) })
}

func migrate(t testing.TB, url string) {
	db, err := store.Open(t.Context(), t.TempDir(), store.Config{URL: url})
	must(t, err)
	must(t, db.Close())
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name, text string) {
	must(f, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	must(f, os.WriteFile(f.path(name), []byte(text), 0o600))
}

func (f *fixture) sync() Status {
	f.Helper()
	must(f, Sync(f.Context(), f.db.Indexer(), f.base))
	return f.status()
}

func (f *fixture) status() Status {
	status, err := f.Status(f.Context(), f.base)
	must(f, err)
	return status
}

func (f *fixture) search(asker Asker, query string) Results {
	f.Helper()
	results, err := f.Search(f.Context(), asker, query, 10)
	must(f, err)
	return results
}

// expect checks the sources of the passages that a query finds, in order.
func (f *fixture) expect(query string, want ...string) {
	f.Helper()
	equal(f, sourcesOf(f.search(Asker{}, query)), want)
}

func sourcesOf(results Results) (sources []string) {
	for _, passage := range results.Passages {
		sources = append(sources, passage.Source)
	}
	return sources
}

// A hookedSource calls a function before each read, and fails the read with its error.
type hookedSource struct {
	Source
	beforeRead func(Entry) error
}

func (s hookedSource) Read(ctx context.Context, entry Entry) (string, error) {
	if err := s.beforeRead(entry); err != nil {
		return "", err
	}
	return s.Source.Read(ctx, entry)
}

func (f *fixture) beforeRead(hook func(Entry) error) {
	f.base.Sources = []Source{hookedSource{Folder{Path: f.dir}, hook}}
}

// A guardedFolder lets each person open the documents that are listed for them.
type guardedFolder struct {
	Source
	open map[string][]string
}

func (g guardedFolder) MayOpen(_ context.Context, asker Asker, keys []string) ([]string, error) {
	open, known := g.open[asker.User]
	if !known {
		return keys, os.ErrDeadlineExceeded
	}
	return open, nil
}
