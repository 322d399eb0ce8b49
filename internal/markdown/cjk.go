package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// CJKFriendly wraps the parser of emphasis or of strikethrough, so that its marks also work beside punctuation
// in Chinese, Japanese and Korean, as in **注意：**周五. CommonMark wants a space there, which those scripts do not use.
func CJKFriendly(p parser.InlineParser) parser.InlineParser { return cjkFriendly{p} }

type cjkFriendly struct{ parser.InlineParser }

func (p cjkFriendly) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	before := reader.PrecendingCharacter()
	node := p.InlineParser.Parse(block, reader, pc)
	mark, ok := node.(*parser.Delimiter)
	if !ok {
		return node
	}
	after := ' '
	if rest, _ := reader.PeekLine(); len(rest) > 0 {
		after, _ = utf8.DecodeRune(rest)
	}
	if (isCJK(before) || isCJK(after)) && isSurelyMarkup(mark, before, after) {
		mark.CanOpen = !unicode.IsSpace(after)
		mark.CanClose = !unicode.IsSpace(before)
	}
	return mark
}

// isSurelyMarkup is false for marks that have other uses: an underscore, a single tilde in a range, and an asterisk that multiplies a bracket.
func isSurelyMarkup(mark *parser.Delimiter, before, after rune) bool {
	if mark.Char == '_' {
		return false
	}
	besideBracket := strings.ContainsRune(")）", before) || strings.ContainsRune("(（", after)
	return mark.OriginalLength > 1 || (mark.Char == '*' && !besideBracket)
}

// isCJK reports whether r is a letter of those scripts, or their full-width punctuation.
func isCJK(r rune) bool {
	isPunctuation := (0x3001 <= r && r <= 0x303F) || (0xFF01 <= r && r <= 0xFF65)
	return isPunctuation || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}
