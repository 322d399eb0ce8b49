//go:build unix

package files_test

import (
	"os"
	"syscall"
	"testing"

	"gatewayd/internal/tools/files"
)

// newSpecialFixture holds links that stay inside, links that lead out, and a pipe that nobody writes.
func newSpecialFixture(t *testing.T) fixture {
	f := newFixture(t, map[string]string{"a.txt": "inside"})
	f.must(os.Symlink("a.txt", f.path("near")))
	f.must(os.Symlink(f.outside, f.path("far")))
	f.must(os.Symlink("..", f.path("up")))
	f.must(syscall.Mkfifo(f.path("pipe"), 0o600))
	return f
}

func TestReadSpecialFiles(t *testing.T) {
	f := newSpecialFixture(t)
	f.expectText(files.Read(), args{"path": "near"}, "inside")
	f.expectFailure(files.Read(), args{"path": "far"}, "escapes")
	f.expectFailure(files.Read(), args{"path": "up/outside.txt"}, "escapes")
	f.expectFailure(files.Read(), args{"path": "pipe"}, "not a regular file")
	f.expectFailure(files.Read(), args{"path": "pipe/below"}, "not a directory")
}

func TestNoToolFollowsALinkOut(t *testing.T) {
	f := newSpecialFixture(t)
	for _, path := range []string{"far", "up/outside.txt", "pipe"} {
		f.expectFailure(files.Write(), args{"path": path, "content": "x"}, "Cannot write")
		f.expectFailure(files.Edit(), args{"path": path, "old_text": "PRIVATE", "new_text": "x"}, "Cannot edit")
		f.expectFailure(files.Send(), args{"path": path}, "Cannot send")
		f.expectFailure(files.Search(), args{"path": path, "pattern": "."}, "Cannot search")
	}
	f.expectContent(f.outside, "PRIVATE")
	f.expectFailure(files.List(), args{"path": "up"}, "escapes")
	f.expectText(files.Search(), args{"pattern": "."}, "a.txt:1:inside")
	f.expectText(files.List(), args{"recursive": true}, "a.txt (6 bytes)\nfar (link)\nnear (link)\npipe (special file)\nup (link)")
}

func TestEditKeepsPermissions(t *testing.T) {
	f := newSpecialFixture(t)
	f.must(os.Chmod(f.path("a.txt"), 0o750))
	f.expectText(files.Edit(), args{"path": "a.txt", "old_text": "in", "new_text": "be"}, "Replaced 1 occurrence(s) in a.txt.")
	if info, err := os.Stat(f.path("a.txt")); err != nil || info.Mode() != 0o750 {
		t.Errorf("got %v, %v", info, err)
	}
}
