package slack

import (
	"strings"

	slackapi "github.com/slack-go/slack"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"gatewayd/internal/markdown"
)

const (
	maxIndent = 8
	// maxCells limits the parser's work, because it pads every short row of a table to the widest.
	maxCells = 50_000
)

// richBlocks converts Markdown to Slack's rich text. Rich text keeps text and formatting apart,
// whereas Slack's markup has no way to escape its own marks.
func richBlocks(source string) []slackapi.Block {
	extensions := []goldmark.Extender{extension.Strikethrough, extension.Linkify, extension.TaskList}
	if cellsAtMost(source) <= maxCells {
		extensions = append(extensions, extension.Table)
	}
	w := richWriter{source: []byte(source)}
	const beforeTheStandardOnes = 499
	cjkMarks := goldmark.WithParserOptions(parser.WithInlineParsers(
		util.Prioritized(markdown.CJKFriendly(parser.NewEmphasisParser()), beforeTheStandardOnes),
		util.Prioritized(markdown.CJKFriendly(extension.NewStrikethroughParser()), beforeTheStandardOnes),
	))
	w.children(goldmark.New(cjkMarks, goldmark.WithExtensions(extensions...)).Parser().Parse(text.NewReader(w.source)), nesting{})
	switch {
	case len(w.elements) > 0:
		return []slackapi.Block{slackapi.NewRichTextBlock("", w.elements...)}
	case strings.TrimSpace(source) != "": // nothing but markup
		return []slackapi.Block{literalBlock("", source)}
	}
	return nil
}

func cellsAtMost(source string) int {
	var rows, columns int
	for line := range strings.Lines(source) {
		rows++
		columns = max(columns, strings.Count(line, "|")+1)
	}
	return rows * columns
}

func literalBlock(id, text string) slackapi.Block {
	return slackapi.NewRichTextBlock(id, slackapi.NewRichTextSection(literal(text)))
}

// richWriter converts a document to a flat list of elements, because rich text does not nest.
type richWriter struct {
	source   []byte
	elements []slackapi.RichTextElement
}

// nesting describes the lists and quotes around a block.
type nesting struct {
	lists  int
	border int // 1 within a quotation
}

func (w *richWriter) children(parent ast.Node, in nesting) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		w.block(node, in)
	}
}

func (w *richWriter) block(node ast.Node, in nesting) {
	switch node := node.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		w.paragraph(spansOf(node, w.source, style{}), in)
	case *ast.Heading:
		w.paragraph(spansOf(node, w.source, style{Bold: true}), in)
	case *ast.ThematicBreak:
		w.paragraph([]span{literal("———")}, in)
	case *ast.Blockquote:
		in.border = 1
		w.children(node, in)
	case *ast.List:
		w.list(node, in)
	case *ast.HTMLBlock:
		if node.HasClosure() {
			node.Lines().Append(node.ClosureLine)
		}
		if html := w.lines(node); html != "" {
			w.paragraph([]span{literal(html)}, in)
		}
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		w.preformatted(w.lines(node), in)
	case *east.Table:
		w.preformatted(tableText(node, w.source), in)
	}
}

func (w *richWriter) lines(node ast.Node) string {
	return strings.TrimRight(string(node.Lines().Value(w.source)), "\n")
}

// paragraph adds a paragraph. It extends the previous element with a blank line if it can,
// because Slack leaves no gap between elements.
func (w *richWriter) paragraph(spans []span, in nesting) {
	if len(spans) == 0 {
		return
	}
	var last slackapi.RichTextElement
	if n := len(w.elements); n > 0 {
		last = w.elements[n-1]
	}
	section, afterSection := last.(*slackapi.RichTextSection)
	quote, afterQuote := last.(*slackapi.RichTextQuote)
	switch quoted := in.border > 0; {
	case quoted && afterQuote:
		quote.Elements = joinParagraphs(quote.Elements, spans)
	case quoted:
		w.elements = append(w.elements, &slackapi.RichTextQuote{Type: slackapi.RTEQuote, Elements: spans})
	case afterSection:
		section.Elements = joinParagraphs(section.Elements, spans)
	default:
		w.elements = append(w.elements, slackapi.NewRichTextSection(spans...))
	}
}

func joinParagraphs(first, second []span) []span {
	return append(append(first, literal("\n\n")), second...)
}

func (w *richWriter) preformatted(text string, in nesting) {
	if text == "" {
		return
	}
	w.elements = append(w.elements, &slackapi.RichTextPreformatted{
		Type:     slackapi.RTEPreformatted,
		Elements: []span{literal(text)},
		Border:   in.border,
	})
}

// list adds a list. A Slack list item holds one paragraph, so an item's further blocks
// interrupt the list, which then resumes at the next number.
func (w *richWriter) list(list *ast.List, in nesting) {
	var open *slackapi.RichTextList
	number := max(list.Start, 1)
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if open == nil || w.elements[len(w.elements)-1] != slackapi.RichTextElement(open) {
			open = slackapi.NewRichTextList(slackapi.RTEListBullet, min(in.lists, maxIndent))
			open.Border = in.border
			if list.IsOrdered() {
				open.Style = slackapi.RTEListOrdered
				open.Offset = number - 1
			}
			w.elements = append(w.elements, open)
		}
		var spans []span
		rest := item.FirstChild()
		if rest != nil && (rest.Kind() == ast.KindParagraph || rest.Kind() == ast.KindTextBlock) {
			spans = spansOf(rest, w.source, style{})
			rest = rest.NextSibling()
		}
		if len(spans) == 0 {
			spans = []span{literal(" ")}
		}
		open.Elements = append(open.Elements, slackapi.NewRichTextSection(spans...))
		for ; rest != nil; rest = rest.NextSibling() {
			w.block(rest, nesting{lists: in.lists + 1, border: in.border})
		}
		number++
	}
}
