package store

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/transcript"
	pgtest "gatewayd/test/postgres"
)

// populate stores every kind of value, and deletes the outbox's row 2, its latest.
func populate(t *testing.T, s *Store) {
	commitMessage(t, s, "a", "m1")
	commitMessage(t, s, "研发", "m2")
	c := claim(t, s, 2)[0]
	commitMessage(t, s, "a", "m3")
	enqueue(t, s, "x", "kept")
	enqueue(t, s, "y", "deleted")
	commit(t, s, func(tx *Tx) error {
		_, err := tx.Append(c.ID, transcript.Entry{User: &transcript.User{Text: "你好\x00\\\t'); --"}})
		return err
	})
	for id, data := range map[string][]byte{"binary": {0, 0xff, '1'}, "empty": {}, "007": []byte("007")} {
		commit(t, s, func(tx *Tx) error { return tx.PutBlob(c.ID, id, bytes.NewReader(data)) })
	}
	commit(t, s, func(tx *Tx) error { return tx.exec(`DELETE FROM outbox WHERE id = 2`) })
}

// contents gives every row of every table, in a form that is the same on both engines.
func contents(t *testing.T, s *Store) (lines []string) {
	t.Helper()
	tables, err := discoverTables(openAt(t, t.TempDir()).Read(t.Context()))
	check(t, err)
	for _, table := range tables {
		rows, err := table.rows(s.Read(t.Context()))
		check(t, err)
		for {
			values, err := table.next(rows)
			check(t, err)
			if values == nil {
				break
			}
			lines = append(lines, fmt.Sprintf("%s %#v", table.name, values))
		}
	}
	slices.Sort(lines)
	return lines
}

func expectNoIDIsReused(t *testing.T, s *Store) {
	t.Helper()
	commitMessage(t, s, "new", "m4")
	enqueue(t, s, "z", "new")
	if id, err := queryOne(s.Read(t.Context()), scanValue[int64], `SELECT max(id) FROM outbox`); id != 3 {
		t.Errorf("the next reply has id %d (%v), want 3", id, err)
	}
}

func expectError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Fatalf("got %v, want an error that says %q", err, says)
	}
}

func TestPostgresCopyKeepsRowsAndIDs(t *testing.T) {
	dir, url := t.TempDir(), server.Database(t)
	source := openAt(t, dir)
	populate(t, source)
	want := contents(t, source)
	_, err := Copy(t.Context(), dir, url)
	expectError(t, err, "another gatewayd")
	check(t, source.Close())

	counts, err := Copy(t.Context(), dir, url)
	check(t, err)
	if !slices.Contains(counts, TableCount{"inbox", 3}) {
		t.Errorf("counts = %v", counts)
	}
	_, err = Copy(t.Context(), dir, url)
	expectError(t, err, "already has data")
	target := openURL(t, url)
	if diff := cmp.Diff(want, contents(t, target)); diff != "" {
		t.Error(diff)
	}
	expectNoIDIsReused(t, target)
}

func TestPostgresCopyThatLosesARowLeavesNothing(t *testing.T) {
	dir, url := t.TempDir(), server.Database(t)
	source, target := openAt(t, dir), openURL(t, url)
	populate(t, source)
	check(t, source.Close())
	pgtest.Exec(t, url, `CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER swallow BEFORE INSERT ON blobs FOR EACH ROW WHEN (NEW.id = 'empty') EXECUTE FUNCTION swallow()`)
	_, err := Copy(t.Context(), dir, url)
	expectError(t, err, "table blobs: 2 of 3 rows arrived")
	if left := contents(t, target); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
