package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/inbox"
	"gatewayd/internal/gateway/outages"
	"gatewayd/internal/gateway/outbox"
	"gatewayd/internal/gateway/people"
	"gatewayd/internal/gateway/prefetch"
	"gatewayd/internal/gateway/questions"
	"gatewayd/internal/gateway/tasks"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/outbound"
)

// drainPollInterval is how often a removed bot is checked for open messages.
const drainPollInterval = 100 * time.Millisecond

// A botSet is the bots that run at one moment. Once published, it is replaced and never changed.
type botSet map[chat.BotID]runningBot

// A runningBot is a bot with the sink that takes its events.
type runningBot struct {
	*bots.Bot
	sink *inbox.Sink
	// removed marks a bot that is no longer configured and only finishes its work.
	removed bool
}

// sorted returns the bots in the order of their names.
func (s botSet) sorted() []runningBot {
	return slices.SortedFunc(maps.Values(s), func(a, b runningBot) int { return cmp.Compare(a.Name, b.Name) })
}

// inParallel calls fn for all bots at once, so that a stuck one delays no other, and waits for every call.
func (s botSet) inParallel(fn func(runningBot)) {
	var wg sync.WaitGroup
	for _, b := range s {
		wg.Go(func() { fn(b) })
	}
	wg.Wait()
}

func (b runningBot) stopReceiving(ctx context.Context) {
	b.Adapter.StopReceiving(ctx)
	b.sink.Stop()
}

// disconnect flushes the bot's outbox for as long as ctx allows, and then closes its adapter.
func (b runningBot) disconnect(ctx context.Context) {
	b.People.Stop()
	b.Outbox.Stop(ctx)
	if err := b.Adapter.Disconnect(ctx); err != nil {
		b.Log.Warn("calls to the platform were cut short", zap.Error(err))
	}
	b.Prefetcher.Stop()
}

// Apply puts a setup in force without losing a turn. Running turns end under the setup that they began with.
//
// A bot that is given the adapter it already has stays connected. A replaced adapter is closed before
// the new one connects, so that two never share an app's events. A bot that is no longer in the setup
// first gets the drain timeout to answer the messages that it has accepted.
func (g *Gateway) Apply(ctx context.Context, setup Setup) error {
	g.lifecycle.Lock()
	defer g.lifecycle.Unlock()
	if g.stopping.Load() {
		return executor.ErrShuttingDown
	}
	g.storePrompts(ctx, setup)
	before := g.runningBots()
	removed, replaced := before.changesIn(setup)
	removed.inParallel(func(b runningBot) { b.stopReceiving(ctx) })
	replaced.inParallel(func(b runningBot) {
		b.stopReceiving(ctx)
		flushCtx, cancel := context.WithTimeout(ctx, minFlushTime)
		defer cancel()
		b.disconnect(flushCtx)
	})

	after := botSet{}
	for name := range setup.Bots {
		after[name] = g.startBot(ctx, name, setup, before[name])
	}
	// The removed bots stay in the set while they drain, so that the runner still finds them.
	whileDraining := maps.Clone(after)
	maps.Copy(whileDraining, removed)
	g.running.Store(&whileDraining)

	var failures []error
	for name, b := range after {
		if b.sink == before[name].sink { // its adapter is connected already
			continue
		}
		if err := b.Adapter.Connect(context.WithoutCancel(ctx), b.sink); err != nil {
			failures = append(failures, fmt.Errorf("bot %s: %w", name, err))
		}
	}
	removed.inParallel(func(b runningBot) { g.drainBot(ctx, b) })
	g.running.Store(&after)
	return errors.Join(failures...)
}

// changesIn returns the bots that a setup no longer has, marked as removed, and those to which it gives another adapter.
func (s botSet) changesIn(setup Setup) (removed, replaced botSet) {
	removed = botSet{}
	replaced = botSet{}
	for name, b := range s {
		next, stays := setup.Bots[name]
		if !stays {
			b.removed = true
			removed[name] = b
		} else if next.Adapter != b.Adapter {
			replaced[name] = b
		}
	}
	return removed, replaced
}

// startBot makes a bot of the setup, without connecting it. If previous has
// the same adapter, the bot takes over its sink, outbox and directory.
func (g *Gateway) startBot(ctx context.Context, name chat.BotID, setup Setup, previous runningBot) runningBot {
	o := g.options
	configured := setup.Bots[name]
	bot := &bots.Bot{
		Name:          name,
		Platform:      configured.Platform,
		Config:        configured.Config,
		Adapter:       configured.Adapter,
		HookChats:     configured.HookChats,
		OperatorOwned: configured.OperatorOwned,
		Agents:        setup.Agents,
		Calendar:      setup.Calendar,
		Workspaces:    o.Workspaces,
		Disk:          g.disk,
		TaskLimits:    o.Config.Tasks,
		Documents:     o.Documents,
		Secrets:       o.Secrets,
		Tracer:        o.Tracer,
		Roles:         setup.Roles,
		Log:           o.Log.With(zap.String("bot", string(name))),
	}
	if previous.Bot != nil && previous.Adapter == bot.Adapter {
		bot.Outbox = previous.Outbox
		bot.People = previous.People
		bot.Prefetcher = previous.Prefetcher
		bot.Waits = newWaits(bot)
		return runningBot{Bot: bot, sink: previous.sink}
	}
	g.metrics.turns.AddBot(name)
	bot.People = people.NewDirectory(name, bot.Adapter, o.Store, bot.Log)
	bot.Prefetcher = prefetch.New(ctx, prefetch.Options{Bot: name, Adapter: bot.Adapter, Store: o.Store, Disk: g.disk, Log: bot.Log})
	sink := inbox.Start(ctx, inbox.Options{Bot: name, Bots: g.Bot, Store: o.Store, Metrics: g.metrics.inbox})
	bot.Outbox = outbox.Start(ctx, outbox.Options{
		Bot:         name,
		Sender:      bot.Adapter,
		Tracer:      o.Tracer,
		Store:       o.Store,
		Redact:      o.Secrets.String,
		Log:         bot.Log,
		Metrics:     g.metrics.outbox,
		PoolMetrics: o.PoolMetrics,
	})
	bot.Waits = newWaits(bot)
	return runningBot{Bot: bot, sink: sink}
}

// newWaits lists every kind of wait.
func newWaits(bot *bots.Bot) waits.Set {
	return waits.NewSet(bot.Outbox,
		approvals.WaitKind{Bot: bot}, accounts.WaitKind{Bot: bot}, questions.WaitKind{Bot: bot}, outages.WaitKind{}, tasks.WaitKind{Bot: bot})
}

// drainBot lets a removed bot answer its open messages, and then disconnects it.
// Work that it does not finish in time stays in the store, in case the bot is configured again.
func (g *Gateway) drainBot(ctx context.Context, b runningBot) {
	ctx, cancel := context.WithTimeout(ctx, max(g.options.Config.DrainTimeout, minFlushTime))
	defer cancel()
	defer b.disconnect(ctx)
	for {
		open, err := g.options.Store.Read(ctx).CountOpen(b.Name)
		if err != nil || open == 0 {
			return
		}
		if !outbound.Sleep(ctx, drainPollInterval) {
			return
		}
	}
}
