package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/store"
)

// streamed returns the backup of a data directory that has one blob, a file from last year and a link.
func streamed(t *testing.T) []byte {
	s, o := openWithOptions(t)
	check(t, s.Write(t.Context(), func(tx *store.Tx) error { return tx.PutBlob(0, "id", strings.NewReader("content")) }))
	check(t, os.Mkdir(filepath.Join(o.DataDir, "文件"), 0o700))
	check(t, os.WriteFile(filepath.Join(o.DataDir, "文件", "run.sh"), []byte("text"), 0o700))
	check(t, os.Chtimes(filepath.Join(o.DataDir, "文件", "run.sh"), lastYear, lastYear))
	check(t, os.Symlink("文件/run.sh", filepath.Join(o.DataDir, "link")))
	before := listing(t, o.DataDir)

	var archive bytes.Buffer
	_, err := Stream(t.Context(), o, &archive)
	check(t, err)
	if after := listing(t, o.DataDir); !slices.Equal(before, after) {
		t.Errorf("the backup left %q in a directory that had %q", after, before)
	}
	return archive.Bytes()
}

var lastYear = time.Now().AddDate(-1, 0, 0).Truncate(time.Second)

func listing(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	check(t, err)
	for _, entry := range entries {
		if entry.Name() != store.LockFile {
			names = append(names, entry.Name())
		}
	}
	return names
}

func TestRestorePutsAStreamedBackupBack(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	_, err := Restore(t.Context(), RestoreOptions{Archive: bytes.NewReader(streamed(t)), DataDir: dir})
	check(t, err)
	info, err := os.Stat(filepath.Join(dir, "link"))
	check(t, err)
	if info.Mode() != 0o700 || info.Size() != 4 || !info.ModTime().Equal(lastYear) {
		t.Errorf("the file came back with the mode %v, %d bytes and the time %v", info.Mode(), info.Size(), info.ModTime())
	}
	_, err = openStore(t, dir).Read(t.Context()).Blob("id")
	check(t, err)

	_, err = Restore(t.Context(), RestoreOptions{Archive: bytes.NewReader(streamed(t)), DataDir: dir, Replace: true})
	expectError(t, err, "another gatewayd is using it")
}

func TestRestoreKeepsWhatItReplacesOutOfLaterBackups(t *testing.T) {
	archive, dir := streamed(t), t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "token"), []byte("EARLIER"), 0o600))
	_, err := Restore(t.Context(), RestoreOptions{Archive: bytes.NewReader(archive), DataDir: dir})
	if !errors.Is(err, ErrNotEmpty) {
		t.Fatalf("got %v, want a refusal", err)
	}
	restored, err := Restore(t.Context(), RestoreOptions{Archive: bytes.NewReader(archive), DataDir: dir, Replace: true})
	check(t, err)
	if kept := listing(t, restored.Replaced); !slices.Equal(kept, []string{"token"}) {
		t.Errorf("kept %q", kept)
	}
	unpacked, _ := backUpAndUnpack(t, Options{DataDir: dir, File: filepath.Join(t.TempDir(), "next.tar.gz")})
	if names := listing(t, unpacked); !slices.Equal(names, []string{store.SQLiteFile, "link", "文件"}) {
		t.Errorf("the next backup has %q", names)
	}
}

func archiveOf(t *testing.T, headers ...tar.Header) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, header := range headers {
		header.Mode = 0o600
		check(t, files.WriteHeader(&header))
		_, err := files.Write(bytes.Repeat([]byte("x"), int(header.Size)))
		check(t, err)
	}
	check(t, files.Close())
	check(t, zipped.Close())
	return archive.Bytes()
}

func TestABadArchiveChangesNothing(t *testing.T) {
	good, outside := streamed(t), t.TempDir()
	wrongSum := slices.Clone(good)
	wrongSum[len(wrongSum)-6]++
	for cause, archive := range map[string][]byte{
		"unexpected EOF":   good[:len(good)/2],
		"invalid checksum": wrongSum,
		"not a .tar.gz":    []byte("Wrote backup.tar.gz"),
		"there is none":    archiveOf(t, tar.Header{Name: "notes.txt"}),
		"not a database":   archiveOf(t, tar.Header{Name: store.SQLiteFile, Size: 4096}),
		`"../up"`:          archiveOf(t, tar.Header{Name: "../up"}),
		`"link/file"`:      archiveOf(t, tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside}, tar.Header{Name: "link/file"}),
	} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "token"), nil, 0o600))
		_, err := Restore(t.Context(), RestoreOptions{Archive: bytes.NewReader(archive), DataDir: dir, Replace: true})
		expectError(t, err, cause)
		if names := slices.Concat(listing(t, dir), listing(t, outside)); !slices.Equal(names, []string{"token"}) {
			t.Errorf("%s: the restore left %q", cause, names)
		}
	}
}

func TestAMoveThatFailsLeavesTheDataAsItWas(t *testing.T) {
	for name, existing := range map[string][]string{
		"moving aside": {store.SQLiteFile, "vanished"},
		"moving in":    {store.SQLiteFile}, // workspaces stays, and is in the way
	} {
		t.Run(name, func(t *testing.T) {
			draft, dir := t.TempDir(), t.TempDir()
			for folder, content := range map[string]string{draft: "RESTORED", dir: "EARLIER"} {
				check(t, os.WriteFile(filepath.Join(folder, store.SQLiteFile), []byte(content), 0o600))
				check(t, os.MkdirAll(filepath.Join(folder, "workspaces", "1"), 0o700))
			}
			_, err := install(draft, dir, existing)
			expectError(t, err, "data_dir is unchanged")
			database, err := os.ReadFile(filepath.Join(dir, store.SQLiteFile))
			check(t, err)
			if names := listing(t, dir); string(database) != "EARLIER" || !slices.Equal(names, []string{store.SQLiteFile, "workspaces"}) {
				t.Errorf("data_dir holds %q, and its database is %q", names, database)
			}
		})
	}
}

func TestTheDraftsOfKilledCommandsAreRemoved(t *testing.T) {
	dir := t.TempDir()
	const running, replaced = backupDraft + "running", ownPrefix + "replaced-1"
	for name, changed := range map[string]time.Time{
		restoreDraft + "killed": time.Now(), backupDraft + "killed": lastYear, running: time.Now(), replaced: lastYear,
	} {
		check(t, os.MkdirAll(filepath.Join(dir, name, "content"), 0o700))
		check(t, os.Chtimes(filepath.Join(dir, name), changed, changed))
	}
	_, err := Restore(t.Context(), RestoreOptions{Archive: bytes.NewReader(streamed(t)), DataDir: dir})
	check(t, err)
	_, err = Stream(t.Context(), Options{DataDir: dir}, io.Discard)
	check(t, err)
	own := slices.DeleteFunc(listing(t, dir), func(name string) bool { return !strings.HasPrefix(name, ownPrefix) })
	if !slices.Equal(own, []string{running, replaced}) {
		t.Errorf("%q are left", own)
	}
}
