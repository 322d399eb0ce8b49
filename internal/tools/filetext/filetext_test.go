package filetext

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/documents"
	"gatewayd/internal/workspace"
)

const name = "attachments/0123456789ab/contract.pdf"

// A countingReader stands in for the PDF engine, which takes seconds to compile. The scenarios use the real one.
type countingReader struct {
	document       documents.Document
	renderErr      error
	reads, renders int
}

func (r *countingReader) Read(context.Context, *os.File) (documents.Document, error) {
	r.reads++
	return r.document, nil
}

func (r *countingReader) RenderPage(_ context.Context, _ *os.File, page int) ([]byte, error) {
	r.renders++
	return fmt.Append(nil, "picture ", page), r.renderErr
}

type fixture struct {
	*testing.T
	dir    workspace.Dir
	reader *countingReader
}

// newFixture saves a PDF whose pages each have the given text.
func newFixture(t *testing.T, pages int, text string, scans ...int) fixture {
	dir, err := workspace.Open(t.TempDir())
	f := fixture{t, dir, &countingReader{document: documents.Document{Pages: pages, Scans: scans}}}
	f.must(err)
	t.Cleanup(func() { dir.Close() })
	f.must(dir.Replace(name, []byte("%PDF-1")))
	for page := 1; page <= pages; page++ {
		f.reader.document.Markdown += documents.PageMark(page) + text
	}
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) window(r Range) Window {
	f.Helper()
	text, err := Open(f.Context(), f.dir, name, Options{Documents: f.reader})
	f.must(err)
	defer text.Close()
	window, err := text.Window(f.Context(), r)
	f.must(err)
	return window
}

func TestDocumentIsDecodedOnceForAllItsWindows(t *testing.T) {
	f := newFixture(t, 100, strings.Repeat("The supplier delivers within thirty days.\n", 50))
	var whole string
	for window := (Window{More: true}); window.More; {
		window = f.window(Range{Offset: window.Last + 1})
		whole += window.Text
	}
	if whole != f.reader.document.Markdown || f.reader.reads != 1 {
		t.Errorf("read %d of %d bytes, and decoded %d times", len(whole), len(f.reader.document.Markdown), f.reader.reads)
	}

	f.must(f.dir.Replace(name, []byte("%PDF-changed")))
	f.reader.document.Markdown = "new"
	if got := f.window(Range{}).Text; got != "new" {
		t.Errorf("a changed document reads %.40q", got)
	}
	if saved, _ := fs.Glob(f.dir.FS(), ".extracted/*/*"); len(saved) != 1 {
		t.Errorf("the saved texts are %q", saved)
	}
}

func TestWindowStartsAtAPage(t *testing.T) {
	window := newFixture(t, 9, "text\n").window(Range{Page: 4, Lines: 3})
	want := "[Page 4]\ntext\n[Page 5]\n\n[Lines 7 to 9, as far as page 5 of 9. There is more: continue with offset 10.]"
	if got := window.Text + window.Notices("continue"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestEveryScanIsShownOnce(t *testing.T) {
	f := newFixture(t, 7, "text\n", 1, 2, 3, 5, 6, 7)
	first := f.window(Range{})
	second := f.window(Range{Offset: first.Last + 1})
	f.window(Range{})
	var shown string
	for _, image := range append(first.Images, second.Images...) {
		content, err := f.dir.ReadFile(image.Path)
		f.must(err)
		shown += strings.TrimPrefix(string(content), "picture ")
	}
	if shown != "123567" || len(first.Images) != MaxScans || second.More || f.reader.renders != 6 {
		t.Errorf("showed the pages %s, %d of them at first, in %d renderings", shown, len(first.Images), f.reader.renders)
	}
}

func TestScanThatCannotBeRenderedSaysWhy(t *testing.T) {
	f := newFixture(t, 1, "", 1)
	f.reader.renderErr = documents.ErrTooCostly
	if window := f.window(Range{}); len(window.Images) > 0 || !strings.Contains(window.Text, documents.ErrTooCostly.Error()) {
		t.Errorf("got %+v", window)
	}
}

func TestDecodedTextGoesWithItsDocument(t *testing.T) {
	for how, remove := range map[string]func(f fixture) (int, error){
		"erased": func(f fixture) (int, error) { return workspace.RemoveFiles(f.dir.Name(), []string{name}) },
		"expired": func(f fixture) (int, error) {
			old := time.Now().Add(-48 * time.Hour)
			f.must(f.dir.Chtimes(name, old, old))
			f.must(f.dir.Chtimes("attachments/0123456789ab", old, old))
			return workspace.Expire(f.dir.Name(), time.Now().Add(-time.Hour))
		},
	} {
		f := newFixture(t, 1, "secret\n", 1)
		image := f.window(Range{}).Images[0].Path
		_, err := remove(f)
		f.must(err)
		left, _ := fs.Glob(f.dir.FS(), ".extracted/*")
		if _, err := f.dir.Stat(image); !errors.Is(err, fs.ErrNotExist) || len(left) > 0 {
			t.Errorf("the document was %s, and left %q", how, left)
		}
	}
}

func TestAnyPageCanBeShownAsAnImage(t *testing.T) {
	window := newFixture(t, 5, "Debit Credit\n").window(Range{Page: 3, AsImage: true})
	if len(window.Images) != 1 {
		t.Fatalf("got %+v", window)
	}
	want := "[Page 3]\n[This page comes as the image " + window.Images[0].Path + "]\nDebit Credit\n"
	if window.Text != want || !window.More {
		t.Errorf("got %+v", window)
	}
}
