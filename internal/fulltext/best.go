package fulltext

import (
	"cmp"
	"slices"
)

// Match is an item that a search found.
type Match struct {
	ID    int64
	Score float64
}

// Best keeps the Limit matches with the highest scores. Of equal ones it prefers the lower id.
type Best struct {
	Limit   int
	matches []Match
}

// Offer keeps m if it is among the best so far.
func (b *Best) Offer(m Match) {
	if b.Limit <= 0 || (len(b.matches) == b.Limit && m.Score < b.matches[b.Limit-1].Score) {
		return
	}
	at, _ := slices.BinarySearchFunc(b.matches, m, compareMatches)
	b.matches = slices.Insert(b.matches, at, m)
	b.matches = b.matches[:min(len(b.matches), b.Limit)]
}

// Matches returns the matches that were kept, best first.
func (b *Best) Matches() []Match { return b.matches }

func compareMatches(x, y Match) int {
	return cmp.Or(cmp.Compare(y.Score, x.Score), cmp.Compare(x.ID, y.ID))
}
