package office

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A slideReader renders the shapes of one slide, in the order in which they are stored.
type slideReader struct {
	archive *archive
	links   relationships
	title   string
	// onSheet means that the shapes are drawn on a sheet, whose cells already hold the values of its charts.
	onSheet bool
}

func readPresentation(a *archive, main string, out *output) error {
	links, err := a.relationshipsOf(main)
	if err != nil {
		return err
	}
	root, err := a.parse(main)
	if err != nil {
		return err
	}
	for i, slide := range root.at("sldIdLst").find("sldId") {
		blocks, err := readSlide(a, links[slide.link("id")].target, i+1)
		if err != nil {
			return err
		}
		if err := out.add(blocks...); err != nil {
			return err
		}
	}
	return nil
}

func readSlide(a *archive, name string, number int) ([]string, error) {
	root, err := a.parse(name)
	if err != nil {
		return nil, err
	}
	links, err := a.relationshipsOf(name)
	if err != nil {
		return nil, err
	}
	notes, err := a.parseOptional(links.first("notesSlide"))
	if err != nil {
		return nil, err
	}
	r := &slideReader{archive: a, links: links}
	body := r.shapes(root.at("cSld", "spTree"))
	title := fmt.Sprint("Slide ", number)
	if isFalse(root.attr("show")) {
		title += " (hidden)"
	}
	if r.title != "" {
		title += ": " + r.title
	}
	return slices.Concat([]string{heading(2, title)}, body, speakerNotes(notes)), nil
}

func speakerNotes(root *node) []string {
	for _, shape := range root.find("sp") {
		text := (&slideReader{}).text(shape.at("txBody"), false)
		if placeholderOf(shape).attr("type") == "body" && text != "" {
			return []string{"Speaker notes:\n" + text}
		}
	}
	return nil
}

// placeholderOf returns the element that ties a shape to a place in the slide's layout, or nil for a free shape.
func placeholderOf(shape *node) *node { return shape.at("nvSpPr", "nvPr", "ph") }

func (r *slideReader) shapes(group *node) (blocks []string) {
	for _, n := range group.elements() {
		switch n.name {
		case "sp":
			blocks = append(blocks, r.shape(n))
		case "pic":
			blocks = append(blocks, picture(n.at("nvPicPr", "cNvPr").attr("descr")))
		case "tbl":
			blocks = append(blocks, table(r.rows(n)))
		case "graphicData":
			graphic := r.archive.graphic(n, r.links)
			if r.onSheet && n.at("chart") != nil {
				graphic = graphic[:1] // its caption
			}
			blocks = append(blocks, graphic...)
			blocks = append(blocks, r.shapes(n)...)
		default:
			blocks = append(blocks, r.shapes(n)...)
		}
	}
	return blocks
}

func (r *slideReader) shape(n *node) string {
	placeholder := placeholderOf(n)
	body := n.at("txBody")
	switch placeholder.attr("type") {
	case "sldNum", "dt", "ftr", "hdr": // the same on every slide
		return ""
	case "title", "ctrTitle":
		if r.title == "" {
			r.title = r.text(body, false)
			return ""
		}
	case "", "body", "obj": // a layout gives its content placeholders bullets
		return r.text(body, placeholder != nil)
	}
	return r.text(body, false)
}

func (r *slideReader) rows(tbl *node) (rows [][]string) {
	for tr := range tbl.each("tr") {
		var row []string
		for tc := range tr.each("tc") {
			text := r.text(tc.at("txBody"), false)
			if isTrue(tc.attr("vMerge")) {
				text = cmp.Or(text, continuedCell(rows, len(row)))
			}
			row = append(row, text)
		}
		rows = append(rows, row)
	}
	return rows
}

// text renders a shape's paragraphs. Those that set no bullet of their own have one if bulleted is set.
func (r *slideReader) text(body *node, bulleted bool) string {
	var lines []string
	var counts [maxLevels]int
	for p := range body.each("p") {
		text := r.runs(p)
		if !hasText(text) {
			continue
		}
		properties := p.at("pPr")
		level := min(max(properties.number("lvl", 0), 0), maxLevels-1)
		clear(counts[level+1:])
		if numbered := properties.at("buAutoNum"); numbered != nil {
			label := autoNumber(numbered.number("startAt", 1)+counts[level], numbered.attr("type"))
			lines = append(lines, listItem(level, label, text))
			counts[level]++
			continue
		}
		counts[level] = 0
		if properties.at("buChar") != nil || (bulleted && properties.at("buNone") == nil) {
			lines = append(lines, listItem(level, bullet, text))
		} else {
			lines = append(lines, paragraph(text))
		}
	}
	return strings.Join(lines, "\n")
}

func (r *slideReader) runs(p *node) string {
	return joinRuns(p.elements(), r.run, func(run *node) bool {
		strike := run.at("rPr").attr("strike")
		return strike == "sngStrike" || strike == "dblStrike"
	})
}

func (r *slideReader) run(n *node) string {
	if n.name == "br" {
		return "\n"
	}
	return hyperlink(n.textOf("t"), r.links.webLink(n.at("rPr", "hlinkClick").link("id")))
}

// autoNumberFormats maps the start of a slide's numbering scheme, such as alphaLcParenR, to Word's number format.
var autoNumberFormats = map[string]string{
	"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman",
	"circleNum": "decimalEnclosedCircle", "ea1": "chineseCounting",
}

func autoNumber(n int, scheme string) string {
	format := "decimal"
	for prefix, name := range autoNumberFormats {
		if strings.HasPrefix(scheme, prefix) {
			format = name
		}
	}
	number := formatNumber(n, format)
	switch {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + number + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return number + ")"
	case strings.HasSuffix(scheme, "Plain"):
		return number
	}
	return number + "."
}
