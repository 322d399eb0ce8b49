package markdown

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// Cut divides source into two documents, of which the first has about size bytes or fewer. It parses only that
// much. Unlike [Split], it changes nothing except that it closes and reopens a fence, or repeats a table's header.
func Cut(source string, size int) (head, rest string) {
	if len(source) <= size {
		return source, ""
	}
	b := findBreak(source, Limits{MaxSize: size})
	return source[:b.offset] + b.closing, b.opening + source[b.offset:]
}

// Pager finds the last page of a text that grows. It parses each earlier page once, and then no longer looks at it.
type Pager struct {
	// Limits give the size of a page.
	Limits Limits

	earlier string // the text of the pages before the last
	opening string // what the last page needs in order to continue a block of the one before
}

// LastPage returns the last page of source, and whether others come before it. Source may also start over.
func (p *Pager) LastPage(source string) (page string, more bool) {
	if !strings.HasPrefix(source, p.earlier) {
		p.earlier = ""
		p.opening = ""
	}
	for {
		// No byte is smaller than a third of a unit of size, so a text of this length is more than a page.
		rest := source[len(p.earlier):]
		page = p.opening + rest[:min(len(rest), 4*p.Limits.MaxSize)]
		if p.Limits.allows(p.Limits.size(page), 0) {
			return page, p.earlier != ""
		}
		b := findBreak(page, p.Limits)
		end := len(p.earlier) + max(b.offset-len(p.opening), 0)
		if isBlank(source[end:]) { // the next page would show nothing yet
			return page[:b.offset] + b.closing, p.earlier != ""
		}
		if end == len(p.earlier) { // the opening leaves no room for text
			b.opening = ""
		}
		p.earlier = source[:end]
		p.opening = b.opening
	}
}

// A pageBreak is a place at which a document is divided.
type pageBreak struct {
	offset  int
	closing string // ends the block that is open at the break
	opening string // begins that block again
}

// findBreak returns where the first page of source ends: after a paragraph if one ends in
// the page's second half, and otherwise after a line, a word or a character.
func findBreak(source string, limits Limits) pageBreak {
	n := limits.longestPrefix(source, limits.MaxSize)
	if end := strings.LastIndex(source[:n], "\n\n"); end > n/2 {
		n = end + len("\n\n")
	} else {
		n = limits.cut(source, limits.MaxSize, false)
	}
	b := breakAfter([]byte(source[:n]))
	if len(b.opening) > n/2 { // repeating it would fill the pages
		b.opening = ""
	}
	return b
}

// breakAfter returns the break at the end of page.
func breakAfter(page []byte) pageBreak {
	b := pageBreak{offset: len(page)}
	document := newParser().Parse(text.NewReader(page))
	for node := document.LastChild(); node != nil; node = node.LastChild() {
		switch node.(type) {
		case *ast.FencedCodeBlock:
			lines := node.Lines()
			if lines.Len() == 0 || lines.At(lines.Len()-1).Stop < len(page) { // the fence is closed
				return b
			}
			line := string(opener(node))
			b.opening = line + "\n"
			if node.Parent() == document { // a nested fence ends with its container
				b.closing = strings.TrimSuffix(line, strings.TrimLeft(line, line[:1]))
				if !bytes.HasSuffix(page, []byte("\n")) {
					b.closing = "\n" + b.closing
				}
			}
			return b
		case *east.Table:
			if !bytes.HasSuffix(page, []byte("\n\n")) {
				rows := (&outline{parser: newParser(), source: page}).rows(node)
				b.opening = rows[0] + "\n" + rows[1] + "\n"
			}
			return b
		}
	}
	return b
}
