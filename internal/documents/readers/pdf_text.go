package readers

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"

	"gatewayd/internal/documents"
)

const maxPages = 10_000

// A bookmark is an entry of a PDF's outline.
type bookmark struct {
	level int
	title string
}

// text returns the outcome for a whole document. A line that matches a bookmark of its page becomes a heading.
func (p pdf) text() ([]byte, error) {
	outline := map[int][]bookmark{}
	if found, err := p.engine.GetBookmarks(&requests.GetBookmarks{Document: p.handle}); err == nil {
		addBookmarks(outline, found.Bookmarks, 1)
	}
	document := documents.Document{Pages: p.pages}
	var out bytes.Buffer
	for number := 1; number <= p.pages; number++ {
		page, err := p.readPage(number)
		if err != nil {
			return nil, err
		}
		if number > maxPages || out.Len()+len(page.text) > documents.MaxText {
			fmt.Fprintf(&out, "[Pages %d to %d are left out: only %d pages or %d MB of text are read.]\n",
				number, p.pages, maxPages, documents.MaxText>>20)
			break
		}
		out.WriteString(documents.PageMark(number))
		if page.isScan {
			document.Scans = append(document.Scans, number)
			out.WriteString("[This page is a scan or a picture, and what it shows cannot be read as text.]\n")
		}
		document.HasText = document.HasText || page.hasText()
		out.WriteString(markUp(page.text, outline[number]) + "\n")
	}
	return documents.Outcome{Document: document}.Encode(out.Bytes())
}

func addBookmarks(outline map[int][]bookmark, entries []responses.GetBookmarksBookmark, level int) {
	const maxHeadingLevel = 6
	for _, entry := range entries {
		target := entry.DestInfo
		if target == nil && entry.ActionInfo != nil {
			target = entry.ActionInfo.DestInfo
		}
		if target != nil {
			outline[target.PageIndex+1] = append(outline[target.PageIndex+1], bookmark{level, entry.Title})
		}
		addBookmarks(outline, entry.Children, min(level+1, maxHeadingLevel))
	}
}

// A pageContent is what is read of one page.
type pageContent struct {
	// text includes what people have typed into the page's form fields and notes.
	text   string
	isScan bool
}

// hasText is false for a scan whose only text is about as long as a page number.
func (c pageContent) hasText() bool {
	return c.text != "" && (!c.isScan || len(c.text) >= maxPageNumberText)
}

func (p pdf) readPage(number int) (pageContent, error) {
	page := p.page(number)
	if _, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page}); err != nil {
		return pageContent{text: "[This page is damaged.]"}, nil
	}
	found, err := p.engine.GetPageText(&requests.GetPageText{Page: page})
	if err != nil {
		return pageContent{}, err
	}
	text := clean(found.Text)
	return pageContent{text: strings.TrimSpace(text + "\n" + p.annotations(page)), isScan: p.isScan(page, text)}, nil
}

// clean drops control characters. Among them is U+0002, which pdfium puts in the place of a hyphen and its line break.
func clean(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r == '\uFFFE') {
			return -1
		}
		return r
	}, text))
}

// markUp makes headings of the lines that bookmarks name, and keeps other lines from passing for Markdown's or our own marks.
func markUp(text string, bookmarks []bookmark) string {
	levels := map[string]int{}
	for _, b := range bookmarks {
		levels[headingKey(b.title)] = b.level
	}
	delete(levels, "")
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(levels) > 0 && levels[headingKey(line)] > 0 {
			fmt.Fprintf(&out, "\n%s %s\n\n", strings.Repeat("#", levels[headingKey(line)]), line)
			delete(levels, headingKey(line))
			continue
		}
		if strings.IndexAny(line, "#|") == 0 || strings.HasPrefix(line, "```") || strings.HasPrefix(line, "[Page ") {
			out.WriteString(`\`)
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

// headingKey is a title without its spacing and its section number, which an outline often leaves out.
func headingKey(title string) string {
	return strings.ToLower(strings.TrimLeft(strings.Join(strings.Fields(title), ""), "0123456789."))
}
