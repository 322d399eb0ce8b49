// Package gateway joins bots to agents through the store, and owns the order in
// which the parts start and stop.
//
// A message goes from an adapter through admission into the inbox, from there
// through a turn into the outbox, and back to the adapter. Each step is a subpackage.
package gateway

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/inbox"
	"gatewayd/internal/gateway/outbox"
	"gatewayd/internal/gateway/schedules"
	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
)

// minFlush is the time that the outbox gets in a shutdown even if turns used up the drain.
const minFlush = 3 * time.Second

// Options are what a [Gateway] keeps for its whole life.
type Options struct {
	Config Config
	Store  *store.Store
	// Workspaces is the absolute path under which conversations have their private folders.
	Workspaces string
	// Connections, if set, is told where to find the bots.
	Connections *accounts.Service
	// Secrets are kept out of transcripts and replies.
	Secrets     *redact.Redactor
	Log         *zap.Logger
	Registerer  prometheus.Registerer
	PoolMetrics *executor.Metrics
}

// Setup is what can change while it runs.
type Setup struct {
	Bots   map[chat.BotID]Bot
	Agents map[string]*agent.Agent
}

// Bot is an adapter and the settings that go with it.
type Bot struct {
	Platform string
	Config   bots.Config
	Adapter  chat.Adapter
	// OperatorOwned marks a bot whose chats are all direct chats with the operator.
	OperatorOwned bool
}

// Gateway is a running set of bots.
type Gateway struct {
	options  Options
	metrics  metrics
	runner   *turns.Runner
	clock    *schedules.Scheduler
	pulse    *pulse
	stopping atomic.Bool

	changing sync.Mutex // held throughout Apply and Shutdown
	roster   atomic.Pointer[roster]
}

type metrics struct {
	admission *inbox.Metrics
	turns     *turns.Metrics
	outbox    *outbox.Metrics
}

// Start connects the bots and takes up any work that an earlier process left.
// Only Shutdown ends the gateway.
func Start(ctx context.Context, o Options, setup Setup) (*Gateway, error) {
	g := &Gateway{options: o, metrics: metrics{
		admission: inbox.NewMetrics(o.Registerer), turns: turns.NewMetrics(o.Registerer), outbox: outbox.NewMetrics(o.Registerer),
	}}
	g.roster.Store(&roster{})
	if o.Connections != nil {
		o.Connections.Attach(g.Bot)
	}
	g.pulse = startPulse(ctx, o.Store.Write)
	o.Registerer.MustRegister(newBacklogs(g))
	err := g.Apply(ctx, setup)
	g.runner = turns.Start(ctx, turns.Options{
		Workers: o.Config.Workers, Bots: g.Bot, Store: o.Store, Log: o.Log, Metrics: g.metrics.turns, PoolMetrics: o.PoolMetrics,
	})
	g.clock = schedules.Start(ctx, schedules.Options{Bots: g.Bot, Store: o.Store, Log: o.Log, Registerer: o.Registerer, PoolMetrics: o.PoolMetrics})
	if err != nil {
		g.Shutdown(ctx)
		return nil, err
	}
	return g, nil
}

// Bot returns the bot with this name as it is now configured, or nil.
func (g *Gateway) Bot(name chat.BotID) *bots.Bot { return (*g.roster.Load())[name].Bot }

// Bots returns all bots, by name.
func (g *Gateway) Bots() (all []*bots.Bot) {
	current := *g.roster.Load()
	for _, name := range slices.Sorted(maps.Keys(current)) {
		all = append(all, current[name].Bot)
	}
	return all
}

// Webhook returns the handler of a bot's signed events, or nil if it takes none.
func (g *Gateway) Webhook(name chat.BotID) http.Handler {
	var handler http.Handler
	if b := g.Bot(name); b != nil {
		handler, _ = b.Adapter.(http.Handler)
	}
	return handler
}

// Shutdown stops taking events, lets turns finish within the drain timeout,
// flushes the outbox and closes every pool for good. When ctx ends it stops
// waiting. Whatever it cuts short resumes at the next start.
func (g *Gateway) Shutdown(ctx context.Context) {
	g.stopping.Store(true)
	defer g.pulse.stop()
	g.changing.Lock()
	defer g.changing.Unlock()
	drained := time.Now().Add(g.options.Config.DrainTimeout)
	current := *g.roster.Load()
	current.each(func(m member) { m.stopReceiving(ctx) })

	draining, cancel := context.WithDeadline(ctx, drained)
	defer cancel()
	g.clock.Stop(draining)
	g.runner.Stop(draining)

	flushing, cancel := context.WithTimeout(ctx, max(time.Until(drained), minFlush))
	defer cancel()
	current.each(func(m member) { m.disconnect(flushing) })
}
