package knowledge

import (
	"fmt"
	"math"

	"gatewayd/internal/fulltext"
	"gatewayd/internal/store"
)

// shortlist is how many chunks are chosen by the signs of their vectors, and then compared in full.
const shortlist = 200

// vectorModel names the vectors that can be compared with one another.
func vectorModel(embedder Embedder, dimensions int) string {
	return fmt.Sprintf("%s/%d", embedder.Name(), dimensions)
}

// quantize returns a vector as it is stored: with one bit for each dimension, and with one byte.
func quantize(chunk int64, vector []float32) store.KnowledgeVector {
	stored := store.KnowledgeVector{Chunk: chunk, Signs: make([]byte, (len(vector)+7)/8), Vector: make([]byte, len(vector))}
	largest := math.SmallestNonzeroFloat32
	for _, value := range vector {
		largest = max(largest, math.Abs(float64(value)))
	}
	for i, value := range vector {
		if value > 0 {
			stored.Signs[i/8] |= 1 << (i % 8)
		}
		stored.Vector[i] = byte(int8(math.Round(float64(value) / largest * math.MaxInt8)))
	}
	return stored
}

// nearest returns the chunks of a base whose vectors are closest to query, best first. It holds one page of signs at a time.
func nearest(q store.Queries, base, model string, query []float32, limit int) ([]fulltext.Match, error) {
	sums := signSums(query)
	roughly := fulltext.Best{Limit: max(shortlist, limit)}
	for stored, err := range q.KnowledgeSigns(base, model) {
		if err != nil {
			return nil, err
		}
		if len(stored.Signs) != len(sums) {
			continue
		}
		var score float32
		for i, signs := range stored.Signs {
			score += sums[i][signs]
		}
		roughly.Offer(fulltext.Match{ID: stored.Chunk, Score: float64(score)})
	}
	best := fulltext.Best{Limit: limit}
	for _, match := range roughly.Matches() {
		vector, err := q.KnowledgeVector(match.ID)
		if err != nil {
			return nil, err
		}
		if len(vector) == len(query) {
			best.Offer(fulltext.Match{ID: match.ID, Score: cosine(query, vector)})
		}
	}
	return best.Matches(), nil
}

// signSums returns, for each byte of a vector's signs and each value of that byte, the sum of the query's dimensions whose bits are set.
func signSums(query []float32) [][256]float32 {
	sums := make([][256]float32, (len(query)+7)/8)
	for i, value := range query {
		for signs := range 256 {
			if signs&(1<<(i%8)) != 0 {
				sums[i/8][signs] += value
			}
		}
	}
	return sums
}

func cosine(query []float32, stored []byte) float64 {
	var product, queryNorm, storedNorm float64
	for i, value := range query {
		x, y := float64(value), float64(int8(stored[i]))
		product += x * y
		queryNorm += x * x
		storedNorm += y * y
	}
	if product == 0 {
		return 0
	}
	return product / math.Sqrt(queryNorm*storedNorm)
}
