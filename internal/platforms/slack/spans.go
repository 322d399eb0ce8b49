package slack

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"
	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"

	"gatewayd/internal/markdown"
)

// maxColumn is the widest that a table's cells are padded to.
const maxColumn = 40

type (
	span  = slackapi.RichTextSectionElement
	style = slackapi.RichTextSectionTextStyle
)

func literal(text string) span { return slackapi.NewRichTextSectionTextElement(text, nil) }

// run is a stretch of text in one style. It has a target if it is a link.
type run struct {
	text, target string
	style        style
}

// runWriter converts inline Markdown to a flat list of runs.
type runWriter struct {
	source []byte
	runs   []run
}

func spansOf(parent ast.Node, source []byte, base style) (spans []span) {
	w := runWriter{source: source}
	w.children(parent, base)
	for _, r := range w.runs {
		var s *style
		if r.style != (style{}) {
			s = &r.style
		}
		if r.target != "" {
			spans = append(spans, slackapi.NewRichTextSectionLinkElement(r.target, r.text, s))
		} else {
			spans = append(spans, slackapi.NewRichTextSectionTextElement(r.text, s))
		}
	}
	return spans
}

// inlineText returns inline Markdown as plain text, with each link's target after its label.
func inlineText(parent ast.Node, source []byte) string {
	w := runWriter{source: source}
	w.children(parent, style{})
	var out strings.Builder
	for _, r := range w.runs {
		out.WriteString(withTarget(r.text, r.target))
	}
	return out.String()
}

func withTarget(label, target string) string {
	if target == "" || strings.HasSuffix(target, label) {
		return cmp.Or(target, label)
	}
	return label + " (" + target + ")"
}

func (w *runWriter) write(text string, s style) {
	if last := len(w.runs) - 1; last >= 0 && w.runs[last].target == "" && w.runs[last].style == s {
		w.runs[last].text += text
	} else if text != "" {
		w.runs = append(w.runs, run{text: text, style: s})
	}
}

func (w *runWriter) children(parent ast.Node, s style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		w.inline(node, s)
	}
}

func (w *runWriter) inline(node ast.Node, s style) {
	switch node := node.(type) {
	case *ast.Text:
		if node.IsRaw() {
			w.write(string(node.Value(w.source)), s)
		} else {
			w.write(markdown.Unescape(node.Value(w.source)), s)
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			w.write("\n", s)
		}
	case *ast.RawHTML:
		w.write(string(node.Segments.Value(w.source)), s)
	case *east.TaskCheckBox:
		w.write(map[bool]string{false: "☐ ", true: "☑ "}[node.IsChecked], s)
	case *ast.AutoLink:
		if label := string(node.Label(w.source)); node.AutoLinkType == ast.AutoLinkURL && linkable(string(node.URL(w.source))) {
			w.link(label, string(node.URL(w.source)), s)
		} else {
			w.write(label, s)
		}
		return
	case *ast.Link:
		w.link(inlineText(node, w.source), markdown.Unescape(node.Destination), s)
		return
	case *ast.Image:
		w.link(inlineText(node, w.source), markdown.Unescape(node.Destination), s)
		return
	case *ast.CodeSpan:
		s.Code = true
	case *ast.Emphasis:
		s.Italic = s.Italic || node.Level == 1
		s.Bold = s.Bold || node.Level == 2
	case *east.Strikethrough:
		s.Strike = true
	}
	w.children(node, s)
}

func (w *runWriter) link(label, target string, s style) {
	if linkable(target) {
		w.runs = append(w.runs, run{text: cmp.Or(label, target), target: target, style: s})
	} else {
		w.write(withTarget(label, target), s)
	}
}

// linkable reports whether target is a web address that stays intact when Slack writes it between < and >.
func linkable(target string) bool {
	if len(target) > maxURL || strings.ContainsAny(target, "<>| ") {
		return false
	}
	u, err := url.Parse(target)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != ""
}

// tableText lays a table out in columns, for a font of fixed width.
func tableText(table *east.Table, source []byte) string {
	var rows [][]string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, inlineText(cell, source))
		}
		if excess := markdown.ExcessCells(row, source); excess != "" {
			cells = append(cells, excess)
		}
		rows = append(rows, cells)
	}
	lines := markdown.Grid(rows, maxColumn)
	return strings.Join(slices.Insert(lines, 1, strings.Repeat("-", markdown.Width(lines[0]))), "\n")
}
