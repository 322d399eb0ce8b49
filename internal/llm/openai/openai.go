// Package openai implements the chat-completions protocol, including the ways in which its servers differ.
package openai

import (
	"context"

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
	s := stream{emit: emit}
	err := p.Post(ctx, wire.Bearer(key), newRequest(p.config, prompt), prompt.Cache, s.read)
	return s.outcome(), err
}

func (p *provider) ListModels(ctx context.Context, key string) ([]string, error) {
	return p.GetModels(ctx, wire.Bearer(key), "models", nil)
}

func (*provider) Protocol() llm.Protocol { return llm.Protocol{} }
