package gateway_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/tools/files"
	"gatewayd/internal/transcript"
)

// The tests in this file are not parallel, because the limit on file size applies to the whole process.

// limitFileSize leaves the database's log room to grow by 1 MiB, and no other file can get larger, until restore is called.
// The limit follows the log's size because each migration adds to that.
func limitFileSize(w *world) (restore func()) {
	log, err := os.Stat(filepath.Join(w.dir, "gatewayd.db-wal"))
	w.must(err)
	size := uint64(log.Size()) + 1<<20
	var before unix.Rlimit
	w.must(unix.Getrlimit(unix.RLIMIT_FSIZE, &before))
	w.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: before.Max}))
	return func() { w.must(unix.Setrlimit(unix.RLIMIT_FSIZE, &before)) }
}

func TestAnswerThatDoesNotFitOnDiskIsSentOnceThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		defer w.stop()
		answer := strings.Repeat("answer ", 500_000) // 3.5 MB, so SQLite writes to its log before the commit
		w.model.script = func(context.Context, llm.Request) (transcript.Assistant, error) {
			return transcript.Assistant{Text: answer}, nil
		}
		w.start()
		restore := limitFileSize(w)
		defer restore()

		question := w.say("question")
		item, err := w.store.Read(t.Context()).Item("main", question.ID)
		w.must(err)
		if item.State != store.Taken {
			t.Fatalf("no answer is stored, yet the inbox item is %s (%s)", item.State, item.Reason)
		}

		restore()
		w.pass(time.Minute)
		sent := w.platform.unread()
		if len(sent) != 1 || strings.TrimSpace(sent[0]) != strings.TrimSpace(answer) {
			t.Errorf("want the whole answer once, got %.80q", sent)
		}
	})
}

func TestUploadThatDoesNotFitOnDiskIsSentWholeOnceThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		defer w.stop()
		w.agent.Workspace = t.TempDir()
		content := bytes.Repeat([]byte("file"), 3<<20)
		w.must(os.WriteFile(filepath.Join(w.agent.Workspace, "report.bin"), content, 0o600))
		w.tools = append(w.tools, files.Send())
		w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			if req.Messages[len(req.Messages)-1].Role == transcript.RoleTool {
				return acknowledge(ctx, req)
			}
			call := transcript.Call{ID: "call", Name: "send_file", Arguments: `{"path": "report.bin"}`}
			return transcript.Assistant{Calls: []transcript.Call{call}}, nil
		}
		w.start()
		restore := limitFileSize(w)
		defer restore()

		w.say("send the report")
		w.pass(2 * time.Second) // the outbox polls
		if uploads := w.platform.uploads(); len(uploads) > 0 {
			t.Fatalf("the file could not be stored, yet the adapter got %d bytes", len(uploads[0]))
		}

		restore()
		w.pass(time.Minute)
		uploads := w.platform.uploads()
		if len(uploads) != 1 || !bytes.Equal(uploads[0], content) {
			t.Errorf("want the whole file once, got %d uploads; the chat shows %q", len(uploads), w.platform.unread())
		}
	})
}
