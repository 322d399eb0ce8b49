package gateway

import (
	"context"
	"fmt"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/damage"
)

// Warnings names what is wrong but leaves the process ready.
func (g *Gateway) Warnings(ctx context.Context) []string { return g.WarningsOf(ctx, nil) }

// WarningsOf is Warnings, less those of the bots that the filter leaves out.
func (g *Gateway) WarningsOf(ctx context.Context, bots chat.BotFilter) []string {
	return append(g.modelWarnings(ctx, bots), damage.Warnings(g.options.Store.Read(ctx))...)
}

// modelWarnings names the models that are failing, and the bots whose turns wait for one. The process is ready all the
// same: it stores messages and answers them later, and otherwise every replica would be taken out of service at once.
func (g *Gateway) modelWarnings(ctx context.Context, bots chat.BotFilter) []string {
	var warnings []string
	if g.options.FailingModels != nil {
		for _, m := range g.options.FailingModels() {
			warnings = append(warnings, fmt.Sprintf("model %s: failing for %v (%s)", m.Name, time.Since(m.Since).Round(time.Second), m.Kind))
		}
	}
	waiting, _ := g.options.Store.Read(ctx).ModelWaitBacklogs() // Problems reports a failing store
	for _, backlog := range waiting {
		if !bots.Matches(backlog.Bot) {
			continue
		}
		warnings = append(warnings, fmt.Sprintf("bot %s: turns that wait for a model that is down: %d", backlog.Bot, backlog.Count))
	}
	return warnings
}
