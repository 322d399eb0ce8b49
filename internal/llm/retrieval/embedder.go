// Package retrieval calls the two kinds of model that help a search: embedding models and rerankers.
package retrieval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
)

const (
	maxResponse = 8 << 20
	// maxDimensions is twice the length of the longest vectors in common use.
	maxDimensions = 8192
)

// Embedder calls an OpenAI-compatible /embeddings. It is safe for concurrent use.
type Embedder struct {
	config   llm.Config
	endpoint *wire.Endpoint
	// failures chooses the key, so that each failure moves on to the next one.
	failures atomic.Uint32
}

// NewEmbedder returns an embedder for a model. Its idle sockets close by themselves.
func NewEmbedder(config llm.Config) *Embedder {
	return &Embedder{config: config, endpoint: wire.NewEndpoint(config, "embeddings")}
}

// Name returns the provider's name for the model.
func (e *Embedder) Name() string { return e.config.Name }

type embeddingRequest struct {
	Model          string   `json:"model"`
	Input          []string `json:"input"`
	EncodingFormat string   `json:"encoding_format"`
}

type embeddingResponse struct {
	Data []struct {
		Index     int       `json:"index"`
		Embedding []float32 `json:"embedding"`
	} `json:"data"`
}

// Embed returns a vector for each text, all of one length. A server's refusal is an [*llm.Error].
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	var key string
	if keys := e.config.APIKeys; len(keys) > 0 {
		key = keys[e.failures.Load()%uint32(len(keys))]
	}
	span := e.config.StartSpan(ctx, "embeddings")
	defer span.End()
	var response embeddingResponse
	if err := post(ctx, e.endpoint, key, embeddingRequest{Model: e.config.Name, Input: texts, EncodingFormat: "float"}, &response); err != nil {
		e.failures.Add(1)
		span.Fail(string(cmp.Or(llm.KindOf(err), llm.NoResponse)))
		return nil, err
	}
	if len(response.Data) != len(texts) {
		return nil, fmt.Errorf("it gave %d vectors for %d texts", len(response.Data), len(texts))
	}
	vectors := make([][]float32, len(texts))
	for _, item := range response.Data {
		if item.Index < 0 || item.Index >= len(texts) || vectors[item.Index] != nil {
			return nil, errors.New("its vectors are not numbered as the texts are")
		}
		if size := len(item.Embedding); size == 0 || size > maxDimensions || size != len(response.Data[0].Embedding) {
			return nil, fmt.Errorf("it gave a vector of %d dimensions; all must have the same number, up to %d", size, maxDimensions)
		}
		vectors[item.Index] = item.Embedding
	}
	return vectors, nil
}

// post sends a request and decodes the response. Its errors do not hold the key.
func post(ctx context.Context, endpoint *wire.Endpoint, key string, request, response any) error {
	err := endpoint.Post(ctx, wire.Bearer(key), request, nil, func(body io.Reader) error {
		if err := json.NewDecoder(io.LimitReader(body, maxResponse)).Decode(response); err != nil {
			return fmt.Errorf("its answer cannot be read: %w", err)
		}
		return nil
	})
	if failure, ok := errors.AsType[*llm.Error](err); ok && key != "" {
		failure.Detail = strings.ReplaceAll(failure.Detail, key, "***")
	}
	return err
}
