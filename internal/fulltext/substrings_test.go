package fulltext

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func substringBuckets(items ...Item) []Bucket {
	builder := Builder{Substrings: true}
	for _, item := range items {
		builder.Add(item)
	}
	_, buckets := builder.Finish()
	return buckets
}

func TestFoldCaseJoinsWhatAnySearchJoins(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		if foldCase(r) != foldCase(unicode.ToLower(r)) || foldCase(r) != foldCase(unicode.SimpleFold(r)) {
			t.Errorf("%U is folded apart from another of its cases", r)
		}
	}
}

func TestFilterRulesOutItemsWithoutTheWords(t *testing.T) {
	buckets := substringBuckets(
		Item{ID: 1, Text: "Order SO-2026-88417 is late"}, Item{ID: 2, Text: "明天的Q3发布会100%"},
		Item{ID: 4, Text: "ΟΔΟΣ 🦓"}, Item{ID: 5, Wildcard: true})
	for query, want := range map[string][]int64{
		"8841": {1}, "o-2": {1}, "LATE order": {1}, "布": {2}, "q3发": {2}, "0%": {2}, "οδος": {4}, "🦓": {4}, "0": {1, 2},
		"order 发布": {}, "88418": {}, "发会": {}, " ": {1, 2, 4},
	} {
		filter := ParseSubstringQuery(query).Filter(buckets)
		got := slices.DeleteFunc([]int64{1, 2, 4}, func(id int64) bool { return !filter.MayMatch(id) })
		if !slices.Equal(got, want) || !filter.MayMatch(3) || !filter.MayMatch(5) {
			t.Errorf("%q leaves %v, want %v, the wildcard and the unknown item", query, got, want)
		}
	}
}

func TestFilterKeepsAnItemForEachOfItsSubstrings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("abKkſİ1-% \n\u3000年假サー한é\u0301🦓")
	for range 100 {
		text := make([]rune, 12)
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		buckets := substringBuckets(Item{ID: 1, Text: string(text)})
		for start := range text {
			for end := start + 1; end <= len(text); end++ {
				part := strings.ToLower(string(text[start:end]))
				if !ParseSubstringQuery(part).Filter(buckets).MayMatch(1) {
					t.Fatalf("%q is not found in %q", part, string(text))
				}
			}
		}
	}
}
