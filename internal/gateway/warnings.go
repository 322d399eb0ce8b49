package gateway

import (
	"context"
	"fmt"
	"time"

	"gatewayd/internal/gateway/damage"
)

// Warnings names what is wrong but leaves the process ready.
func (g *Gateway) Warnings(ctx context.Context) []string {
	return append(g.modelWarnings(ctx), damage.Warnings(g.options.Store.Read(ctx))...)
}

// modelWarnings names the models that are failing, and the bots whose turns wait for one. The process is ready all the
// same: it stores messages and answers them later, and otherwise every replica would be taken out of service at once.
func (g *Gateway) modelWarnings(ctx context.Context) []string {
	var warnings []string
	if g.options.FailingModels != nil {
		for _, m := range g.options.FailingModels() {
			warnings = append(warnings, fmt.Sprintf("model %s: failing for %v (%s)", m.Name, time.Since(m.Since).Round(time.Second), m.Kind))
		}
	}
	waiting, _ := g.options.Store.Read(ctx).ModelWaitBacklogs() // Problems reports a failing store
	for _, backlog := range waiting {
		warnings = append(warnings, fmt.Sprintf("bot %s: turns that wait for a model that is down: %d", backlog.Bot, backlog.Count))
	}
	return warnings
}
