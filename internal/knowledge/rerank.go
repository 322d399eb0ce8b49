package knowledge

import (
	"cmp"
	"context"
	"slices"
)

// Reranker judges how well texts answer a query. It is safe for concurrent use.
type Reranker interface {
	// Name is the same for rerankers whose scores can be compared.
	Name() string
	// Rerank returns a score for each text. Higher is better.
	Rerank(ctx context.Context, query string, texts []string) ([]float64, error)
}

// rerank reorders passages in place. A reranker is sent only the passages
// of the bases that name it, and those change places only among themselves.
func (s *search) rerank(ctx context.Context, passages []Passage) {
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	places := map[string][]int{} // by the reranker's name
	for place, passage := range passages {
		if reranker := s.Base(passage.Base).Reranker; reranker != nil {
			places[reranker.Name()] = append(places[reranker.Name()], place)
		}
	}
	for _, own := range places {
		if err := s.rerankAt(ctx, passages, own); err != nil {
			s.recordFailure(rerankStage, err)
		}
	}
}

// scoreShortening scores texts. Many rerankers take only 512 tokens,
// so while they are refused it cuts the longest in place, to half each time.
func scoreShortening(ctx context.Context, reranker Reranker, query string, texts []string) ([]float64, error) {
	scores, err := reranker.Rerank(ctx, query, texts)
	for limit := maxChunk; isRefusal(err) && limit >= minEmbedded/2; limit /= 2 {
		if !slices.ContainsFunc(texts, func(text string) bool { return len(text) > limit }) {
			continue
		}
		for i, text := range texts {
			texts[i] = text[:cutPoint(text, limit)]
		}
		scores, err = reranker.Rerank(ctx, query, texts)
	}
	return scores, err
}

// rerankAt reorders the passages at these places, which have the same reranker.
func (s *search) rerankAt(ctx context.Context, passages []Passage, places []int) error {
	chosen := make([]Passage, len(places))
	texts := make([]string, len(places))
	for i, place := range places {
		chosen[i] = passages[place]
		texts[i] = s.Base(chosen[i].Base).Masker.String(chosen[i].Title + "\n" + chosen[i].Section + "\n" + chosen[i].Text)
	}
	scores, err := scoreShortening(ctx, s.Base(chosen[0].Base).Reranker, s.maskedQuery(), texts)
	if err != nil {
		return err
	}
	for i := range chosen {
		chosen[i].Score = scores[i]
	}
	slices.SortStableFunc(chosen, func(a, b Passage) int { return cmp.Compare(b.Score, a.Score) })
	for i, place := range places {
		passages[place] = chosen[i]
	}
	return nil
}
