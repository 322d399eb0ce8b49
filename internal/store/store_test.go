package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"gatewayd/internal/chat"
	pgtest "gatewayd/test/postgres"
)

var (
	server     pgtest.Server // shared by the tests that do not disturb it
	onPostgres bool          // which engine open gives
)

// TestMain runs the tests twice: open gives SQLite, then PostgreSQL. Those named
// TestSQLite… and TestPostgres… choose their own engine, and run once.
func TestMain(m *testing.M) { goleak.VerifyTestMain(bothEngines{m}) }

type bothEngines struct{ *testing.M }

func (m bothEngines) Run() int {
	defer server.Close()
	status := m.M.Run()
	skip := flag.Lookup("test.skip").Value
	if err := skip.Set(strings.TrimSuffix("^Test(SQLite|Postgres)|"+skip.String(), "|")); err != nil {
		panic(err)
	}
	onPostgres = true
	return max(status, m.M.Run())
}

func open(t *testing.T) *Store {
	t.Helper()
	if onPostgres {
		t.Log("on PostgreSQL")
		return openURL(t, server.Migrated(t, migrateURL))
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, SQLiteFile), migratedFile(t), 0o600))
	return openAt(t, dir)
}

func migrateURL(t testing.TB, url string) {
	s, err := Open(t.Context(), t.TempDir(), Config{URL: url})
	if err == nil {
		err = s.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
}

// migrated holds the file of an empty SQLite database, so that the migrations need not run for each test.
var migrated struct {
	sync.Mutex
	file []byte
}

func migratedFile(t *testing.T) []byte {
	migrated.Lock()
	defer migrated.Unlock()
	if migrated.file == nil {
		dir := t.TempDir()
		check(t, openAt(t, dir).Close())
		file, err := os.ReadFile(filepath.Join(dir, SQLiteFile))
		check(t, err)
		migrated.file = file
	}
	return migrated.file
}

func openAt(t *testing.T, dir string) *Store { return openWith(t, dir, Config{}) }

func openURL(t *testing.T, url string) *Store { return openWith(t, t.TempDir(), Config{URL: url}) }

func openWith(t *testing.T, dir string, config Config) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir, config)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func commit(t *testing.T, s *Store, fn func(*Tx) error) {
	t.Helper()
	check(t, s.Write(t.Context(), fn))
}

// accept stores a waiting message for bot "main".
func accept(tx *Tx, chatID, id string) error {
	c, err := tx.OpenConversation(chat.ConversationKey{Bot: "main", Chat: chat.ChatID(chatID)}, "")
	if err != nil {
		return err
	}
	return tx.Accept(InboxItem{Bot: "main", Conversation: c.ID, State: Waiting, Message: chat.Message{
		ID: chat.MessageID(id), Chat: c.Key.Chat, Text: id, Created: tx.Now(),
	}})
}

func commitMessage(t *testing.T, s *Store, chatID, id string) {
	t.Helper()
	commit(t, s, func(tx *Tx) error { return accept(tx, chatID, id) })
}

func claim(t *testing.T, s *Store, want int) []Conversation {
	t.Helper()
	claimed, err := s.Conversations().Claim(t.Context(), 100)
	check(t, err)
	if len(claimed) != want {
		t.Fatalf("claimed %d conversations, want %d", len(claimed), want)
	}
	return claimed
}

func TestSQLiteNewerDatabaseIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	check(t, openAt(t, dir).Close())
	path := filepath.Join(dir, SQLiteFile)
	db, err := sql.Open("sqlite", path)
	check(t, err)
	_, err = db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
	check(t, errors.Join(err, db.Close()))
	before, err := os.ReadFile(path)
	check(t, err)

	if _, err := Open(t.Context(), dir, Config{}); err == nil || !strings.Contains(err.Error(), "newer gatewayd") {
		t.Fatalf("Open: %v", err)
	}
	after, err := os.ReadFile(path)
	check(t, err)
	if !bytes.Equal(before, after) {
		t.Error("the file was changed")
	}
}

