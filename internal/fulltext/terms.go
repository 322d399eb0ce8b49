// Package fulltext makes and ranks a full-text index, which the store keeps in two plain tables. All of it is
// computed in Go, so SQLite and PostgreSQL rank alike.
//
// An index is a list of segments. A segment covers a range of items, which are texts with rising ids, and never
// changes: when one of its items is deleted, it is built again from the texts that remain. Its postings are packed
// into rows, called buckets, by the hash of their term. So indexing writes few rows, in order, and a search reads
// one row of each segment for each of its terms.
//
// The terms of an index are either words, which a [Query] ranks, or substrings, which a [SubstringQuery] filters.
package fulltext

import (
	"iter"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxStemmed is the length in bytes of the longest word that is stemmed. A longer one is no English word.
	maxStemmed = 32
	// maxStems bounds the stems that a tokenizer remembers.
	maxStems = 20_000
)

// A term is one unit of a text that a search can match.
type term struct {
	text string
	// partial marks a single character of a longer run of Chinese, Japanese or Korean. It lets a query of one
	// character match. It does not add to the length of a text, and counts for less in a query.
	partial bool
}

// A tokenizer turns texts into terms. The zero value is ready for use, by one goroutine.
type tokenizer struct {
	stems map[string]string // by word, because stemming is most of the cost of indexing English
}

type script int

const (
	separator script = iota
	spaced           // written with spaces between words
	unspaced         // Chinese, Japanese and Korean
)

func scriptOf(r rune) script {
	const firstUnspaced, prolongedSound = 0x1100, 'ー'
	switch {
	case r >= firstUnspaced && (r == prolongedSound || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)):
		return unspaced
	case unicode.IsLetter(r), unicode.IsNumber(r), unicode.IsMark(r):
		return spaced
	}
	return separator
}

// terms yields the terms of a text: English stems of words, and overlapping pairs of characters where
// no spaces separate words. Case and width are ignored.
func (t *tokenizer) terms(text string) iter.Seq[term] {
	return func(yield func(term) bool) {
		for kind, run := range runs(strings.ToLower(norm.NFKC.String(text)), scriptOf) {
			if kind == spaced && !yield(term{text: t.stem(run)}) {
				return
			}
			if kind == unspaced && !yieldPairs(run, yield) {
				return
			}
		}
	}
}

// runs yields the longest stretches of text that are each of one script.
func runs(text string, scriptOf func(rune) script) iter.Seq2[script, string] {
	return func(yield func(script, string) bool) {
		start, kind := 0, separator
		for i, r := range text {
			next := scriptOf(r)
			if next == kind {
				continue
			}
			if !yield(kind, text[start:i]) {
				return
			}
			start, kind = i, next
		}
		yield(kind, text[start:])
	}
}

// yieldPairs yields each character of a run and each pair of neighbours. It returns false if yield did.
func yieldPairs(run string, yield func(term) bool) bool {
	previous := -1
	for i, r := range run {
		end := i + len(string(r))
		if !yield(term{text: run[i:end], partial: end-i < len(run)}) {
			return false
		}
		if previous >= 0 && !yield(term{text: run[previous:end]}) {
			return false
		}
		previous = i
	}
	return true
}

func (t *tokenizer) stem(word string) string {
	if len(word) > maxStemmed {
		return word
	}
	stem, known := t.stems[word]
	if known {
		return stem
	}
	if t.stems == nil || len(t.stems) >= maxStems {
		t.stems = map[string]string{}
	}
	word = strings.Clone(word) // so that the map does not keep the whole text alive
	stem = english.Stem(word, true)
	t.stems[word] = stem
	return stem
}
