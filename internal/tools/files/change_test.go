package files_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"gatewayd/internal/tools/files"
)

func (f fixture) expectContent(path, want string) {
	f.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		f.Errorf("%s holds %.80q (%v), want %.80q", path, got, err, want)
	}
}

func TestWrite(t *testing.T) {
	f := newFixture(t, nil)
	write := files.Write()
	f.expectText(write, args{"path": "a/b/c.txt", "content": "first"}, "Wrote 5 bytes to a/b/c.txt.")
	f.expectText(write, args{"path": "a/b/c.txt", "content": "新"}, "Wrote 3 bytes to a/b/c.txt.")
	f.expectFailure(write, args{"path": "a/b/c.txt"}, "content")
	f.expectFailure(write, args{"path": "a/b/c.txt", "content": strings.Repeat("x", 10<<20+1)}, "10 MB")
	f.expectFailure(write, args{"path": "a", "content": ""}, "folder")
	f.expectFailure(write, args{"path": "../outside.txt", "content": ""}, "outside the workspace")
	f.expectContent(f.path("a/b/c.txt"), "新")
	f.expectText(files.List(), args{"path": "a/b"}, "a/b/c.txt (3 bytes)")
}

func TestEdit(t *testing.T) {
	const assumedGBK = " The file is not Unicode, and was assumed to be GB18030 (GBK)."
	for name, c := range map[string]struct{ before, from, to, after, notice, cause string }{
		"once":      {before: "a b c", from: "b", to: "", after: "a  c"},
		"CRLF":      {before: "a\r\nb\r\n", from: "a\nb", to: "a\nx\nb", after: "a\r\nx\r\nb\r\n"},
		"BOM":       {before: "\xEF\xBB\xBFa", from: "a", to: "b", after: "\xEF\xBB\xBFb"},
		"UTF-16":    {before: "\xFF\xFEa\x00b\x00", from: "a", to: "你", after: "\xFF\xFE\x60\x4Fb\x00"},
		"GBK":       {before: "\xC4\xE3a", from: "a", to: "好", after: "\xC4\xE3\xBA\xC3", notice: assumedGBK},
		"absent":    {before: "a", from: "b", cause: "not in it"},
		"ambiguous": {before: "a a", from: "a", cause: "occurs 2 times"},
		"empty":     {before: "a", cause: "old_text is empty"},
		"binary":    {before: "a\x00", from: "a", cause: "binary"},
		"damaged":   {before: "\xFF\xFEa\x00b", from: "a", cause: "damaged"},
		"too wide":  {before: "caf\xE9 a", from: " a", to: "好", cause: "cannot hold"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, map[string]string{"f": c.before})
			call := args{"path": "f", "old_text": c.from, "new_text": c.to}
			if c.cause != "" {
				f.expectFailure(files.Edit(), call, c.cause)
				c.after = c.before
			} else {
				f.expectText(files.Edit(), call, "Replaced 1 occurrence(s) in f."+c.notice)
			}
			f.expectContent(f.path("f"), c.after)
		})
	}
}

func TestEditAll(t *testing.T) {
	f := newFixture(t, map[string]string{"f": strings.Repeat("a", 4000)})
	f.expectFailure(files.Edit(), args{"path": "f", "old_text": "a", "new_text": strings.Repeat("b", 4000), "replace_all": true}, "10 MB")
	f.expectText(files.Edit(), args{"path": "f", "old_text": "aa", "new_text": "b", "replace_all": true}, "Replaced 2000 occurrence(s) in f.")
	f.expectContent(f.path("f"), strings.Repeat("b", 2000))
}

func TestConcurrentEditsAllCount(t *testing.T) {
	f := newFixture(t, map[string]string{"f": "01234567"})
	edit := files.Edit()
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() { f.run(edit, args{"path": "f", "old_text": fmt.Sprint(n), "new_text": "x"}) })
	}
	group.Wait()
	f.expectContent(f.path("f"), "xxxxxxxx")
}

func TestSend(t *testing.T) {
	f := newFixture(t, map[string]string{"out/report.pdf": "%PDF-", "empty": "", "huge": ""})
	if got := f.run(files.Send(), args{"path": f.path("out/report.pdf")}); got.Failed || !slices.Equal(got.Send, []string{"out/report.pdf"}) {
		t.Errorf("got %+v", got)
	}
	f.must(os.Truncate(f.path("huge"), 30<<20+1))
	for path, cause := range map[string]string{"huge": "30 MB", "empty": "it is empty", "out": "folder", f.outside: "outside the workspace"} {
		f.expectFailure(files.Send(), args{"path": path}, cause)
	}
}
