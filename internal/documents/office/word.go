package office

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A wordReader renders the parts of a docx, with tracked changes accepted.
type wordReader struct {
	archive   *archive
	links     relationships // of the part that is being read
	styles    wordStyles
	numbering *numbering
	// anchored holds the text boxes and charts of the paragraph that is being read. They follow it.
	anchored []string
}

// noteKinds lists the parts that hold notes, with the element of one note and the start of its label.
var noteKinds = []struct{ part, element, prefix string }{
	{"footnotes", "footnote", ""},
	{"endnotes", "endnote", "end"},
	{"comments", "comment", "comment"},
}

func readWord(a *archive, main string, out *output) error {
	links, err := a.relationshipsOf(main)
	if err != nil {
		return err
	}
	styles, err := a.parseOptional(links.first("styles"))
	if err != nil {
		return err
	}
	lists, err := a.parseOptional(links.first("numbering"))
	if err != nil {
		return err
	}
	r := &wordReader{archive: a, links: links, styles: newWordStyles(styles), numbering: newNumbering(lists)}
	_, err = a.stream(main, "body", func(n *node) error { return out.add(r.block(n)...) })
	if err != nil {
		return err
	}
	if err := r.addNotes(links, out); err != nil {
		return err
	}
	return r.addHeadersAndFooters(links, out)
}

// openPart reads a part beside the main one, and makes its relationships the current ones.
func (r *wordReader) openPart(name string) (root *node, err error) {
	r.links, err = r.archive.relationshipsOf(name)
	if err != nil {
		return nil, err
	}
	return r.archive.parseOptional(name)
}

func (r *wordReader) addNotes(links relationships, out *output) error {
	for _, kind := range noteKinds {
		root, err := r.openPart(links.first(kind.part))
		if err != nil {
			return err
		}
		for note := range root.each(kind.element) {
			text := oneLine(strings.Join(r.blocks(note), " "))
			if author := note.attr("author"); author != "" && text != "" {
				text = oneLine(author) + ": " + text
			}
			if text == "" { // such as the line that separates notes from the page
				continue
			}
			if err := out.add(noteLabel(kind.prefix, note) + ": " + text); err != nil {
				return err
			}
		}
	}
	return nil
}

func noteLabel(prefix string, n *node) string {
	return fmt.Sprintf("[^%s%d]", prefix, n.number("id", 0))
}

// addHeadersAndFooters adds each different header and footer once, unless it is only a page number.
func (r *wordReader) addHeadersAndFooters(links relationships, out *output) error {
	seen := map[string]bool{}
	for _, kind := range []string{"header", "footer"} {
		for _, name := range links.all(kind) {
			root, err := r.openPart(name)
			if err != nil {
				return err
			}
			text := oneLine(strings.Join(r.blocks(root), " "))
			if seen[text] || strings.Trim(text, "0123456789-—–/ ") == "" {
				continue
			}
			seen[text] = true
			if err := out.add("[Page " + kind + ": " + text + "]"); err != nil {
				return err
			}
		}
	}
	return nil
}

// blocks renders the children of an element that holds paragraphs and tables.
func (r *wordReader) blocks(n *node) (blocks []string) {
	for _, child := range n.elements() {
		blocks = append(blocks, r.block(child)...)
	}
	return slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
}

func (r *wordReader) block(n *node) []string {
	switch n.name {
	case "p":
		return r.paragraph(n)
	case "tbl":
		return []string{table(r.rows(n))}
	case "del", "moveFrom":
		return nil
	case "altChunk":
		return []string{"[An embedded document is not shown. Saving the file again in Word merges it in.]"}
	}
	return r.blocks(n)
}

func (r *wordReader) paragraph(p *node) []string {
	outer := r.anchored
	r.anchored = nil
	text := r.inlines(p)
	anchored := r.anchored
	r.anchored = outer

	properties := p.at("pPr")
	if properties.at("rPr", "del") != nil && !hasText(text) { // a deleted paragraph takes no number
		return anchored
	}
	format := r.styles.formatOf(properties)
	label := r.numbering.nextLabel(format)
	switch {
	case !hasText(text):
		return anchored
	case format.headingLevel > 0 && label != bullet:
		text = heading(format.headingLevel, label+" "+text)
	case label != "":
		text = listItem(format.listLevel, label, text)
	default:
		text = paragraph(text)
	}
	return append([]string{text}, anchored...)
}

// rows returns a table's cells. A cell that spans columns is followed by empty ones.
func (r *wordReader) rows(tbl *node) (rows [][]string) {
	for _, tr := range tbl.find("tr") {
		if tr.at("trPr", "del") != nil {
			continue
		}
		row := make([]string, clampColumns(tr.at("trPr", "gridBefore").number("val", 0)))
		for _, tc := range tr.find("tc") {
			text := r.cellText(tc)
			if merge := tc.at("tcPr", "vMerge"); merge != nil && merge.attr("val") != "restart" {
				text = cmp.Or(text, continuedCell(rows, len(row)))
			}
			row = append(row, text)
			row = append(row, make([]string, clampColumns(tc.at("tcPr", "gridSpan").number("val", 1)-1))...)
		}
		rows = append(rows, row)
	}
	return rows
}

