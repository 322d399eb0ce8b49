package fulltext

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"
)

// An index of substrings serves a search for any part of a word. Its terms are the n-grams of each run of
// characters, so a text that contains a word has all terms of that word. The reverse is only likely:
// such an index rules items out, and the caller checks those that are left.
const (
	// The longest n-grams have this many characters. Like wildcardHash, they are part of the stored format.
	spacedGram, unspacedGram = 4, 2
	// wildcardHash stands for a term that only the items with Wildcard have.
	wildcardHash = 0
	// maxQueryGrams is the most n-grams of a query that are looked up. More would rule out little more.
	maxQueryGrams = 30
)

// foldCase maps to one character all those that [strings.ToLower] or [strings.EqualFold] takes for the same.
func foldCase(r rune) rune {
	lower := unicode.ToLower(r)
	least := lower
	for other := unicode.SimpleFold(lower); other != lower; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

// gramScript is like scriptOf, but only white space separates, so that "SO-17" and "100%" have n-grams of their own.
func gramScript(r rune) script {
	if unicode.IsSpace(r) {
		return separator
	}
	return max(scriptOf(r), spaced)
}

// gramRuns yields each run of a text with its case folded, and the length of the longest n-grams for its script.
func gramRuns(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for kind, run := range runs(strings.Map(foldCase, text), gramScript) {
			if kind == spaced && !yield(run, spacedGram) {
				return
			}
			if kind == unspaced && !yield(run, unspacedGram) {
				return
			}
		}
	}
}

// appendGrams appends the hash of each stretch of run that has n characters.
func appendGrams(hashes []uint64, run string, n int) []uint64 {
	var starts [spacedGram]int // of the last n characters, in a ring
	count := 0
	for i, r := range run {
		starts[count%n] = i
		count++
		if count >= n {
			hashes = append(hashes, xxhash.Sum64String(run[starts[count%n]:i+len(string(r))]))
		}
	}
	return hashes
}

// appendSubstrings appends the hashes of an item's terms in an index of substrings.
func appendSubstrings(hashes []uint64, item Item) []uint64 {
	if item.Wildcard {
		return append(hashes, wildcardHash)
	}
	seen := map[string]bool{}
	for run, longest := range gramRuns(item.Text) {
		if seen[run] {
			continue
		}
		seen[run] = true
		for n := 1; n <= longest; n++ {
			hashes = appendGrams(hashes, run, n)
		}
	}
	return hashes
}

// SubstringQuery looks, in an index of substrings, for the items that contain every word of a text, in any case.
type SubstringQuery struct{ grams []uint64 }

// ParseSubstringQuery returns the query for a text, in which only white space has a special meaning.
func ParseSubstringQuery(text string) SubstringQuery {
	var grams []uint64
	for run, longest := range gramRuns(text) {
		grams = appendGrams(grams, run, min(longest, len([]rune(run))))
	}
	slices.Sort(grams)
	grams = slices.Compact(grams)
	return SubstringQuery{grams: grams[:min(len(grams), maxQueryGrams)]}
}

// Buckets lists the numbers of the buckets that [SubstringQuery.Filter] needs of each segment.
func (q SubstringQuery) Buckets() []int {
	numbers := []int{itemsBucket, bucketOf(wildcardHash)}
	for _, hash := range q.grams {
		numbers = append(numbers, bucketOf(hash))
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Filter tells which items cannot match a query. The zero value rules out none.
type Filter struct {
	ruledOut []int64 // sorted
	// Damaged lists the segments that could not be read. None of their items is ruled out.
	Damaged []int64
}

// MayMatch reports whether an item has to be checked. That is true of any item that the index lacks.
func (f Filter) MayMatch(id int64) bool {
	_, ruledOut := slices.BinarySearch(f.ruledOut, id)
	return !ruledOut
}

// Filter returns the filter for the query, given the buckets that it needs.
func (q SubstringQuery) Filter(buckets []Bucket) Filter {
	var f Filter
	for id, segment := range bySegment(buckets) {
		ruledOut, intact := q.ruleOut(segment)
		if !intact {
			f.Damaged = append(f.Damaged, id)
			continue
		}
		f.ruledOut = append(f.ruledOut, ruledOut...)
	}
	slices.Sort(f.ruledOut)
	return f
}

// ruleOut returns the items of one segment that lack an n-gram of the query, and whether the segment is intact.
func (q SubstringQuery) ruleOut(buckets map[int][]byte) (ruledOut []int64, intact bool) {
	var ids []int64
	list := decoder{data: buckets[itemsBucket]}
	for id := int64(0); list.more(); {
		rise, _ := list.pair()
		id += int64(rise)
		ids = append(ids, id)
	}
	if list.damaged || len(ids) == 0 {
		return nil, false
	}
	found := make([]int, len(ids)) // how many of the n-grams each item has
	for _, hash := range q.grams {
		if !addToItemsWith(buckets, hash, found, 1) {
			return nil, false
		}
	}
	if !addToItemsWith(buckets, wildcardHash, found, len(q.grams)) {
		return nil, false
	}
	for position, id := range ids {
		if found[position] < len(q.grams) {
			ruledOut = append(ruledOut, id)
		}
	}
	return ruledOut, true
}

// addToItemsWith adds amount to the count of each item that has a term, and reports whether its postings were intact.
func addToItemsWith(buckets map[int][]byte, hash uint64, counts []int, amount int) bool {
	bucket := decoder{data: buckets[bucketOf(hash)]}
	_, data := bucket.findTerm(hash)
	postings := decoder{data: data}
	for position := uint64(0); postings.more(); {
		rise, _ := postings.pair()
		position += rise
		if postings.damaged || position >= uint64(len(counts)) {
			return false
		}
		counts[position] += amount
	}
	return !bucket.damaged
}
