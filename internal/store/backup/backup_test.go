package backup

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/store"
	"gatewayd/test/needs"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), text) {
		t.Fatalf("got %v, want an error that says %q", err, text)
	}
}

func openStore(t *testing.T, dataDir string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), dataDir, store.Config{})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// openWithOptions opens a new store, and returns the options that back it up.
func openWithOptions(t *testing.T) (*store.Store, Options) {
	o := Options{DataDir: t.TempDir(), File: filepath.Join(t.TempDir(), "备份 100%?.tar.gz")}
	return openStore(t, o.DataDir), o
}

// backUpAndUnpack restores as an operator would.
func backUpAndUnpack(t *testing.T, o Options) (dir string, report Report) {
	t.Helper()
	report, err := Create(t.Context(), o)
	check(t, err)
	dir = t.TempDir()
	if output, err := exec.Command(needs.Program(t, "tar"), "-xzf", o.File, "-C", dir).CombinedOutput(); err != nil {
		t.Fatalf("tar: %v\n%s", err, output)
	}
	return dir, report
}

func TestBackupRestoresTheDatabaseAndKeepsItPrivate(t *testing.T) {
	s, o := openWithOptions(t)
	check(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.PutBlob(0, "id", strings.NewReader("content")) }))
	dir, _ := backUpAndUnpack(t, o)
	for _, name := range []string{o.File, filepath.Join(dir, store.SQLiteFile)} {
		if info, err := os.Stat(name); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	blob, err := openStore(t, dir).Read(t.Context()).Blob("id")
	check(t, err)
	data, err := io.ReadAll(io.NewSectionReader(blob, 0, blob.Size()))
	if string(data) != "content" {
		t.Errorf("the restored database has %q (%v)", data, err)
	}
}

// filesIn gives the content of each file below dir, and the target of each link.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := path[len(dir)+1:]
		if target, err := os.Readlink(path); err == nil {
			files[name] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(path)
		files[name] = string(content)
		return err
	}))
	return files
}

func TestBackupTakesFilesOnceAndFollowsNoLink(t *testing.T) {
	t.Chdir(t.TempDir())
	openStore(t, "home/data")
	for _, name := range []string{"home/data/key", "home/data/workspaces/1/Cargo.lock", "home/data/inner/gatewayd.db",
		"home/data/shared-workspaces/old", "home/笔记", "private/secret"} {
		check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		check(t, os.WriteFile(name, []byte(name), 0o600))
	}
	check(t, os.Symlink("../../private", "home/data/link"))
	check(t, syscall.Mkfifo("home/pipe", 0o600))

	dir, report := backUpAndUnpack(t, Options{File: "home/data/b.tar.gz", DataDir: "home/data",
		Workspaces: map[string]string{"around": "home", "within": "home/data/inner", "unused": "nowhere"}})
	got := filesIn(t, dir)
	delete(got, store.SQLiteFile)
	if diff := cmp.Diff(map[string]string{
		"key":                           "home/data/key",
		"workspaces/1/Cargo.lock":       "home/data/workspaces/1/Cargo.lock",
		"inner/gatewayd.db":             "home/data/inner/gatewayd.db",
		"shared-workspaces/old":         "home/data/shared-workspaces/old",
		"shared-workspaces-2/around/笔记": "home/笔记",
		"link":                          "-> ../../private",
	}, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(Report{
		Files: 5, Moved: map[string]string{"around": "shared-workspaces-2/around"},
		Warnings: []string{`left out "shared-workspaces-2/around/pipe", which is not a file, folder or link`},
	}, report); diff != "" {
		t.Error(diff)
	}
}

func TestBackupThatFailsLeavesNothingAndOverwritesNothing(t *testing.T) {
	_, o := openWithOptions(t)
	folder := filepath.Dir(o.File)
	earlier := filepath.Join(folder, "earlier")
	check(t, os.WriteFile(earlier, []byte("precious"), 0o600))

	o.Workspaces = map[string]string{"a": earlier}
	_, err := Create(t.Context(), o)
	expectError(t, err, "not a directory")
	o.File = earlier
	_, err = Create(t.Context(), o)
	expectError(t, err, "never overwrites")
	if diff := cmp.Diff(map[string]string{"earlier": "precious"}, filesIn(t, folder)); diff != "" {
		t.Error(diff)
	}
}
