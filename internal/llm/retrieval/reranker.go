package retrieval

import (
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
)

// Reranker calls a /rerank route in the form that Cohere, Jina and vLLM share. It is safe for concurrent use.
type Reranker struct {
	url, model, key string
	endpoint        *wire.Endpoint
}

// NewReranker returns a reranker at a whole URL. The model and the key may be empty.
func NewReranker(url, model, key string) *Reranker {
	return &Reranker{url: url, model: model, key: key, endpoint: wire.NewEndpoint(llm.Config{BaseURL: url}, "")}
}

// Name returns the URL and the model.
func (r *Reranker) Name() string { return r.url + " " + r.model }

type rerankRequest struct {
	Model     string   `json:"model,omitempty"`
	Query     string   `json:"query"`
	Documents []string `json:"documents"`
	TopN      int      `json:"top_n"`
}

type rerankResponse struct {
	Results []struct {
		Index int     `json:"index"`
		Score float64 `json:"relevance_score"`
	} `json:"results"`
}

// Rerank returns a score for each text. Higher is better.
func (r *Reranker) Rerank(ctx context.Context, query string, texts []string) ([]float64, error) {
	var response rerankResponse
	if err := post(ctx, r.endpoint, r.key, rerankRequest{Model: r.model, Query: query, Documents: texts, TopN: len(texts)}, &response); err != nil {
		return nil, err
	}
	if len(response.Results) != len(texts) {
		return nil, fmt.Errorf("it gave %d results for %d texts", len(response.Results), len(texts))
	}
	scores := make([]float64, len(texts))
	seen := make([]bool, len(texts))
	for _, result := range response.Results {
		if result.Index < 0 || result.Index >= len(texts) || seen[result.Index] {
			return nil, errors.New("its results are not numbered as the texts are")
		}
		scores[result.Index] = result.Score
		seen[result.Index] = true
	}
	return scores, nil
}
