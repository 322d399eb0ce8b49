package store

import (
	"context"
	"iter"
)

// signsPage is how many vectors' signs one query reads.
const signsPage = 4096

// KnowledgeVector is the embedding of a chunk, in two precisions.
type KnowledgeVector struct {
	Chunk  int64
	Signs  []byte
	Vector []byte
}

// UnembeddedKnowledge returns, in order, up to limit chunks of a base whose ids are above after and that have no vector by model.
func (q Queries) UnembeddedKnowledge(base, model string, after int64, limit int) ([]KnowledgeChunk, error) {
	return queryAll(q, scanKnowledgeChunk, selectKnowledgeChunks+`WHERE c.base = $1 AND c.id > $3
		AND NOT EXISTS (SELECT 1 FROM knowledge_vectors v WHERE v.base = $1 AND v.model = $2 AND v.chunk = c.id)
		ORDER BY c.id LIMIT $4`, base, model, after, limit)
}

// CountKnowledgeVectors counts the chunks of a base that any model has embedded.
func (q Queries) CountKnowledgeVectors(base string) (int, error) {
	return queryOne(q, scanValue[int], `SELECT count(*) FROM knowledge_vectors WHERE base = $1 AND length(signs) > 0`, base)
}

// KnowledgeSigns yields the vectors of a base that model made, with their signs only.
func (q Queries) KnowledgeSigns(base, model string) iter.Seq2[KnowledgeVector, error] {
	return paged(func(last KnowledgeVector) ([]KnowledgeVector, error) {
		return queryAll(q, func(v *KnowledgeVector) []any { return []any{&v.Chunk, &v.Signs} },
			`SELECT chunk, signs FROM knowledge_vectors WHERE base = $1 AND model = $2 AND chunk > $3 ORDER BY chunk LIMIT $4`,
			base, model, last.Chunk, signsPage)
	})
}

// KnowledgeVector returns the full vector of a chunk, or nil.
func (q Queries) KnowledgeVector(chunk int64) ([]byte, error) {
	return optional(queryOne(q, scanValue[[]byte], `SELECT vector FROM knowledge_vectors WHERE chunk = $1`, chunk))
}

// SaveKnowledgeVectors stores vectors that model made, in place of any that their chunks have.
func (ix Indexer) SaveKnowledgeVectors(ctx context.Context, base, model string, vectors []KnowledgeVector) error {
	size := func(v KnowledgeVector) int { return len(v.Vector) }
	return writeRows(ctx, ix, vectors, size, func(tx *Tx, v KnowledgeVector) error {
		return tx.exec(`INSERT INTO knowledge_vectors (chunk, base, model, signs, vector) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (chunk) DO UPDATE SET model = excluded.model, signs = excluded.signs, vector = excluded.vector`,
			v.Chunk, base, model, v.Signs, v.Vector)
	})
}
