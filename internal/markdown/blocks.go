package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

type blockKind int

const (
	prose  blockKind = iota // a paragraph or an underlined heading
	marked                  // one line that starts with its own marker: a # heading or a rule
	code
	table
)

// A block is a leaf of the document, without the prefixes of its containers. Any run
// of its lines, put between head and tail, is a block of the same kind.
type block struct {
	kind    blockKind
	head    []string // an opening fence, or a table's header and delimiter row
	lines   []string
	tail    []string     // a closing fence, or a heading's underline
	path    []*container // outermost first
	tight   bool         // no blank line separates it from the block before
	heading bool
}

// A container is a quote or a list item.
type container struct {
	marker string
	width  int // columns of indentation that it accounts for in the source
	first  int // index of its first block
}

const quoteMarker = "> "

func (c *container) isQuote() bool { return c.marker == quoteMarker }

// An outline is a document as a flat list of blocks.
type outline struct {
	parser      parser.Parser
	source      []byte
	blocks      []block
	definitions []*definition // in order
	byLabel     map[string]*definition
	tight       bool // the value of block.tight for the next block
}

// A definition is a link reference definition, on one line.
type definition struct {
	line    string
	size    int
	carried bool // a finished part includes it
}

func newOutline(source string) *outline {
	o := &outline{parser: newParser(), source: []byte(source), byLabel: map[string]*definition{}}
	o.addChildren(o.parser.Parse(text.NewReader(o.source)), nil, false)
	return o
}

func (o *outline) addChildren(parent ast.Node, path []*container, tight bool) {
	first := len(o.blocks)
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if len(o.blocks) > first {
			// The parser overlooks a blank line before some other blocks, such as tables.
			kind := node.Kind()
			o.tight = tight && (kind == ast.KindListItem || kind == ast.KindList || kind == ast.KindFencedCodeBlock)
		}
		switch node := node.(type) {
		case *ast.List:
			o.addChildren(node, path, node.IsTight)
		case *ast.ListItem:
			o.addContainer(node, path, &container{marker: itemMarker(node), width: node.Offset}, tight)
		case *ast.Blockquote:
			o.addContainer(node, path, &container{marker: quoteMarker}, false)
		case *ast.LinkReferenceDefinition:
			o.define(node)
		default:
			b := o.leaf(node, path)
			b.path = path
			b.tight = o.tight
			o.blocks = append(o.blocks, b)
		}
	}
}

func (o *outline) addContainer(node ast.Node, path []*container, c *container, tight bool) {
	c.first = len(o.blocks)
	path = append(slices.Clip(path), c)
	o.addChildren(node, path, tight)
	if len(o.blocks) == c.first {
		o.blocks = append(o.blocks, block{kind: marked, lines: []string{""}, path: path})
	}
}

func (o *outline) define(node *ast.LinkReferenceDefinition) {
	if label := util.ToLinkReference(node.Label); o.byLabel[label] == nil {
		d := &definition{line: strings.Trim(strings.Join(linesOf(node, o.source), " "), space)}
		o.byLabel[label] = d
		o.definitions = append(o.definitions, d)
	}
}

func (o *outline) leaf(node ast.Node, path []*container) block {
	line := string(opener(node))
	switch node.(type) {
	case *ast.CodeBlock:
		return fenced("```", "", linesOf(node, o.source))
	case *ast.FencedCodeBlock:
		info := strings.TrimLeft(line, line[:1])
		return fenced(line[:len(line)-len(info)], info, linesOf(node, o.source))
	case *east.Table:
		rows := o.rows(node)
		return block{kind: table, head: rows[:2], lines: rows[2:]}
	case *ast.ThematicBreak:
		return block{kind: marked, lines: []string{line}}
	case *ast.Heading:
		if line[0] == '#' {
			return block{kind: marked, lines: []string{line}, heading: true}
		}
		return block{kind: prose, lines: o.proseLines(node, path), tail: []string{line}, heading: true}
	default:
		return block{kind: prose, lines: o.proseLines(node, path)}
	}
}

// fenced returns a code block whose fence is long enough that no piece of the code can close it.
func fenced(fence, info string, lines []string) block {
	for _, line := range lines {
		fence = lengthenFence(fence, line)
	}
	return block{kind: code, head: []string{fence + info}, lines: lines, tail: []string{fence}}
}

// rows returns the header, the delimiter row and the body of a table.
func (o *outline) rows(table ast.Node) []string {
	var rows []string
	add := func(row string) {
		row = strings.Trim(row, space)
		if o.opensBlock(row) {
			row = "| " + row
		}
		rows = append(rows, row)
	}
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		line := restOfLine(o.source, row.Pos())
		add(line)
		if row == table.FirstChild() {
			add(strings.TrimLeft(restOfLine(o.source, row.Pos()+len(line)+1), ">"+space))
		}
	}
	return rows
}

// proseLines returns the lines of a paragraph with their indentation, which may
// be all that keeps one of them from opening a block.
func (o *outline) proseLines(node ast.Node, path []*container) []string {
	containerIndent := 0
	for _, c := range path {
		containerIndent += c.width
		if c.isQuote() {
			containerIndent = 1
		}
	}
	lines := linesOf(node, o.source)
	for i, line := range lines {
		start := node.Lines().At(i).Start
		start += len(o.source[start:]) - len(bytes.TrimLeft(o.source[start:], " \t"))
		margin := o.source[len(bytes.TrimRight(o.source[:start], " \t")):start]
		indent := len(margin) + 3*bytes.Count(margin, []byte("\t")) - containerIndent
		line = strings.TrimLeft(line, space)
		indentMayShrink := indent < 0 || (len(path) > 0 && indent > 0)
		if indentMayShrink && o.opensBlock(line) {
			indent = max(indent, 4)
		}
		lines[i] = strings.Repeat(" ", max(indent, 0)) + line
	}
	return lines
}

// opensBlock reports whether line, standing alone, is anything but a paragraph.
func (o *outline) opensBlock(line string) bool { return opensBlock(o.parser, line) }

func opensBlock(blocks parser.Parser, line string) bool {
	if line == "" || !strings.Contains("#>-+*_`~[0123456789", line[:1]) {
		return false
	}
	return !ast.IsParagraph(blocks.Parse(text.NewReader([]byte(line + "\n"))).FirstChild())
}
