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
	route := "v1/messages"
	if base, err := url.Parse(config.BaseURL); err == nil && path.Base(base.Path) == "v1" {
		route = "messages"
	}
	return &provider{Endpoint: wire.NewEndpoint(config, route), config: config}
}

func (p *provider) Send(ctx context.Context, prompt llm.Prompt, key string, emit func(llm.Delta)) (llm.Outcome, error) {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if key != "" {
		header.Set("X-Api-Key", key)
	}
	s := newStream(emit)
	err := p.Post(ctx, header, newRequest(p.config, prompt), s.read)
	return s.outcome(), err
}

func (*provider) Protocol() llm.Protocol {
	return llm.Protocol{ReasoningBoundToHistory: true, StrictCallIDs: true}
}
