package markdown

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SplitText cuts plain text into parts within limits.MaxSize. It cuts between lines
// where possible, then between words, and as a last resort between runes. The parts
// join to the original text, so a part is blank if white space fits neither neighbour.
func SplitText(text string, limits Limits) []string {
	var parts []string
	for text != "" {
		n := len(text)
		if limits.MaxSize > 0 {
			n = limits.cut(text, limits.MaxSize, false)
		}
		parts = append(parts, text[:n])
		text = text[n:]
	}
	return parts
}

// cut returns the length of the best prefix of text whose size is at most room. The prefix
// holds at least one rune. With markup set, cut avoids the inside of inline Markdown.
func (l Limits) cut(text string, room int, markup bool) int {
	n := l.longestPrefix(text, room)
	if n == len(text) {
		return n
	}
	indent := n - len(strings.TrimLeftFunc(text[:n], unicode.IsSpace))
	if text[n] == '\n' && text[n-1] != '\r' {
		return n
	}
	if end := strings.LastIndexByte(text[:n], '\n'); end > indent {
		return end + 1
	}
	if markup {
		n = outsideSpans(text, n)
	}
	if end := lastWordEnd(text, n); end > indent {
		if markup {
			return outsideSpans(text, end)
		}
		return end
	}
	return lastGraphemeEnd(text, n)
}

// longestPrefix returns the length of the longest prefix of text whose size is at most room.
// The prefix holds at least one rune. It grows in large strides first, to measure less often.
func (l Limits) longestPrefix(text string, room int) int {
	n := 0
	for _, stride := range []int{256, 16, 1} {
		for n < len(text) {
			end := n
			for end < min(n+stride, len(text)) {
				_, width := utf8.DecodeRuneInString(text[end:])
				end += width
			}
			size := l.size(text[n:end])
			if size > room && (n > 0 || stride > 1) {
				break
			}
			n = end
			room -= size
		}
	}
	return n
}

// inlineSpan matches the inline markup that a cut would break.
var inlineSpan = regexp.MustCompile(strings.Join([]string{
	`\\[[:punct:]]`,
	`&#?\w+;`,
	"``[^`]+``|`[^`]+`",
	`!?\[[^\[\]]*\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\])?`,
	`<[^<>\s][^<>]*>`,
	`https?://[!-~]+`,
	`\*\*[^*]+\*\*|\*[^*\s][^*]*\*|~~[^~]+~~`,
}, "|"))

// outsideSpans moves a cut at n back to the start of the inline span that contains it,
// unless that span starts the text.
func outsideSpans(text string, n int) int {
	const reach = 2048 // how far around the cut a span is looked for
	window := text[:min(len(text), n+min(n+16, reach))]
	if !strings.ContainsAny(window[max(0, n-reach):n], "\\&`![<h*~") {
		return n
	}
	for _, at := range inlineSpan.FindAllStringIndex(window, -1) {
		if 0 < at[0] && at[0] < n && n < at[1] {
			return at[0]
		}
	}
	return n
}

// lastWordEnd returns the last place up to n that follows a space or, for
// scripts that have none, a punctuation mark. It is 0 if there is no such place.
func lastWordEnd(text string, n int) int {
	if text[n] == ' ' {
		return n
	}
	i := strings.LastIndexAny(text[:n], " \t\u3000。，、；！？")
	if i < 0 {
		return 0
	}
	_, width := utf8.DecodeRuneInString(text[i:])
	return i + width
}

// lastGraphemeEnd returns the last offset up to n that lies between two graphemes
// (characters as a reader sees them), or n if there is none nearby.
func lastGraphemeEnd(text string, n int) int {
	const longest = 64 // bytes in a grapheme; the emoji of a family of four takes 25
	for end := n; end > max(0, n-longest); {
		before, width := utf8.DecodeLastRuneInString(text[:end])
		after, _ := utf8.DecodeRuneInString(text[end:])
		flagBytes := end - len(strings.TrimRightFunc(text[:end], isFlagHalf))
		midFlag := isFlagHalf(after) && flagBytes/utf8.UTFMax%2 == 1
		midLineEnding := before == '\r' && after == '\n'
		if !midFlag && !midLineEnding && !extendsGrapheme(after) && before != zeroWidthJoiner {
			return end
		}
		end -= width
	}
	return n
}

const zeroWidthJoiner = '\u200d'

func isFlagHalf(r rune) bool { return unicode.Is(unicode.Regional_Indicator, r) }

// extendsGrapheme reports whether r is part of the character before it.
func extendsGrapheme(r rune) bool {
	skinTone := 0x1F3FB <= r && r <= 0x1F3FF
	hangulTail := 0x1160 <= r && r <= 0x11FF
	return r == zeroWidthJoiner || skinTone || hangulTail || unicode.In(r, unicode.Mark, unicode.Other_Grapheme_Extend)
}
