// Package openai implements the chat-completions protocol, including the ways in which its servers differ.
package openai

import (
	"context"
	"net/http"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
)

type provider struct {
	*wire.Endpoint
	config llm.Config
}

// New returns the provider for an OpenAI-compatible model.
func New(config llm.Config) llm.Provider {
	return &provider{Endpoint: wire.NewEndpoint(config, "chat/completions"), config: config}
}

func (p *provider) Send(ctx context.Context, prompt llm.Prompt, key string, emit func(llm.Delta)) (llm.Outcome, error) {
	header := http.Header{}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	s := stream{emit: emit}
	err := p.Post(ctx, header, newRequest(p.config, prompt), s.read)
	return s.outcome(), err
}

func (*provider) Protocol() llm.Protocol { return llm.Protocol{} }
