package fulltext

import (
	"maps"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// MaxBuckets is the most buckets of one segment that a query needs. Terms beyond that are ignored.
const MaxBuckets = 160

// BM25's parameters.
const (
	saturation   = 1.2  // k1
	lengthWeight = 0.75 // b
	minRarity    = 1e-6 // the floor of the inverse document frequency
	// partialWeight is what a single character of a query counts for, beside a pair.
	partialWeight = 0.3
)

// Query is what a search looks for. An item matches if it has any of the terms.
type Query struct{ terms []queryTerm }

type queryTerm struct {
	hash   uint64
	weight float64
}

// ParseQuery returns the query for a text, in which no character has a special meaning.
func ParseQuery(text string) Query {
	var q Query
	for term := range new(tokenizer).terms(text) {
		next := queryTerm{hash: xxhash.Sum64String(term.text), weight: 1}
		if term.partial {
			next.weight = partialWeight
		}
		if !slices.Contains(q.terms, next) {
			q.terms = append(q.terms, next)
		}
		if len(q.terms) == MaxBuckets-1 {
			break
		}
	}
	return q
}

// Buckets lists the numbers of the buckets that [Query.Rank] needs of each segment.
func (q Query) Buckets() []int {
	numbers := []int{itemsBucket}
	for _, term := range q.terms {
		numbers = append(numbers, bucketOf(term.hash))
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Rank returns the best matches by BM25, best first. The buckets may come from several indexes, which are then
// ranked as one. It also returns the segments that it found damaged, and ranks what can be read of them.
func (q Query) Rank(buckets []Bucket, limit int) (matches []Match, damaged []int64) {
	segments := bySegment(buckets)
	ids := slices.Sorted(maps.Keys(segments))
	totals := statistics{itemsWith: make([]int, len(q.terms))}
	readers := make([]segmentReader, len(ids))
	for i, id := range ids {
		readers[i] = q.read(segments[id], &totals)
	}
	s := scorer{
		weights: q.weights(totals, limit), averageLength: max(1, float64(totals.length)/float64(max(1, totals.items))),
		best: Best{Limit: limit},
	}
	for i := range readers {
		s.score(&readers[i])
		if readers[i].damaged {
			damaged = append(damaged, ids[i])
		}
	}
	return s.best.Matches(), damaged
}

// statistics are counted over all segments.
type statistics struct {
	items     int
	length    uint64
	itemsWith []int // for each term of the query
}

// weights returns the weight of each term: the rarer it is, the more it counts. A term that half of all
// items have counts for next to nothing and is slow to score, so it gets zero if a rarer term finds limit items.
func (q Query) weights(totals statistics, limit int) []float64 {
	leastRarity := minRarity
	if slices.ContainsFunc(totals.itemsWith, func(with int) bool { return with >= limit && 2*with < totals.items }) {
		leastRarity = 0
	}
	weights := make([]float64, len(q.terms))
	for i, term := range q.terms {
		with := float64(min(totals.itemsWith[i], totals.items))
		rarity := math.Log((float64(totals.items) - with + 0.5) / (with + 0.5))
		weights[i] = term.weight * max(rarity, leastRarity)
	}
	return weights
}

// A segmentReader holds what a query needs of one segment.
type segmentReader struct {
	items    []byte
	postings [][]byte // for each term of the query
	damaged  bool
}

// read finds the query's terms in the buckets of a segment, and adds the segment to totals.
func (q Query) read(buckets map[int][]byte, totals *statistics) segmentReader {
	r := segmentReader{items: buckets[itemsBucket], postings: make([][]byte, len(q.terms))}
	items := decoder{data: r.items}
	for items.more() {
		_, length := items.pair()
		totals.length += length
		totals.items++
	}
	r.damaged = items.damaged || len(r.items) == 0
	for i, term := range q.terms {
		bucket := decoder{data: buckets[bucketOf(term.hash)]}
		count, postings := bucket.findTerm(term.hash)
		totals.itemsWith[i] += count
		r.postings[i] = postings
		r.damaged = r.damaged || bucket.damaged
	}
	return r
}

// A scorer scores segments, one after the other, and keeps the best items.
type scorer struct {
	weights       []float64
	averageLength float64
	best          Best
	items         []scoredItem // of the current segment
}

type scoredItem struct {
	Match
	// damping is the part of BM25's divisor that depends on the item's length.
	damping float64
}

func (s *scorer) score(r *segmentReader) {
	s.items = s.items[:0]
	perTerm := saturation * lengthWeight / s.averageLength
	list := decoder{data: r.items}
	for id := int64(0); list.more(); {
		rise, length := list.pair()
		id += int64(rise)
		s.items = append(s.items, scoredItem{Match{ID: id}, saturation*(1-lengthWeight) + perTerm*float64(length)})
	}
	for i, weight := range s.weights {
		if weight > 0 {
			intact := s.addTerm(r.postings[i], weight)
			r.damaged = r.damaged || !intact
		}
	}
	for _, item := range s.items {
		if item.Score > 0 {
			s.best.Offer(item.Match)
		}
	}
}

// addTerm adds to the score of each item in a term's postings, and reports whether those were intact.
func (s *scorer) addTerm(data []byte, weight float64) bool {
	postings := decoder{data: data}
	for position := uint64(0); postings.more(); {
		rise, count := postings.pair()
		position += rise
		if postings.damaged || position >= uint64(len(s.items)) {
			return false
		}
		item := &s.items[position]
		item.Score += weight * (saturation + 1) * float64(count) / (float64(count) + item.damping)
	}
	return true
}
