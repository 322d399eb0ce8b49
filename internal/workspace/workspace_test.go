package workspace

import (
	"errors"
	"fmt"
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
	names := []string{
		contentName(outputsFolder, content, "txt"),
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
	if want := len(names); removed != want {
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

func TestABusyConversationRemovesOnlyItsOwnOutputs(t *testing.T) {
	dir, err := Open(t.TempDir())
	must(t, err)
	defer dir.Close()
	save := func(owned *[]string, n int) {
		name, err := dir.Restrict(func() ([]string, error) { return *owned, nil }).SaveOutput(fmt.Append(nil, n))
		must(t, err)
		must(t, dir.Chtimes(name, time.Time{}, time.Unix(int64(n), 0)))
		*owned = append(*owned, name)
	}
	var quiet, busy []string
	save(&quiet, 1)
	for n := range maxOutputs + 1 {
		save(&busy, 2+n)
	}
	for name, kept := range map[string]bool{quiet[0]: true, busy[0]: false, busy[1]: true} {
		if _, err := dir.Stat(name); (err == nil) != kept {
			t.Errorf("%s should be kept: %t, and gives %v", name, kept, err)
		}
	}
}

var noLimits *Disk
