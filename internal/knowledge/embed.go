package knowledge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatewayd/internal/llm"
	"gatewayd/internal/store"
)

const (
	// embedBatch is the most inputs that every provider takes in one request.
	embedBatch   = 10
	embedTimeout = 2 * time.Minute
	// minEmbedded is the size in bytes below which a refused text is not shortened further.
	minEmbedded = 300
)

// Embedder turns texts into vectors. It is safe for concurrent use.
type Embedder interface {
	// Name identifies the model. When it changes, every chunk is embedded again.
	Name() string
	// Embed returns a vector for each text, all of one length.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Embed gives a vector to each chunk of a base that lacks one. Nothing else may sync the base meanwhile.
func Embed(ctx context.Context, indexer store.Indexer, base *Base) error {
	job := embeddingJob{indexer: indexer, base: base}
	for {
		done, err := job.run(ctx, time.Now().Add(embeddingTime))
		if done || err != nil {
			return err
		}
	}
}

// An embeddingJob gives vectors to the chunks of a base that lack one.
type embeddingJob struct {
	indexer store.Indexer
	base    *Base
	// dimensions is the length of the model's vectors, or zero until the model has been asked.
	dimensions int
}

// run embeds chunks until none is left, or until the deadline has passed.
func (j *embeddingJob) run(ctx context.Context, deadline time.Time) (done bool, err error) {
	if j.dimensions == 0 {
		if err := j.probe(ctx); err != nil {
			return false, err
		}
	}
	model := vectorModel(j.base.Embedder, j.dimensions)
	for after := int64(0); time.Now().Before(deadline); {
		chunks, err := j.indexer.Read(ctx).UnembeddedKnowledge(j.base.Name, model, after, embedBatch)
		if err != nil || len(chunks) == 0 {
			return err == nil, err
		}
		vectors, err := j.embedChunks(ctx, chunks)
		if err != nil {
			return false, err
		}
		if err := j.indexer.SaveKnowledgeVectors(ctx, j.base.Name, model, vectors); err != nil {
			return false, err
		}
		after = chunks[len(chunks)-1].ID
	}
	return false, nil
}

// probe checks that the model works, and learns the length of its vectors.
func (j *embeddingJob) probe(ctx context.Context) error {
	_, err := j.embed(ctx, "test")
	return err
}

func (j *embeddingJob) embed(ctx context.Context, texts ...string) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	vectors, err := j.base.Embedder.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	before := j.dimensions
	j.dimensions = len(vectors[0])
	if before != 0 && before != j.dimensions {
		return nil, fmt.Errorf("its vectors had %d dimensions and now have %d, so all will be made again", before, j.dimensions)
	}
	return vectors, nil
}

func (j *embeddingJob) embedChunks(ctx context.Context, chunks []store.KnowledgeChunk) ([]store.KnowledgeVector, error) {
	texts := make([]string, len(chunks))
	for i, chunk := range chunks {
		texts[i] = j.base.Masker.String(chunk.SearchText())
	}
	vectors, err := j.embed(ctx, texts...)
	if isRefusal(err) {
		vectors, err = j.embedSingly(ctx, texts)
	}
	if err != nil {
		return nil, err
	}
	stored := make([]store.KnowledgeVector, len(chunks))
	for i, chunk := range chunks {
		stored[i] = quantize(chunk.ID, vectors[i])
	}
	return stored, nil
}

// embedSingly embeds texts of which the model refuses some. Many models take only 512 tokens, so it halves a
// refused text until it is taken. One that is never taken gets no vector, and is found by its words alone.
func (j *embeddingJob) embedSingly(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		one, err := j.embed(ctx, text)
		for isRefusal(err) && len(text) > minEmbedded {
			text = text[:cutPoint(text, len(text)/2)]
			one, err = j.embed(ctx, text)
		}
		switch {
		case isRefusal(err):
			if err := j.probe(ctx); err != nil { // the model refuses everything, so the text is not at fault
				return nil, err
			}
		case err != nil:
			return nil, err
		default:
			vectors[i] = one[0]
		}
	}
	return vectors, nil
}

// isRefusal reports whether the model objected to what it was sent.
func isRefusal(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && slices.Contains([]llm.ErrorKind{llm.BadRequest, llm.Overflow, llm.Moderation}, failure.Kind)
}
