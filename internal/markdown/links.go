package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// DisarmLinks rewrites source for a platform that accepts only web links.
// A link whose target is not http(s) becomes "label (target)", and an image
// becomes an ordinary link. Everything else, code included, is left as it is.
func DisarmLinks(source string) string {
	// Links do not nest, so removing one can turn the brackets around it into a link.
	const maxPasses = 8
	for range maxPasses {
		if !strings.ContainsAny(source, "[<") {
			break
		}
		r, document := newLinkRewriter(source)
		walk(document, r.visit)
		if len(r.edits) == 0 {
			break
		}
		source = r.apply()
	}
	return source
}

// linkLocator wraps the link parser to record each link's tail, which runs from the end
// of the label to the end of the link. The syntax tree does not keep those offsets.
type linkLocator struct {
	parser.InlineParser
	tails map[ast.Node]text.Segment
}

func (l linkLocator) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	_, from := reader.Position()
	node := l.InlineParser.Parse(block, reader, pc)
	if node != nil && (node.Kind() == ast.KindLink || node.Kind() == ast.KindImage) {
		_, to := reader.Position()
		// At the end of a line the reader may have moved on, past the next one's prefix.
		end := from.Start + strings.LastIndexAny(string(reader.Source()[from.Start:to.Start]), ")]") + 1
		l.tails[node] = text.NewSegment(from.Start, end)
	}
	return node
}

func (l linkLocator) CloseBlock(block ast.Node, reader text.Reader, pc parser.Context) {
	closeBlock(l.InlineParser, block, reader, pc)
}

// linkRewriter collects the edits of one pass over a text's links.
type linkRewriter struct {
	source  string
	raw     []byte // source, as the parser holds it
	blocks  parser.Parser
	tails   map[ast.Node]text.Segment
	targets linkTargets
	edits   []edit
	linkEnd int // the end offset of the last link that stays a link
}

// newLinkRewriter parses source, and returns its syntax tree with a rewriter that has no edits yet.
func newLinkRewriter(source string) (*linkRewriter, ast.Node) {
	links := linkLocator{parser.NewLinkParser(), map[ast.Node]text.Segment{}}
	r := &linkRewriter{source: source, raw: []byte(source), blocks: newParser(), tails: links.tails, targets: linkTargets{}}
	return r, newParser(inlineGrammar(links)).Parse(text.NewReader(r.raw))
}

// edit replaces the source between two offsets.
type edit struct {
	from, to int
	with     string
}

func (r *linkRewriter) visit(node ast.Node) {
	start := node.Pos()
	switch node := node.(type) {
	case *ast.AutoLink:
		if address := node.Label(r.raw); !isWeb(address) {
			r.edits = append(r.edits, edit{start, start + len(address) + len("<>"), Escape(string(address))})
		}
	case *ast.Link:
		if isWeb(node.Destination) {
			r.linkEnd = r.tails[node].Stop
		} else {
			r.replaceWithText(node, start+len("["), node.Destination, node.Title)
		}
	case *ast.Image:
		label := start + len("![")
		nested := start < r.linkEnd || strings.Contains(r.source[label:r.tails[node].Start], "](")
		if nested || !isWeb(node.Destination) {
			r.replaceWithText(node, label, node.Destination, node.Title)
			return
		}
		r.linkEnd = r.tails[node].Stop
		opening := "["
		if !node.HasChildren() && node.Reference == nil {
			opening += Escape(Unescape(node.Destination))
		}
		if strings.HasSuffix(r.source[:start], "!") && !strings.HasSuffix(r.source[:start], `\!`) {
			start-- // that "!" would make the link an image again
			opening = `\!` + opening
		}
		r.edits = append(r.edits, edit{start, label, opening})
	}
}

// replaceWithText turns a link or an image into "label (target)". The label starts at offset label.
func (r *linkRewriter) replaceWithText(node ast.Node, label int, destination, title []byte) {
	tail := r.tails[node]
	shown := r.source[label:tail.Start]
	opening := edit{node.Pos(), label, ""}
	if r.wouldOpenBlock(node.Pos(), shown) {
		opening.with = "&#8203;" // a zero-width space
	}
	target := Escape(r.targets.describe(shown, destination, title))
	r.edits = append(r.edits, opening, edit{tail.Start, tail.Stop, targetSuffix(shown, target)})
}

// wouldOpenBlock reports whether label, put at start without its bracket, could be read as a block's marker.
func (r *linkRewriter) wouldOpenBlock(start int, label string) bool {
	before := strings.TrimRight(r.source[:start], " \t>-+*.)0123456789")
	if before != "" && !strings.HasSuffix(before, "\n") {
		return false
	}
	line, _, _ := strings.Cut(label, "\n")
	return line != strings.TrimLeft(line, space) || opensBlock(r.blocks, line)
}

func (r *linkRewriter) apply() string {
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, e := range r.edits {
		out.WriteString(r.source[done:max(done, e.from)])
		out.WriteString(e.with)
		done = max(done, e.to)
	}
	return out.String() + r.source[done:]
}

var webTarget = regexp.MustCompile(`^(?i)https?://.`)

func isWeb(target []byte) bool { return webTarget.Match(target) }

// linkTargets formats link targets as text. It remembers the very long ones and shows each
// only once, because reference links could repeat one without bound.
type linkTargets map[*byte]bool

// describe returns a link's destination and title as text, leaving out what the label already says.
func (seen linkTargets) describe(label string, destination, title []byte) string {
	const veryLong = 512
	var words []string
	for _, raw := range [][]byte{destination, title} {
		if len(raw) > veryLong {
			if seen[&raw[0]] {
				continue
			}
			seen[&raw[0]] = true
		}
		if word := strings.Join(strings.Fields(Unescape(raw)), " "); word != "" && word != label {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// targetSuffix returns the text that follows label once its link is removed.
func targetSuffix(label, target string) string {
	if label == "" || target == "" {
		return target
	}
	return " (" + target + ")"
}
