// Package markdown splits and converts replies written in GitHub-flavoured
// Markdown. It reads them with a real parser, and accepts any input.
package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Goldmark takes quadratic time on some inputs. Past these limits, which are far above
// any ordinary reply, markup is read as plain text.
const (
	maxDepth           = 32      // nested blocks; a list and its item are two
	maxDefinitionLines = 1000    // link reference definitions without a blank line
	maxCellsPerByte    = 4       // of a table, counting the cells that short rows omit
	maxInlineWork      = 1 << 27 // bytes that inline parsers may have to scan
)

// blockGrammar parses every kind of block except the HTML block. Chat platforms have no
// HTML blocks, so they render a fence or a table under a <details> line as usual.
func blockGrammar() parser.Option {
	return parser.WithBlockParsers(
		util.Prioritized(openerRecorder{parser.NewSetextHeadingParser()}, 100),
		util.Prioritized(openerRecorder{parser.NewThematicBreakParser()}, 200),
		util.Prioritized(boundedNesting{parser.NewListParser()}, 300),
		util.Prioritized(openerRecorder{parser.NewListItemParser()}, 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(openerRecorder{parser.NewATXHeadingParser()}, 600),
		util.Prioritized(openerRecorder{parser.NewFencedCodeBlockParser()}, 700),
		util.Prioritized(boundedNesting{parser.NewBlockquoteParser()}, 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	)
}

// newParser returns a parser that reads only blocks, unless more adds inline parsers.
func newParser(more ...parser.Option) parser.Parser {
	return parser.NewParser(append(more, blockGrammar(), parser.WithParagraphTransformers(
		util.Prioritized(boundedTransformer{parser.LinkReferenceParagraphTransformer, fewLines}, 100),
		util.Prioritized(boundedTransformer{extension.NewTableParagraphTransformer(), fewCells}, 200),
	))...)
}

// inlineGrammar returns the inline parsers, with links as the link parser.
// They share one work limit, so the result must be used for only one document.
func inlineGrammar(links parser.InlineParser) parser.Option {
	work := new(inlineWork)
	var parsers []util.PrioritizedValue
	byPriority := []parser.InlineParser{
		parser.NewCodeSpanParser(),
		links,
		parser.NewAutoLinkParser(),
		parser.NewRawHTMLParser(),
		CJKFriendly(parser.NewEmphasisParser()),
	}
	for priority, p := range byPriority {
		parsers = append(parsers, util.Prioritized(boundedInline{p, work}, priority))
	}
	return parser.WithInlineParsers(parsers...)
}

// openerRecorder wraps a block parser to store the line that opened each block,
// which the syntax tree does not keep.
type openerRecorder struct{ parser.BlockParser }

func (p openerRecorder) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	node, state := p.BlockParser.Open(parent, reader, pc)
	if node != nil {
		node.SetAttributeString("opener", line)
	}
	return node, state
}

// opener returns the line that opened a fence, list item, rule or heading, from its
// marker on. For an underlined heading it returns the underline.
func opener(node ast.Node) []byte {
	value, _ := node.AttributeString("opener")
	line, _ := value.([]byte)
	return bytes.Trim(line, space)
}

// itemMarker returns the bullet or number of a list item, followed by a space.
func itemMarker(item ast.Node) string {
	line := opener(item)
	return string(line[:bytes.IndexAny(line, "-+*.)")+1]) + " "
}

// boundedNesting wraps a block parser so that it opens no block deeper than maxDepth.
type boundedNesting struct{ parser.BlockParser }

func (p boundedNesting) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// boundedTransformer wraps a paragraph transformer so that it skips paragraphs that would cost too much.
type boundedTransformer struct {
	parser.ParagraphTransformer
	affordable func(lines *text.Segments, source []byte) bool
}

func (t boundedTransformer) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	if t.affordable(node.Lines(), reader.Source()) {
		t.ParagraphTransformer.Transform(node, reader, pc)
	}
}

func fewLines(lines *text.Segments, _ []byte) bool { return lines.Len() <= maxDefinitionLines }

func fewCells(lines *text.Segments, source []byte) bool {
	columns, size := 0, 0
	for _, segment := range lines.Sliced(0, lines.Len()) {
		line := segment.Value(source)
		size += len(line)
		if len(bytes.Trim(line, ruleRunes)) == 0 {
			columns = max(columns, bytes.Count(line, []byte("|")))
		}
	}
	return columns*lines.Len() <= maxCellsPerByte*size
}

// inlineWork is a worst-case estimate of the bytes scanned so far to parse a document's inline markup.
type inlineWork struct {
	block    ast.Node
	attempts int // calls of an inline parser in block
	total    int
}

// boundedInline wraps an inline parser so that it stops matching once maxInlineWork is spent.
type boundedInline struct {
	parser.InlineParser
	work *inlineWork
}

func (p boundedInline) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	w := p.work
	if w.total > maxInlineWork {
		return nil
	}
	if w.block != block {
		w.block = block
		w.attempts = 0
	}
	line, _ := reader.PeekLine()
	w.attempts++
	w.total += len(line) + w.attempts + block.Lines().Len()
	return p.InlineParser.Parse(block, reader, pc)
}

func (p boundedInline) CloseBlock(block ast.Node, reader text.Reader, pc parser.Context) {
	closeBlock(p.InlineParser, block, reader, pc)
}

// closeBlock tells p that a block has ended, if p implements [parser.CloseBlocker].
func closeBlock(p parser.InlineParser, block ast.Node, reader text.Reader, pc parser.Context) {
	if closer, ok := p.(parser.CloseBlocker); ok {
		closer.CloseBlock(block, reader, pc)
	}
}

const (
	space     = " \t\r\n"
	ruleRunes = "|-:=" + space // the runes of a heading's underline or a table's delimiter row
)

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// restOfLine returns the source from start to the end of that line.
func restOfLine(source []byte, start int) string {
	line, _, _ := bytes.Cut(source[start:], []byte("\n"))
	return string(line)
}

// linesOf returns the lines of a leaf block, without their endings.
func linesOf(node ast.Node, source []byte) []string {
	lines := make([]string, node.Lines().Len())
	for i := range lines {
		segment := node.Lines().At(i)
		lines[i] = strings.TrimRight(string(segment.Value(source)), "\r\n")
	}
	return lines
}

// walk calls visit for node and all its descendants, in document order.
func walk(node ast.Node, visit func(ast.Node)) {
	visit(node)
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		walk(child, visit)
	}
}