func TestSQLiteFileThatIsNoDatabaseIsRefused(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, SQLiteFile), bytes.Repeat([]byte("junk"), 1024), 0o600))
	if _, err := Open(t.Context(), dir, Config{}); err == nil || !strings.Contains(err.Error(), SQLiteFile) {
		t.Fatalf("Open: %v", err)
	}
}

func TestSQLiteSecondOpenIsRefused(t *testing.T) {
	dir := t.TempDir()
	openAt(t, dir)
	if _, err := Open(t.Context(), dir, Config{}); err == nil || !strings.Contains(err.Error(), "another gatewayd") {
		t.Fatalf("Open: %v", err)
	}
}

func TestSQLiteFilesArePrivateAndDurableInAnyFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "数据 100%?#")
	s := openAt(t, dir)
	commitMessage(t, s, "a", "m1")
	files, err := os.ReadDir(dir)
	check(t, err)
	for _, file := range files {
		info, err := file.Info()
		check(t, err)
		if !strings.HasPrefix(file.Name(), SQLiteFile) || info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", file.Name(), info.Mode())
		}
	}
	commit(t, s, func(tx *Tx) error {
		for pragma, want := range map[string]string{"synchronous": "2", "journal_mode": "wal"} {
			if got, err := queryOne(tx.Queries, scanValue[string], "PRAGMA "+pragma); got != want {
				t.Errorf("%s = %q (%v), want %q", pragma, got, err, want)
			}
		}
		return nil
	})
}

func TestSQLiteRestartReclaimsAtOnceAndCountsTheCrash(t *testing.T) {
	dir := t.TempDir()
	s := openAt(t, dir)
	commitMessage(t, s, "a", "m1")
	claim(t, s, 1)
	check(t, s.Close())

	if c := claim(t, openAt(t, dir), 1)[0]; c.Crashes != 1 {
		t.Errorf("crashes = %d", c.Crashes)
	}
}

func TestSQLiteFullDiskIsReportedUntilThereIsRoom(t *testing.T) {
	s := openAt(t, t.TempDir())
	limit := func(pages int) {
		commit(t, s, func(tx *Tx) error { return tx.exec(fmt.Sprint("PRAGMA max_page_count = ", pages)) })
	}
	limit(1)
	err := s.Write(t.Context(), func(tx *Tx) error { return accept(tx, "a", strings.Repeat("x", 1<<16)) })
	if err == nil {
		t.Fatal("the write succeeded")
	}
	claim(t, s, 0) // a commit that needs no room proves nothing
	if err := s.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "full") {
		t.Errorf("Check: %v", err)
	}
	limit(1 << 20)
	check(t, s.Check(t.Context()))
	commitMessage(t, s, "a", "m1")
}

func TestWritesThatShareACommitFailIndependently(t *testing.T) {
	s := open(t)
	const writers = 90
	refusal := errors.New("no")
	var wg sync.WaitGroup
	for n := range writers {
		wg.Go(func() {
			defer func() {
				if panicked := recover() != nil; panicked != (n%3 == 2) {
					t.Errorf("writer %d: panicked = %v", n, panicked)
				}
			}()
			err := s.Write(t.Context(), func(tx *Tx) error {
				err := accept(tx, fmt.Sprint(n), fmt.Sprint(n))
				switch n % 3 {
				case 1:
					return refusal
				case 2:
					panic("boom")
				}
				return err
			})
			if (err != nil) != (n%3 == 1) {
				t.Errorf("writer %d: %v", n, err)
			}
		})
	}
	wg.Wait()
	claim(t, s, writers/3)
	check(t, s.Check(t.Context()))
}

func TestWriteAfterCancelOrCloseDoesNothing(t *testing.T) {
	s := open(t)
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	never := func(*Tx) error {
		t.Error("it ran")
		return nil
	}
	if err := s.Write(ctx, never); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
	check(t, s.Close())
	if err := s.Write(t.Context(), never); !errors.Is(err, errClosed) {
		t.Error(err)
	}
}
