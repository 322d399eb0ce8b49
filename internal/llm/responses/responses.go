// Package responses implements OpenAI's Responses protocol. It keeps no state on the server: every request
// holds the whole conversation, with the model's reasoning in its encrypted form.
package responses

import (
	"context"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
)

type provider struct {
	*wire.Endpoint
	config llm.Config
}

// New returns the provider for a model behind the Responses API.
func New(config llm.Config) llm.Provider {
	return &provider{Endpoint: wire.NewEndpoint(config, "responses"), config: config}
}

func (p *provider) Send(ctx context.Context, prompt llm.Prompt, key string, emit func(llm.Delta)) (llm.Outcome, error) {
	s := stream{emit: emit}
	err := p.Post(ctx, wire.Bearer(key), newRequest(p.config, prompt), prompt.Cache, s.read)
	outcome := s.outcome()
	// llama.cpp reports an answer that its cap cut short as completed.
	if prompt.MaxTokens > 0 && outcome.Usage.Output >= prompt.MaxTokens {
		outcome.Truncated = true
	}
	return outcome, err
}

func (p *provider) ListModels(ctx context.Context, key string) ([]string, error) {
	return p.GetModels(ctx, wire.Bearer(key), "models", nil)
}

func (*provider) Protocol() llm.Protocol { return llm.Protocol{} }
