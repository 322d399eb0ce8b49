package retention

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
	"gatewayd/test/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// createFiles creates empty files, and sets their modification times and those of their folders.
func createFiles(t *testing.T, dir string, at time.Time, names ...string) {
	t.Helper()
	for _, name := range names {
		file := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, os.WriteFile(file, nil, 0o600))
		must(t, os.Chtimes(file, at, at))
		must(t, os.Chtimes(filepath.Dir(file), at, at))
	}
}

func expectFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, name)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Errorf("the files left are %q, want %q", got, want)
	}
}

func TestOnlyTheGatewaysOwnOldFilesAreRemoved(t *testing.T) {
	private, shared, elsewhere := t.TempDir(), t.TempDir(), t.TempDir()
	old := time.Now().Add(-2 * day)
	createFiles(t, private, old, "main/abc/attachments/0123456789ab/photo.png", "main/abc/.mcp/0123456789abcdef.png", "main/abc/notes.txt")
	createFiles(t, shared, old, "attachments/visit-"+rand.Text()+"/image-0-0")
	createFiles(t, shared, time.Now(), "attachments/aaaaaaaaaaaa/edited.txt", "attachments/bbbbbbbbbbbb/young.txt")
	createFiles(t, shared, old, "attachments/aaaaaaaaaaaa/beside.txt", "attachments/invoices/2020.pdf",
		"long/essay.txt", "long/0123456789abcdef.txt")
	createFiles(t, elsewhere, old, "0123456789abcdef.txt")
	must(t, os.Symlink(elsewhere, filepath.Join(shared, ".outputs")))

	count, err := expireFiles(t.Context(), private, []string{shared, filepath.Join(shared, "not-made-yet")}, time.Now().Add(-day))
	must(t, err)
	if count != 4 {
		t.Errorf("removed %d, want 4", count)
	}
	expectFiles(t, private, "main/abc/notes.txt")
	expectFiles(t, shared, ".outputs", "attachments/aaaaaaaaaaaa/beside.txt", "attachments/aaaaaaaaaaaa/edited.txt",
		"attachments/bbbbbbbbbbbb/young.txt", "attachments/invoices/2020.pdf", "long/essay.txt")
	expectFiles(t, elsewhere, "0123456789abcdef.txt")
}

func TestSweepsFollowThePolicyInForce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := storetest.Open(t)
		key := chat.ConversationKey{Bot: "main", Chat: "alice"}
		root := t.TempDir()
		dir := workspace.PrivatePath(root, key)
		createFiles(t, dir, time.Now(), "attachments/0123456789ab/photo.png", "notes.txt")
		must(t, db.Write(t.Context(), func(tx *store.Tx) error {
			c, err := tx.OpenConversation(key, "")
			if err != nil {
				return err
			}
			if _, err := tx.Append(c.ID, transcript.Entry{User: &transcript.User{Text: "hello"}}); err != nil {
				return err
			}
			message := chat.Message{ID: "m1", Chat: "alice", Sender: chat.Person{ID: "alice"}, Text: "hello"}
			return tx.Accept(store.InboxItem{Bot: "main", Conversation: c.ID, State: store.Done, Message: message})
		}))
		policy := Policy{Config: Config{Attachments: day, Messages: 30 * day}}
		s := Start(t.Context(), Options{Store: db, Workspaces: root, Log: zap.NewNop(), Registerer: prometheus.NewRegistry()}, policy)
		defer s.Stop()
		expect := func(after time.Duration, text string, conversation error, files ...string) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			item, err := db.Read(t.Context()).Item("main", "m1")
			must(t, err)
			if _, err := db.Read(t.Context()).Conversation(1); !errors.Is(err, conversation) || item.Message.Text != text {
				t.Errorf("the message says %q, and reading its conversation gives %v; want %q and %v", item.Message.Text, err, text, conversation)
			}
			if conversation == nil {
				expectFiles(t, dir, files...)
			}
		}

		expect(day-time.Hour, "hello", nil, "attachments/0123456789ab/photo.png", "notes.txt")
		expect(2*day, "hello", nil, "notes.txt")
		policy.Transcripts = 2 * day
		s.Apply(policy)
		expect(sweepInterval, "", store.ErrNotFound)
		expectFiles(t, root)
		healthy := testutil.ToFloat64(s.healthy)
		removed := testutil.ToFloat64(s.removed.WithLabelValues("transcripts"))
		if healthy != 1 || removed != 1 {
			t.Errorf("healthy is %v and %v entries were counted, want 1 and 1", healthy, removed)
		}

		createFiles(t, root, time.Now(), "file")
		policy.Shared = []string{filepath.Join(root, "file")}
		s.Apply(policy)
		expect(sweepInterval, "", store.ErrNotFound)
		if testutil.ToFloat64(s.healthy) != 0 {
			t.Error("a workspace that cannot be opened went unreported")
		}
	})
}

func TestTooShortPeriodsAreRefused(t *testing.T) {
	var keys []string
	Config{Transcripts: time.Hour, Attachments: day, Messages: 7 * day}.Validate(func(key, _, _ string) { keys = append(keys, key) })
	if !slices.Equal(keys, []string{"transcripts", "messages"}) {
		t.Errorf("the faulty keys are %q", keys)
	}
}
