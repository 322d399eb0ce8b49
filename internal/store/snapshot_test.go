package store

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A location is where a database is.
type location struct {
	dataDir string
	config  Config
}

// openWithLocation opens a store on the engine under test.
func openWithLocation(t *testing.T) (*Store, location) {
	at := location{dataDir: t.TempDir()}
	if onPostgres {
		at.config.URL = server.Database(t)
	}
	return openWith(t, at.dataDir, at.config), at
}

// openSnapshot takes a snapshot of a database and opens it.
func openSnapshot(t *testing.T, at location) *Store {
	t.Helper()
	dir := t.TempDir()
	check(t, Snapshot(t.Context(), at.dataDir, at.config, filepath.Join(dir, SQLiteFile)))
	return openAt(t, dir)
}

func TestSnapshotHasEveryRow(t *testing.T) {
	s, at := openWithLocation(t)
	populate(t, s)
	restored := openSnapshot(t, at)
	for _, s := range []*Store{s, restored} { // opening has ended the restored leases
		commit(t, s, func(tx *Tx) error { return tx.exec(`UPDATE conversations SET due_at = 1`) })
	}
	if diff := cmp.Diff(contents(t, s), contents(t, restored)); diff != "" {
		t.Error(diff)
	}
	expectNoIDIsReused(t, restored)
}

func TestSnapshotIsOfOneMoment(t *testing.T) {
	s, at := openWithLocation(t)
	commitMessage(t, s, "first", "first")
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			if err := s.Write(t.Context(), func(tx *Tx) error { return accept(tx, fmt.Sprint(n), fmt.Sprint(n)) }); err != nil {
				t.Error(err)
			}
		}
	})
	restored := openSnapshot(t, at)
	stop()
	whole, err := queryOne(restored.Read(t.Context()), scanValue[bool],
		`SELECT count(*) > 0 AND count(*) = (SELECT count(*) FROM conversations) FROM inbox`)
	if !whole {
		t.Errorf("the snapshot has half of a transaction (%v)", err)
	}
}
