package workspace

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"testing"
	"time"

	"gatewayd/internal/chat"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNamesAreThoseThatTheReleaseStored(t *testing.T) {
	private := PrivatePath("root", chat.ConversationKey{Bot: "main", Chat: "group"})
	for got, want := range map[string]string{
		filepath.ToSlash(private): "root/main/2dea178913e96437be7d2553",
		AttachmentName(chat.Attachment{Message: "g4", Key: "b", Name: "scan.txt"}):             "attachments/c87ca02f5098/scan.txt",
		AttachmentName(chat.Attachment{Message: "g4", Key: "b", Name: "../a:b"}):               "attachments/c87ca02f5098/_a_b",
		AttachmentName(chat.Attachment{Message: "g4", Key: "b", Name: "..", Kind: chat.Image}): "attachments/c87ca02f5098/image",
		LongMessageName([]byte("abc")):    "long/ba7816bf8f01cfea.txt",
		MCPFileName([]byte("abc"), "png"): ".mcp/ba7816bf8f01cfea.png",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestExpireKnowsEveryGeneratedName(t *testing.T) {
	dir := t.TempDir()
	content := []byte("content")
	_, err := noLimits.SaveOutput(dir, content)
	must(t, err)
	names := []string{
		AttachmentName(chat.Attachment{Name: "photo.png"}),
		path.Join(StatelessImagesFolder(NewStatelessID()), "image"),
		LongMessageName(content),
		MCPFileName(content, "png"),
	}
	for _, name := range names {
		must(t, noLimits.Save(dir, name, content))
	}
	removed, err := Expire(dir, time.Now().Add(time.Hour))
	must(t, err)
	if want := len(names) + 1; removed != want {
		t.Errorf("removed %d, want %d", removed, want)
	}
}

func TestAFailedWriteLeavesTheOldContentAndNoDraft(t *testing.T) {
	dir, err := Open(t.TempDir())
	must(t, err)
	defer dir.Close()
	must(t, dir.Replace("file", []byte("old")))

	err = dir.ReplaceFunc("file", func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrUnexpectedEOF
	})
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	content, err := fs.ReadFile(dir.FS(), "file")
	must(t, err)
	entries, err := dir.ReadDir(".")
	must(t, err)
	if string(content) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, and the folder %v", content, entries)
	}
}

var noLimits *Disk
