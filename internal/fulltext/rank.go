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
	segments := map[int64]map[int][]byte{}
	for _, bucket := range buckets {
		if segments[bucket.Segment] == nil {
			segments[bucket.Segment] = map[int][]byte{}
		}
		segments[bucket.Segment][bucket.Number] = bucket.Data
	}
	ids := slices.Sorted(maps.Keys(segments))
	totals := statistics{itemsWith: make([]int, len(q.terms))}
	readers := make([]segmentReader, len(ids))
	for i, id := range ids {
		readers[i] = q.read(segments[id], &totals)
	}
	weights := q.weights(totals)
	averageLength := max(1, float64(totals.length)/float64(max(1, totals.items)))
	best := Best{Limit: limit}
	for i := range readers {
		readers[i].score(weights, averageLength, &best)
		if readers[i].damaged {
			damaged = append(damaged, ids[i])
		}
	}
	return best.Matches(), damaged
}

// statistics are counted over all segments.
type statistics struct {
	items     int
	length    uint64
	itemsWith []int // for each term of the query
}

// weights returns the weight of each term: the rarer it is, the more it counts.
func (q Query) weights(totals statistics) []float64 {
	weights := make([]float64, len(q.terms))
	for i, term := range q.terms {
		with := float64(min(totals.itemsWith[i], totals.items))
		rarity := math.Log((float64(totals.items) - with + 0.5) / (with + 0.5))
		weights[i] = term.weight * max(rarity, minRarity)
	}
	return weights
}

// A segmentReader holds what a query needs of one segment.
type segmentReader struct {
	items    []byte
	count    int
	postings [][]byte // for each term of the query
	damaged  bool
}

// read finds the query's terms in the buckets of a segment, and adds the segment to totals.
func (q Query) read(buckets map[int][]byte, totals *statistics) segmentReader {
	r := segmentReader{items: buckets[itemsBucket], postings: make([][]byte, len(q.terms))}
	items := decoder{data: r.items}
	for items.more() {
		items.uvarint()
		totals.length += items.uvarint()
		r.count++
	}
	totals.items += r.count
	r.damaged = items.damaged || r.count == 0
	for i, term := range q.terms {
		bucket := decoder{data: buckets[bucketOf(term.hash)]}
		count, postings := bucket.findTerm(term.hash)
		totals.itemsWith[i] += count
		r.postings[i] = postings
		r.damaged = r.damaged || bucket.damaged
	}
	return r
}

// score offers each item of the segment that has one of the terms to best.
func (r *segmentReader) score(weights []float64, averageLength float64, best *Best) {
	type scoredItem struct {
		Match
		damping float64
	}
	items := make([]scoredItem, r.count)
	list := decoder{data: r.items}
	id := int64(0)
	for i := range items {
		id += int64(list.uvarint())
		items[i].ID = id
		items[i].damping = saturation * (1 - lengthWeight + lengthWeight*float64(list.uvarint())/averageLength)
	}
	for i, weight := range weights {
		postings := decoder{data: r.postings[i]}
		for position := uint64(0); postings.more(); {
			position += postings.uvarint()
			count := float64(postings.uvarint())
			if postings.damaged || position >= uint64(len(items)) {
				r.damaged = true
				break
			}
			item := &items[position]
			item.Score += weight * count * (saturation + 1) / (count + item.damping)
		}
	}
	for _, item := range items {
		if item.Score > 0 {
			best.Offer(item.Match)
		}
	}
}
