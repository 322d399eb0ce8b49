package files_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/documents"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/files"
)

func newTreeFixture(t *testing.T) fixture {
	return newFixture(t, map[string]string{
		"a.txt": "one\r\nTwo\r\n", "sub/b.csv": "two\n\xC4\xE3\xBA\xC3", "sub/c.bin": "two\x00", ".git/d": "two",
	})
}

func TestList(t *testing.T) {
	f := newTreeFixture(t)
	list := files.List()
	f.expectText(list, args{}, ".git/\na.txt (10 bytes)\nsub/")
	f.expectText(list, args{"recursive": true}, ".git/\na.txt (10 bytes)\nsub/\nsub/b.csv (8 bytes)\nsub/c.bin (4 bytes)")
	f.expectText(list, args{"recursive": true, "glob": "**/*.csv"}, "sub/b.csv (8 bytes)")
	f.expectText(list, args{"path": ".git"}, ".git/d (3 bytes)")
	f.expectFailure(list, args{"glob": "sub/*"}, "folders belong in path")
	f.expectFailure(list, args{"path": "a.txt"}, "not a folder")
	f.expectFailure(list, args{"path": ".."}, "outside the workspace")
	newFixture(t, nil).expectText(list, args{}, "[No files.]")
}

func TestSearch(t *testing.T) {
	f := newTreeFixture(t)
	search := files.Search()
	const assumed = "\n[sub/b.csv is not Unicode, and was assumed to be GB18030 (GBK).]"
	f.expectText(search, args{"pattern": "^two$", "ignore_case": true},
		"a.txt:2:Two\nsub/b.csv:1:two\n[Skipped 1 that are binary, too large or unreadable.]"+assumed)
	f.expectText(search, args{"pattern": "你好", "glob": "*.csv"}, "sub/b.csv:2:你好"+assumed)
	f.expectText(search, args{"pattern": "two", "path": "a.txt"}, "[No matches.]")
	f.expectFailure(search, args{"pattern": "two", "path": "sub/c.bin"}, "binary")
	f.expectFailure(search, args{"pattern": "("}, "missing closing )")
	f.expectFailure(search, args{"pattern": "a", "path": "nowhere"}, "no such file")
}

func TestSearchShowsTheMatchInAHugeLine(t *testing.T) {
	f := newFixture(t, map[string]string{"f": strings.Repeat("长", 7000) + "needle" + strings.Repeat("长", 7000)})
	got := f.run(files.Search(), args{"pattern": "needle"}).Text
	if !strings.HasPrefix(got, "f:2:…长") || !strings.Contains(got, "needle") || len(got) > 500 {
		t.Errorf("got %q", got)
	}
	if page := f.run(files.Read(), args{"path": "f", "offset": 2, "limit": 1}).Text; !strings.Contains(page, "needle") {
		t.Error("read_file counts lines differently")
	}
}

// A slowReader takes longer for one document than a search has for all.
type slowReader struct{ tools.DocumentReader }

func (slowReader) Read(ctx context.Context, _ *os.File) (documents.Document, error) {
	select {
	case <-time.After(90 * time.Second):
		return documents.Document{Markdown: "needle\n"}, nil
	case <-ctx.Done():
		return documents.Document{}, ctx.Err()
	}
}

func TestEachSearchGetsFurtherThroughSlowDocuments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, map[string]string{"a.pdf": "%PDF-", "b.pdf": "%PDF-", "c.txt": "needle"})
		f.documents = slowReader{}
		f.expectText(files.Search(), args{"pattern": "needle"},
			"a.pdf:1:needle\nc.txt:1:needle\n[1 document(s) were not searched, since time ran out. Repeat the search to go on with them.]")
		f.expectText(files.Search(), args{"pattern": "needle"}, "a.pdf:1:needle\nb.pdf:1:needle\nc.txt:1:needle")
	})
}

func TestLimitsAreStated(t *testing.T) {
	many := map[string]string{}
	for n := range 1001 {
		many[fmt.Sprint(n)] = "x"
	}
	f := newFixture(t, many)
	listed := f.run(files.List(), args{}).Text
	found := f.run(files.Search(), args{"pattern": "x"}).Text
	for want, got := range map[int]string{1000: listed, 200: found} {
		if lines := strings.Split(got, "\n"); len(lines) != want+1 || !strings.Contains(lines[want], "Stopped at the limit") {
			t.Errorf("got %d lines, want %d and a note", len(lines), want)
		}
	}
}
