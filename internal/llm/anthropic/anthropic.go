// Package anthropic implements the Messages protocol.
package anthropic

import (
	"context"
	"net/http"
	"net/url"
	"path"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
)

type provider struct {
	*wire.Endpoint
	config llm.Config
}

// New returns the provider for a model behind the Messages API. Vendors give
// its base URL with and without /v1, and either will do.
func New(config llm.Config) llm.Provider {
	return &provider{Endpoint: wire.NewEndpoint(config, route(config, "messages")), config: config}
}

// route returns the path of a resource under the model's base URL.
func route(config llm.Config, resource string) string {
	if base, err := url.Parse(config.BaseURL); err == nil && path.Base(base.Path) == "v1" {
		return resource
	}
	return "v1/" + resource
}

func newHeader(key string) http.Header {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if key != "" {
		header.Set("X-Api-Key", key)
	}
	return header
}

func (p *provider) Send(ctx context.Context, prompt llm.Prompt, key string, emit func(llm.Delta)) (llm.Outcome, error) {
	s := newStream(emit)
	err := p.Post(ctx, newHeader(key), newRequest(p.config, prompt), prompt.Cache, s.read)
	return s.outcome(), err
}

// ListModels asks for the largest page, since the default one holds only 20 models.
func (p *provider) ListModels(ctx context.Context, key string) ([]string, error) {
	return p.GetModels(ctx, newHeader(key), route(p.config, "models"), url.Values{"limit": {"1000"}})
}

func (*provider) Protocol() llm.Protocol {
	return llm.Protocol{ReasoningBoundToHistory: true, StrictCallIDs: true}
}
