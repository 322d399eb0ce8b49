package filetext

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// The most that one window holds, unless a [Range] says otherwise.
const (
	defaultLines = 2000
	// MaxBytes leaves room for notices within [tools.MaxOutput].
	MaxBytes = tools.MaxOutput - 2<<10
	// MaxScans bounds the pages that are shown as pictures, each of which takes about a second and 1,500 tokens.
	MaxScans = 4
)

// Range chooses a window. The zero value chooses the first one, at full size.
type Range struct {
	// Offset is the first line, and Page the first page of a PDF. Both count from 1, and the later one holds.
	Offset, Page int
	// Lines and Bytes bound the window. It has at least one line.
	Lines, Bytes int
	// AsImage makes the window the one page of a PDF that Page names, and adds its picture even if it is no scan.
	AsImage bool
}

// Window is as much of a text as a model is given at once.
type Window struct {
	Text string
	// Images show the scanned pages in Text.
	Images []transcript.Image
	// First and Last number the window's lines. If it has none, Last is the file's last line, and is below First.
	First, Last int
	// More means that lines follow.
	More bool

	lastPage, pages int
	assumed         string
	damaged         bool
}

// Window reads the lines that r chooses, and renders the scanned pages among them.
func (t *Text) Window(ctx context.Context, r Range) (Window, error) {
	w := Window{First: max(r.Offset, 1), assumed: t.Assumed}
	var scans []int
	if t.document != nil {
		w.pages = t.document.Pages
		scans = t.document.Scans
	}
	if err := checkPage(r.Page, w.pages); err != nil {
		return Window{}, err
	}
	lastPage := w.pages
	if r.AsImage && w.pages > 0 {
		lastPage = max(r.Page, 1)
		scans = []int{lastPage}
		w.First = 1
	}
	var text strings.Builder
	scansShown := 0
	for line, err := range t.Lines(ctx) {
		if err != nil {
			return Window{}, err
		}
		if line.Page < r.Page && w.pages > 0 {
			w.First = max(w.First, line.Number+1)
		}
		if line.Number < w.First {
			w.Last = line.Number
			continue
		}
		startsScan := line.StartsPage && slices.Contains(scans, line.Page)
		full := line.Number-w.First == cmp.Or(r.Lines, defaultLines) || text.Len()+len(line.Text) > cmp.Or(r.Bytes, MaxBytes)
		if text.Len() > 0 && (full || line.Page > lastPage || (startsScan && scansShown == MaxScans)) {
			w.More = true
			break
		}
		text.WriteString(line.Text)
		w.Last = line.Number
		w.lastPage = line.Page
		w.damaged = w.damaged || line.Damaged
		if startsScan {
			scansShown++
			text.WriteString(w.addScan(ctx, t.document, line.Page))
		}
	}
	w.Text = text.String()
	return w, context.Cause(ctx)
}

// checkPage allows page 1 of any file, since models fill in optional arguments.
func checkPage(page, pages int) error {
	switch {
	case page <= max(pages, 1):
		return nil
	case pages == 0:
		return errors.New("only a PDF has pages; use offset")
	}
	return fmt.Errorf("it has only pages 1 to %d", pages)
}

// addScan adds a page's picture to the window, and returns a line that names it or says why there is none.
func (w *Window) addScan(ctx context.Context, d *document, page int) string {
	name, err := d.picture(ctx, page)
	if err != nil {
		return fmt.Sprintf("[This page cannot be shown as an image: %.200v.]\n", err)
	}
	w.Images = append(w.Images, transcript.Image{Path: name})
	return fmt.Sprintf("[This page comes as the image %s]\n", name)
}

// Notices returns what a model must know beside the text, with a line break before each notice.
// The words of action lead up to the next offset, as "continue" does.
func (w Window) Notices(action string) string {
	var notices string
	if w.assumed != "" {
		notices += fmt.Sprintf("\n[This text is not Unicode, and was assumed to be %s. If it is garbled, "+
			"call read_file with another encoding, such as big5, shift_jis, euc-kr or windows-1251.]", w.assumed)
	}
	if w.damaged {
		notices += "\n[Bytes that are not UTF-8 are shown as \"?\". If there are many, call read_file with an encoding, such as gb18030.]"
	}
	if !w.More {
		return notices
	}
	position := fmt.Sprintf("Lines %d to %d", w.First, w.Last)
	if w.pages > 0 {
		position += fmt.Sprintf(", as far as page %d of %d", w.lastPage, w.pages)
	}
	return notices + fmt.Sprintf("\n[%s. There is more: %s with offset %d.]", position, action, w.Last+1)
}
