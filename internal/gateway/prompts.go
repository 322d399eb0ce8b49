package gateway

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/store"
)

// promptsTimeout bounds how long a slow store delays a start or a reload for the sake of the prompts.
const promptsTimeout = 2 * time.Second

// storePrompts keeps the text of each agent's prompt, because a turn records only its version.
// No turn depends on that text, so a failure is only logged.
func (g *Gateway) storePrompts(ctx context.Context, agents map[string]*agent.Agent) {
	ctx, cancel := context.WithTimeout(ctx, promptsTimeout)
	defer cancel()
	for name, a := range agents {
		if err := g.storePrompt(ctx, a.SystemPrompt()); err != nil {
			g.options.Log.Warn("cannot store an agent's prompt for the console; the next start or reload tries again",
				zap.String("agent", name), zap.Error(err))
		}
	}
}

// storePrompt reads before it writes, so that a start with unchanged prompts commits nothing.
func (g *Gateway) storePrompt(ctx context.Context, p agent.Prompt) error {
	_, err := g.options.Store.Read(ctx).Prompt(p.Version)
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return g.options.Store.Write(ctx, func(tx *store.Tx) error { return tx.AddPrompt(p.Version, g.options.Secrets.String(p.Text)) })
}
