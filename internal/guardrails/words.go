package guardrails

import (
	"hash/fnv"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isHan(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Han, r) }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func startsWithHan(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return isHan(first)
}

// words yields the runs of letters and digits in text, in lower case. A run of Chinese characters is one word.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; ; {
			start := strings.IndexFunc(rest, isWordRune)
			if start < 0 {
				return
			}
			rest = rest[start:]
			han := startsWithHan(rest)
			end := strings.IndexFunc(rest, func(r rune) bool { return !isWordRune(r) || isHan(r) != han })
			if end < 0 {
				end = len(rest)
			}
			if !yield(strings.ToLower(rest[:end])) {
				return
			}
			rest = rest[end:]
		}
	}
}

// A term is the hash of a word. Chinese has no spaces, so there each pair of neighbouring characters is a term.
type term uint32

func termOf(word string) term {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(word)) // a hash never fails
	return term(hash.Sum32())
}

func terms(text string) iter.Seq[term] {
	return func(yield func(term) bool) {
		for word := range words(text) {
			if !startsWithHan(word) || utf8.RuneCountInString(word) == 1 {
				if !yield(termOf(word)) {
					return
				}
				continue
			}
			previous := 0
			for at, character := range word {
				if at > 0 && !yield(termOf(word[previous:at+utf8.RuneLen(character)])) {
					return
				}
				previous = at
			}
		}
	}
}

const termSetBits = 1 << 19

// A termSet is a set of fixed size. The fuller it is, the more often it claims a term that it was never given.
type termSet [termSetBits / 64]uint64

func (s *termSet) add(t term)      { s[t%termSetBits/64] |= 1 << (t % 64) }
func (s *termSet) has(t term) bool { return s[t%termSetBits/64]&(1<<(t%64)) != 0 }

// head returns at most the first size bytes of text.
func head(text string, size int) string { return text[:min(len(text), size)] }
