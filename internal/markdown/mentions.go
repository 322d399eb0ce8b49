package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
)

// MentionScheme begins the target of a link that stands for a person, as in [Alice](mention:ou_1).
const MentionScheme = "mention:"

// A Mention is a link to a person.
type Mention struct {
	ID    string
	Label string // plain text
	// InProse is false in a quotation, a table or another link, where a mention is not meant, or cannot be shown, as one.
	InProse bool
}

// ReplaceMentions replaces each link to a person with the Markdown that replace returns. Code is left as it is.
func ReplaceMentions(source string, replace func(Mention) string) string {
	if !strings.Contains(source, "]("+MentionScheme) {
		return source
	}
	r, document := newLinkRewriter(source)
	walk(document, func(node ast.Node) {
		link, ok := node.(*ast.Link)
		if !ok || link.Reference != nil {
			return
		}
		id, ok := strings.CutPrefix(Unescape(link.Destination), MentionScheme)
		if !ok {
			return
		}
		tail := r.tails[link]
		label := Unescape(r.raw[link.Pos()+len("[") : tail.Start])
		start := link.Pos()
		if strings.HasSuffix(source[:start], "@") && !strings.HasSuffix(source[:start], `\@`) { // the replacement brings its own
			start--
		}
		r.edits = append(r.edits, edit{start, tail.Stop, replace(Mention{ID: id, Label: label, InProse: isInProse(link)})})
	})
	return r.apply()
}

func isInProse(node ast.Node) bool {
	for parent := node.Parent(); parent != nil; parent = parent.Parent() {
		switch parent.Kind() {
		case ast.KindBlockquote, ast.KindLink, ast.KindImage, east.KindTable:
			return false
		}
	}
	return true
}