func clampColumns(n int) int { return min(max(n, 0), maxColumns) }

// cellText gives a table within a cell a line for each row, since Markdown cannot nest tables.
func (r *wordReader) cellText(tc *node) string {
	var lines []string
	for _, child := range tc.elements() {
		if child.name != "tbl" {
			lines = append(lines, r.block(child)...)
			continue
		}
		for _, row := range r.rows(child) {
			lines = append(lines, strings.Join(slices.DeleteFunc(row, func(cell string) bool { return !hasText(cell) }), "; "))
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimSpace(strings.TrimLeft(line, "#")) // a heading means nothing inside a cell
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// inlines renders the children of an element within a paragraph.
func (r *wordReader) inlines(n *node) string {
	return joinRuns(n.elements(), r.inline, func(run *node) bool {
		return run.name == "r" && (run.at("rPr", "strike").isOn() || run.at("rPr", "dstrike").isOn())
	})
}

func (r *wordReader) inline(n *node) string {
	switch n.name {
	case "t":
		return n.text
	case "r":
		return r.run(n)
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "sym":
		return symbol(n)
	case "checkBox":
		return checkBox(cmp.Or(n.at("checked"), n.at("default")).isOn())
	case "hyperlink":
		return hyperlink(r.inlines(n), r.links.webLink(n.link("id")))
	case "footnoteReference":
		return noteLabel("", n)
	case "endnoteReference":
		return noteLabel("end", n)
	case "commentReference":
		return noteLabel("comment", n)
	case "drawing", "pict", "object":
		return r.drawing(n)
	case "oMath":
		return formula(n)
	case "pPr", "rPr", "sdtPr", "del", "moveFrom", "rt": // properties, removed text, and a reading aid above characters
		return ""
	}
	return r.inlines(n)
}

func (r *wordReader) run(n *node) string {
	if n.at("rPr", "vanish").isOn() {
		return ""
	}
	text := r.inlines(n)
	_, notNumber := strconv.Atoi(strings.TrimSpace(text))
	if n.at("rPr", "vertAlign").attr("val") == "superscript" && notNumber == nil { // or 10² would read as 102
		return "^" + text
	}
	return text
}

// drawing returns what stands for a drawing in its line, and anchors the text that it holds.
func (r *wordReader) drawing(n *node) string {
	var blocks []string
	for _, box := range n.find("txbxContent") {
		blocks = append(blocks, r.blocks(box)...)
	}
	for _, data := range n.find("graphicData") {
		blocks = append(blocks, r.archive.graphic(data, r.links)...)
	}
	r.anchored = append(r.anchored, blocks...)
	if len(blocks) > 0 || len(n.find("blip"))+len(n.find("imagedata")) == 0 {
		return ""
	}
	return picture(cmp.Or(n.at("inline", "docPr").attr("descr"), n.at("anchor", "docPr").attr("descr")))
}

func checkBox(checked bool) string {
	if checked {
		return "☑"
	}
	return "☐"
}

// symbolFonts has the ticks and boxes with which people fill in forms. A symbol font gives its own meaning to each code.
var symbolFonts = map[string]map[uint64]string{
	"Wingdings":   {0x6F: "☐", 0xA8: "☐", 0x78: "☒", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑"},
	"Wingdings 2": {0xA3: "☐", 0x4F: "✗", 0x50: "✓", 0x52: "☑", 0x53: "☒", 0x54: "☒"},
}

func symbol(n *node) string {
	code, _ := strconv.ParseUint(n.attr("char"), 16, 16) // a code that is no number stands for nothing
	return symbolFonts[n.attr("font")][code&0xFF]
}

// formula writes an equation on one line.
func formula(n *node) string {
	if n == nil {
		return ""
	}
	group := func(name string) string { return "(" + formula(n.at(name)) + ")" }
	switch n.name {
	case "t":
		return n.text
	case "f":
		return group("num") + "/" + group("den")
	case "rad":
		return formula(n.at("deg")) + "√" + group("e")
	case "del":
		return ""
	}
	var text strings.Builder
	for _, child := range n.elements() {
		text.WriteString(formula(child))
	}
	switch {
	case text.Len() == 0:
		return ""
	case n.name == "sup":
		return "^(" + text.String() + ")"
	case n.name == "sub":
		return "_(" + text.String() + ")"
	case n.name == "d":
		return "(" + text.String() + ")"
	case n.name == "nary":
		return cmp.Or(n.at("naryPr", "chr").attr("val"), "∫") + text.String()
	}
	return text.String()
}
