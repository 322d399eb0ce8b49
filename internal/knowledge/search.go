package knowledge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/fulltext"
	"gatewayd/internal/store"
)

const (
	// MaxResults is the most passages that a search returns.
	MaxResults = 100
	// maxQuery is how many bytes of a query are used.
	maxQuery = 2000
	// candidates is the least length of each ranking. checkedCandidates leaves more room, for documents that the asker may not open.
	candidates        = 50
	checkedCandidates = 200
	// fusionOffset is the usual constant of reciprocal rank fusion.
	fusionOffset = 60
	// reranked is the least number of passages that a reranker chooses from.
	reranked = 20
	// serviceTimeout is how long a search waits for an embedding, and again for a reranker.
	serviceTimeout = 5 * time.Second
	// accessTimeout is how long a search waits to learn what the asker may open.
	accessTimeout = 20 * time.Second
)

// Results is the outcome of a search.
type Results struct {
	Passages []Passage
	// Withheld says, by name, why bases were not searched for this asker.
	Withheld map[string]error
	// Incomplete names the searched bases that have never been synced to the end, or whose last sync had problems.
	Incomplete []string
	// Failures are those of services without which the search went on.
	Failures []Failure
}

// Failure is the error of a stage that a search went on without.
type Failure struct {
	Stage Stage
	Err   error
}

func (f Failure) Error() string { return fmt.Sprintf("%s: %v", f.Stage, f.Err) }

// Search returns up to limit passages for a query, best first, from the bases that the asker may search.
func (l Library) Search(ctx context.Context, asker Asker, query string, limit int) (Results, error) {
	defer l.metrics.observeSearch(time.Now())
	s := search{
		Library: l, store: l.Queries(ctx), asker: asker,
		query: query[:cutPoint(query, maxQuery)], results: Results{Withheld: map[string]error{}},
	}
	s.Bases = nil
	for _, base := range l.Bases {
		if err := base.admit(ctx, asker); err != nil {
			s.results.Withheld[base.Name] = err
			continue
		}
		record, err := s.store.KnowledgeBase(base.Name)
		if err != nil {
			return Results{}, err
		}
		if record.Synced.IsZero() || len(record.Report.Problems) > 0 {
			s.results.Incomplete = append(s.results.Incomplete, base.Name)
		}
		s.Bases = append(s.Bases, base)
	}
	err := s.run(ctx, min(limit, MaxResults))
	return s.results, err
}

// A search holds the state of one search. Its library has only the bases that admit the asker.
type search struct {
	Library
	store   store.Queries
	asker   Asker
	query   string
	results Results
}

func (s *search) run(ctx context.Context, limit int) error {
	length := max(candidates, limit)
	if s.checksAccess() {
		length = max(checkedCandidates, limit)
	}
	byTerms, err := s.rankByTerms(ctx, length)
	if err != nil {
		return err
	}
	byMeaning, err := s.rankByMeaning(ctx, length)
	if err != nil {
		return err
	}
	matches := byTerms
	if len(byMeaning) > 0 {
		matches = fuse(append(byMeaning, byTerms))
	}
	wanted := limit
	if slices.ContainsFunc(s.Bases, func(b *Base) bool { return b.Reranker != nil }) {
		wanted = max(reranked, limit)
	}
	passages, err := s.load(ctx, matches, wanted)
	if err != nil {
		return err
	}
	s.rerank(ctx, passages)
	s.results.Passages = passages[:min(len(passages), limit)]
	return nil
}

// maskedQuery returns the query as an embedding model or a reranker may see it.
func (s *search) maskedQuery() string {
	query := s.query
	for _, base := range s.Bases {
		query = base.Masker.String(query)
	}
	return query
}

func (s *search) rankByTerms(ctx context.Context, limit int) ([]fulltext.Match, error) {
	query := fulltext.ParseQuery(s.query)
	var buckets []fulltext.Bucket
	for _, base := range s.Bases {
		own, err := s.store.KnowledgeBuckets(base.Name, query)
		if err != nil {
			return nil, err
		}
		buckets = append(buckets, own...)
	}
	matches, damaged := query.Rank(buckets, limit)
	for _, segment := range damaged {
		s.recordFailure(indexStage, fmt.Errorf("segment %d is damaged", segment))
		if s.repair != nil {
			s.repair(ctx, segment)
		}
	}
	return matches, nil
}

