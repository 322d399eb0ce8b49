package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// PlainText renders source for a platform that shows no Markdown. Code keeps its
// indentation, lists and quotes their markers, tables their cells and links their
// targets; HTML stays as it was written. Entities are resolved, so the result can
// hold a tag that the source had escaped.
func PlainText(source string) string {
	r := plainRenderer{source: []byte(source), targets: linkTargets{}, used: map[string]bool{}}
	html := parser.WithBlockParsers(util.Prioritized(parser.NewHTMLBlockParser(), 900))
	document := newParser(html, inlineGrammar(parser.NewLinkParser())).Parse(text.NewReader(r.source))
	walk(document, r.noteReference)
	return r.children(document, "\n\n")
}

// PlainTextOrSource is like [PlainText], but returns source itself if it holds nothing but markup.
// Platforms refuse a blank message.
func PlainTextOrSource(source string) string {
	plain := PlainText(source)
	if isBlank(plain) {
		return source
	}
	return plain
}

type plainRenderer struct {
	source  []byte
	targets linkTargets
	used    map[string]bool // the labels of definitions that some link refers to
}

func (r plainRenderer) noteReference(node ast.Node) {
	var reference *ast.ReferenceLink
	switch node := node.(type) {
	case *ast.Link:
		reference = node.Reference
	case *ast.Image:
		reference = node.Reference
	}
	if reference != nil {
		r.used[util.ToLinkReference(reference.Value)] = true
	}
}

func (r plainRenderer) children(parent ast.Node, separator string) string {
	var blocks []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if block := r.block(node, separator); block != "" {
			blocks = append(blocks, block)
		}
	}
	return strings.Join(blocks, separator)
}

func (r plainRenderer) block(node ast.Node, separator string) string {
	switch node := node.(type) {
	case *ast.List:
		if node.IsTight {
			return r.children(node, "\n")
		}
		return r.children(node, "\n\n")
	case *ast.ListItem:
		marker := itemMarker(node)
		return prefixLines(r.children(node, separator), marker, strings.Repeat(" ", len(marker)))
	case *ast.Blockquote:
		return prefixLines(r.children(node, "\n\n"), quoteMarker, quoteMarker)
	case *ast.ThematicBreak:
		return "---"
	case *ast.CodeBlock:
		return r.verbatim(node)
	case *ast.FencedCodeBlock:
		if node.Info != nil && (node.Lines().Len() == 0 || len(node.Language(r.source)) < node.Info.Segment.Len()) {
			// The info string is kept if it holds more than a language, such as a file name or the start of the code.
			return strings.TrimSuffix(string(node.Info.Value(r.source))+"\n"+r.verbatim(node), "\n")
		}
		return r.verbatim(node)
	case *ast.HTMLBlock:
		if node.HasClosure() {
			node.Lines().Append(node.ClosureLine)
		}
		return r.verbatim(node)
	case *ast.LinkReferenceDefinition:
		if label := util.ToLinkReference(node.Label); r.used[label] {
			delete(r.used, label) // links show only the first definition of a label
			return ""
		}
		return r.verbatim(node)
	case *east.Table:
		return r.children(node, "\n")
	case *east.TableHeader, *east.TableRow:
		return r.row(node)
	default:
		return r.inlines(node)
	}
}

func (r plainRenderer) verbatim(node ast.Node) string {
	return strings.Join(linesOf(node, r.source), "\n")
}

// row renders a table row, including the cells beyond the header's count.
func (r plainRenderer) row(row ast.Node) string {
	var cells []string
	for cell := row.FirstChild(); cell != nil && cell.Lines().Len() > 0; cell = cell.NextSibling() {
		cells = append(cells, strings.ReplaceAll(r.inlines(cell), `\|`, "|"))
	}
	if excess := ExcessCells(row, r.source); excess != "" {
		cells = append(cells, excess)
	}
	return strings.Join(cells, " | ")
}

func (r plainRenderer) inlines(parent ast.Node) string {
	var out strings.Builder
	r.writeInlines(&out, parent)
	return out.String()
}

func (r plainRenderer) writeInlines(out *strings.Builder, parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		start := out.Len()
		r.writeInlines(out, node)
		label := out.String()[start:]
		switch node := node.(type) {
		case *ast.Text:
			if node.IsRaw() {
				out.Write(node.Value(r.source))
			} else {
				out.WriteString(Unescape(node.Value(r.source)))
			}
			if node.SoftLineBreak() || node.HardLineBreak() {
				out.WriteByte('\n')
			}
		case *ast.RawHTML:
			out.Write(node.Segments.Value(r.source))
		case *ast.AutoLink:
			out.Write(node.Label(r.source))
		case *ast.Link:
			out.WriteString(targetSuffix(label, r.targets.describe(label, node.Destination, node.Title)))
		case *ast.Image:
			out.WriteString(targetSuffix(label, r.targets.describe(label, node.Destination, node.Title)))
		}
	}
}

// prefixLines puts first before the first line of text, and rest before each other line.
func prefixLines(text, first, rest string) string {
	lines := strings.Split(text, "\n")
	prefix := first
	for i, line := range lines {
		if line == "" {
			prefix = strings.TrimRight(prefix, " ")
		}
		lines[i] = prefix + line
		prefix = rest
	}
	return strings.Join(lines, "\n")
}
