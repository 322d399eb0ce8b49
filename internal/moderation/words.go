package moderation

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// BlockedPlaceholder replaces a blocked word in [Words.Remove].
	BlockedPlaceholder = "[blocked]"
	// longWord is the number of letters from which a word is blocked even inside another.
	// A shorter one must stand alone, since "ass" would otherwise block "class".
	longWord = 8
)

// Words finds blocked words, whatever their case, width or spacing. It reads a text once, however
// many words there are. It is safe for concurrent use, and a nil Words finds nothing.
type Words struct {
	// next holds the edges of a trie of the folded words. Its root is node 0.
	next map[edge]node
	// words holds each word as it was listed, by the node at which it ends.
	words map[node]string
	// isEnd tells, by node, whether words has it. It spares most lookups.
	isEnd []bool
}

type node int32

type edge struct {
	from node
	by   rune
}

// NewWords returns a matcher for a list, or nil if the list is empty.
func NewWords(list []string) *Words {
	if len(list) == 0 {
		return nil
	}
	w := &Words{next: map[edge]node{}, words: make(map[node]string, len(list)), isEnd: []bool{false}}
	var folded []rune
	for _, word := range list {
		folded = folded[:0]
		for _, r := range word {
			folded = appendFolded(folded, r)
		}
		var at node
		for _, r := range folded {
			to, exists := w.next[edge{at, r}]
			if !exists {
				to = node(len(w.isEnd))
				w.isEnd = append(w.isEnd, false)
				w.next[edge{at, r}] = to
			}
			at = to
		}
		w.words[at] = word
		w.isEnd[at] = true
	}
	return w
}

// IsBlank reports whether a word has only characters that matching ignores, so that it can block nothing.
func IsBlank(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return len(appendFolded(nil, r)) > 0 })
}

// Find returns the first blocked word in a text, as it was listed, or "".
func (w *Words) Find(text string) string {
	if w == nil {
		return ""
	}
	s := scanner{Words: w}
	return s.scanToEnd(text).word
}

// Remove replaces each blocked word in a text with [BlockedPlaceholder].
func (w *Words) Remove(text string) string {
	if w == nil {
		return text
	}
	var out strings.Builder
	for {
		s := scanner{Words: w}
		found := s.scanToEnd(text)
		if found.word == "" {
			break
		}
		out.WriteString(text[:found.start])
		out.WriteString(BlockedPlaceholder)
		text = text[found.end:]
	}
	if out.Len() == 0 {
		return text
	}
	return out.String() + text
}

// appendFolded appends the form in which a character is compared. That is nothing for spacing, which includes Markdown's marks.
func appendFolded(folded []rune, r rune) []rune {
	forms := []rune{r}
	if r >= utf8.RuneSelf && !isCommonCJK(r) {
		var buffer [utf8.UTFMax]byte
		if parts := norm.NFKD.Properties(utf8.AppendRune(buffer[:0], r)).Decomposition(); parts != nil {
			forms = []rune(string(parts))
		}
	}
	for _, form := range forms {
		if !isSpacing(form) {
			folded = append(folded, unicode.ToLower(form))
		}
	}
	return folded
}

func isCommonCJK(r rune) bool { return 0x4E00 <= r && r <= 0x9FFF }

func isSpacing(r rune) bool {
	if isLetter(r) || isCommonCJK(r) {
		return false
	}
	return unicode.IsSpace(r) || isDash(r) || isInvisible(r) || strings.ContainsRune("*_~`\\.·•・", r)
}

// A class is a kind of character of which unbroken runs form words. Scripts that are written without spaces have none.
type class int

const (
	noClass class = iota
	letters
	digits
)

func classOf(r rune) class {
	switch {
	case isLetter(r):
		return letters
	case isDigit(r):
		return digits
	case r >= utf8.RuneSelf && r < 0x0530 && (unicode.IsLetter(r) || unicode.IsMark(r)): // Latin, Greek and Cyrillic
		return letters
	}
	return noClass
}
