package moderation

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// narrow returns the ASCII form of a full-width character, and any other character as it is.
func narrow(r rune) rune {
	if '！' <= r && r <= '～' {
		return r - '！' + '!'
	}
	return r
}

// firstRune returns the narrow form of a text's first character, and its size in the text.
func firstRune(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	return narrow(r), size
}

// lastRune returns the narrow form of a text's last character, and its size in the text.
func lastRune(text string) (rune, int) {
	r, size := utf8.DecodeLastRuneInString(text)
	return narrow(r), size
}

// trimEnd removes the characters at the end of a text whose narrow forms are in a class.
func trimEnd(text string, class func(rune) bool) string {
	return strings.TrimRightFunc(text, func(r rune) bool { return class(narrow(r)) })
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isLetter(r rune) bool { return ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') }

func isDash(r rune) bool { return r == '−' || unicode.Is(unicode.Pd, r) }

// isInvisible reports whether a character shows nothing, as a zero-width space does.
func isInvisible(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.Is(unicode.Cf, r) || unicode.Is(unicode.Variation_Selector, r))
}

// escapeLength returns the length of the JSON or URL escape with which a text begins, or zero.
// Tools often return such text, and the last character of an escape is no part of what follows it.
func escapeLength(text string) int {
	isHex := func(digits string) bool { return strings.Trim(digits, "0123456789abcdefABCDEF") == "" }
	switch {
	case len(text) >= 6 && strings.HasPrefix(text, `\u`) && isHex(text[2:6]):
		return 6
	case strings.HasPrefix(text, `\n`), strings.HasPrefix(text, `\r`), strings.HasPrefix(text, `\t`):
		return 2
	case len(text) >= 3 && text[0] == '%' && text[1] >= '2' && isHex(text[1:3]):
		return 3
	}
	return 0
}