// rankByMeaning returns a ranking for each embedding model that works and has vectors.
func (s *search) rankByMeaning(ctx context.Context, limit int) ([][]fulltext.Match, error) {
	var rankings [][]fulltext.Match
	var asked []string
	for _, base := range s.Bases {
		if base.Embedder == nil || slices.Contains(asked, base.Embedder.Name()) {
			continue
		}
		asked = append(asked, base.Embedder.Name())
		ranking, err := s.rankWith(ctx, base.Embedder, limit)
		if err != nil {
			return nil, err
		}
		if len(ranking) > 0 {
			rankings = append(rankings, ranking)
		}
	}
	return rankings, nil
}

// rankWith ranks the chunks of all bases that use this embedder.
func (s *search) rankWith(ctx context.Context, embedder Embedder, limit int) ([]fulltext.Match, error) {
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	vectors, err := embedder.Embed(ctx, []string{s.maskedQuery()})
	if err != nil {
		s.recordFailure(embeddingStage, err)
		return nil, nil
	}
	best := fulltext.Best{Limit: limit}
	for _, base := range s.Bases {
		if base.Embedder == nil || base.Embedder.Name() != embedder.Name() {
			continue
		}
		matches, err := nearest(s.store, base.Name, vectorModel(embedder, len(vectors[0])), vectors[0], limit)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			best.Offer(match)
		}
	}
	return best.Matches(), nil
}

// fuse merges rankings by the places in them, since their scores cannot be compared.
func fuse(rankings [][]fulltext.Match) []fulltext.Match {
	scores := map[int64]float64{}
	for _, ranking := range rankings {
		for place, match := range ranking {
			scores[match.ID] += 1 / float64(fusionOffset+place+1)
		}
	}
	best := fulltext.Best{Limit: len(scores)}
	for id, score := range scores {
		best.Offer(fulltext.Match{ID: id, Score: score})
	}
	return best.Matches()
}

// load returns the passages of the first matches, up to limit, that are live and that the asker may open.
func (s *search) load(ctx context.Context, matches []fulltext.Match, limit int) ([]Passage, error) {
	batchSize := limit
	if s.checksAccess() { // a check is a call to another server, so all matches share one
		batchSize = len(matches)
	}
	var passages []Passage
	for batch := range slices.Chunk(matches, max(batchSize, 1)) {
		loaded, err := s.loadBatch(ctx, batch)
		if err != nil {
			return nil, err
		}
		passages = append(passages, loaded...)
		if len(passages) >= limit {
			return passages[:limit], nil
		}
	}
	return passages, nil
}

func (s *search) loadBatch(ctx context.Context, matches []fulltext.Match) ([]Passage, error) {
	var passages []Passage
	var documents []store.KnowledgeDocument // of each passage
	for _, match := range matches {
		chunk, err := s.store.KnowledgeChunk(match.ID)
		if errors.Is(err, store.ErrNotFound) { // a sync is adding or deleting its document
			continue
		}
		if err != nil {
			return nil, err
		}
		passages = append(passages, passageOf(chunk, match.Score))
		documents = append(documents, chunk.Document)
	}
	allowed := s.openable(ctx, documents)
	var shown []Passage
	for i, passage := range passages {
		if slices.Contains(allowed, documents[i].ID) {
			shown = append(shown, passage)
		}
	}
	return shown, nil
}

func (s *search) checksAccess() bool {
	return !s.asker.Operator && slices.ContainsFunc(s.Bases, (*Base).Guarded)
}

// openable returns the ids of the documents that the asker may be shown. It records a base that cannot say as withheld.
func (s *search) openable(ctx context.Context, documents []store.KnowledgeDocument) []int64 {
	ctx, cancel := context.WithTimeout(ctx, accessTimeout)
	defer cancel()
	var allowed []int64
	for _, base := range s.Bases {
		ids, err := base.openable(ctx, s.asker, documents)
		switch {
		case errors.Is(err, ErrNotConnected):
			s.results.Withheld[base.Name] = err
		case err != nil:
			s.results.Withheld[base.Name] = fmt.Errorf("what the asker may open could not be checked: %w", err)
			s.recordFailure(permissionStage, err)
		default:
			allowed = append(allowed, ids...)
		}
	}
	return allowed
}

// recordFailure records the failure of a stage that the search goes on without.
func (s *search) recordFailure(stage Stage, err error) {
	s.results.Failures = append(s.results.Failures, Failure{stage, err})
	s.metrics.countFailure(stage)
	if s.log != nil {
		s.log.Warn("a knowledge search went on after a failure", zap.String("stage", string(stage)), zap.Error(err))
	}
}
