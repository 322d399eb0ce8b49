package readers

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/responses"

	"gatewayd/internal/documents"
)

const (
	maxPages = 10_000
	// A page with a picture and fewer bytes of text than this is a scan with a page number or a scanner's stamp.
	maxScanText = 40
)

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
		text, isScan, err := p.pageText(number)
		if err != nil {
			return nil, err
		}
		if number > maxPages || out.Len()+len(text) > documents.MaxText {
			fmt.Fprintf(&out, "[Pages %d to %d are left out: only %d pages or %d MB of text are read.]\n",
				number, p.pages, maxPages, documents.MaxText>>20)
			break
		}
		out.WriteString(documents.PageMark(number))
		if isScan {
			document.Scans = append(document.Scans, number)
			out.WriteString("[This page is a scan or a picture, and has no text to read.]\n")
		}
		document.HasText = document.HasText || (text != "" && !isScan)
		out.WriteString(markUp(text, outline[number]) + "\n")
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

// pageText returns a page's text, with what people have typed into its form fields and notes.
func (p pdf) pageText(number int) (text string, isScan bool, err error) {
	page := p.page(number)
	if _, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page}); err != nil {
		return "[This page is damaged.]", false, nil
	}
	found, err := p.engine.GetPageText(&requests.GetPageText{Page: page})
	if err != nil {
		return "", false, err
	}
	text = clean(found.Text)
	isScan = len(text) < maxScanText && p.showsPicture(page, text == "")
	return strings.TrimSpace(text + "\n" + p.annotations(page)), isScan, nil
}

// showsPicture reports whether a page has a picture. With orDrawing, anything that is drawn counts, such as text in outlines.
func (p pdf) showsPicture(page requests.Page, orDrawing bool) bool {
	objects, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil {
		return false
	}
	for i := range objects.Count {
		object, err := p.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			continue
		}
		kind, err := p.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err == nil && (kind.Type == enums.FPDF_PAGEOBJ_IMAGE || (orDrawing && kind.Type != enums.FPDF_PAGEOBJ_TEXT)) {
			return true
		}
	}
	return false
}

// annotations returns a line for each filled form field and each note of a page. Those that cannot be read are left out.
func (p pdf) annotations(page requests.Page) string {
	count, err := p.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return ""
	}
	var lines []string
	for i := range count.Count {
		opened, err := p.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			continue
		}
		value := func(key string) string {
			found, err := p.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: opened.Annotation, Key: key})
			if err != nil {
				return ""
			}
			return strings.Join(strings.Fields(clean(found.Value)), " ")
		}
		switch subtype := value("Subtype"); {
		case subtype == "Widget" && value("V") != "" && value("V") != "Off":
			lines = append(lines, fmt.Sprintf("[Field %s: %s]", value("T"), value("V")))
		case subtype != "Link" && subtype != "Popup" && value("Contents") != "":
			lines = append(lines, fmt.Sprintf("[Note: %s]", value("Contents")))
		}
		_, _ = p.engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation}) // it only frees memory
	}
	return strings.Join(lines, "\n")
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
