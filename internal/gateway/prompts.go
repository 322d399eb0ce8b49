package gateway

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// promptsTimeout bounds how long a slow store delays a start or a reload for the sake of the prompts.
const promptsTimeout = 2 * time.Second

// storePrompts keeps the text of each agent's prompt, because a turn records only its version.
// No turn depends on that text, so a failure is only logged.
func (g *Gateway) storePrompts(ctx context.Context, setup Setup) {
	ctx, cancel := context.WithTimeout(ctx, promptsTimeout)
	defer cancel()
	for name, a := range setup.Agents {
		if err := g.storePrompt(ctx, a.SystemPrompt(), setup.botsOf(name)); err != nil {
			g.options.Log.Warn("cannot store an agent's prompt for the console; the next start or reload tries again",
				zap.String("agent", name), zap.Error(err))
		}
	}
}

// storePrompt reads before it writes, so that a start with unchanged prompts commits nothing.
func (g *Gateway) storePrompt(ctx context.Context, p agent.Prompt, bots []chat.BotID) error {
	stored, err := g.options.Store.Read(ctx).Prompt(p.Version)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	newBots := slices.DeleteFunc(bots, func(bot chat.BotID) bool { return slices.Contains(stored.Bots, bot) })
	if len(newBots) == 0 {
		return nil
	}
	text := g.options.Secrets.String(p.Text)
	return g.options.Store.Write(ctx, func(tx *store.Tx) error { return tx.AddPrompt(p.Version, text, newBots) })
}

// botsOf returns the bots for which an agent answers or runs tasks.
func (s Setup) botsOf(agentName string) (names []chat.BotID) {
	isOrDelegatesTo := func(own string) bool {
		a := s.Agents[own]
		return own == agentName || (a != nil && slices.Contains(a.Config().Delegates, agentName))
	}
	for name, bot := range s.Bots {
		if slices.ContainsFunc(bot.Config.AgentNames(), isOrDelegatesTo) {
			names = append(names, name)
		}
	}
	return names
}
