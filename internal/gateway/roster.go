package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/inbox"
	"gatewayd/internal/gateway/outbox"
)

// A roster is the bots at one moment. It is replaced, never changed.
type roster map[chat.BotID]member

type member struct {
	*bots.Bot
	sink *inbox.Sink
	// retiring marks a bot that is no longer configured and only finishes its work.
	retiring bool
}

// each calls fn for all members at once, so that a stuck one delays no other.
func (r roster) each(fn func(member)) {
	var wg sync.WaitGroup
	for _, m := range r {
		wg.Go(func() { fn(m) })
	}
	wg.Wait()
}

func (m member) stopReceiving(ctx context.Context) {
	m.Adapter.StopReceiving(ctx)
	m.sink.Stop()
}

func (m member) disconnect(ctx context.Context) {
	m.Outbox.Stop(ctx)
	if err := m.Adapter.Disconnect(ctx); err != nil {
		m.Log.Warn("calls to the platform were cut short", zap.Error(err))
	}
}

// Apply puts a setup in force without losing a turn: those that are running end
// under the setup that they began with. A bot that is given the adapter it has
// keeps its connection. Any other adapter is closed before its successor connects,
// so that two never share an app's events. A bot that is gone first gets the drain
// timeout to answer what it has accepted.
func (g *Gateway) Apply(ctx context.Context, setup Setup) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	if g.stopping.Load() {
		return executor.ErrShuttingDown
	}
	before, replaced, gone := *g.roster.Load(), roster{}, roster{}
	for name, m := range before {
		if b, stays := setup.Bots[name]; !stays {
			m.retiring = true
			gone[name] = m
		} else if b.Adapter != m.Adapter {
			replaced[name] = m
		}
	}
	gone.each(func(m member) { m.stopReceiving(ctx) })
	replaced.each(func(m member) {
		m.stopReceiving(ctx)
		flushing, cancel := context.WithTimeout(ctx, minFlush)
		defer cancel()
		m.disconnect(flushing)
	})

	after := roster{}
	for name := range setup.Bots {
		after[name] = g.enrol(ctx, name, setup, before[name])
	}
	meanwhile := maps.Clone(after)
	maps.Copy(meanwhile, gone)
	g.roster.Store(&meanwhile)

	var failures []error
	for name, m := range after {
		if m.sink != before[name].sink {
			if err := m.Adapter.Connect(context.WithoutCancel(ctx), m.sink); err != nil {
				failures = append(failures, fmt.Errorf("bot %s: %w", name, err))
			}
		}
	}
	gone.each(func(m member) { g.retire(ctx, m) })
	g.roster.Store(&after)
	return errors.Join(failures...)
}

// enrol makes a bot's member, with the running parts of its earlier one if the adapter is the same.
func (g *Gateway) enrol(ctx context.Context, name chat.BotID, setup Setup, earlier member) member {
	o, b := g.options, setup.Bots[name]
	m := member{Bot: &bots.Bot{
		Name: name, Platform: b.Platform, Config: b.Config, Adapter: b.Adapter, Agents: setup.Agents, OperatorOwned: b.OperatorOwned,
		Workspaces: o.Workspaces, Secrets: o.Secrets, Log: o.Log.With(zap.String("bot", string(name))),
	}}
	if earlier.Bot != nil && earlier.Adapter == b.Adapter {
		m.sink, m.Outbox, m.Departments = earlier.sink, earlier.Outbox, earlier.Departments
		return m
	}
	g.metrics.turns.Add(name)
	m.Departments = bots.NewDepartments(b.Adapter, m.Log)
	m.sink = inbox.Start(ctx, inbox.Options{Bot: name, Bots: g.Bot, Store: o.Store, Metrics: g.metrics.admission})
	m.Outbox = outbox.Start(ctx, outbox.Options{
		Bot: name, Sender: b.Adapter, Store: o.Store, Redact: o.Secrets.String,
		Log: m.Log, Metrics: g.metrics.outbox, PoolMetrics: o.PoolMetrics,
	})
	return m
}

// retire lets a bot that hears no more finish its work. What it cannot finish is kept for its return.
func (g *Gateway) retire(ctx context.Context, m member) {
	ctx, cancel := context.WithTimeout(ctx, max(g.options.Config.DrainTimeout, minFlush))
	defer cancel()
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		if open, err := g.options.Store.Read(ctx).CountOpen(m.Name); err != nil || open == 0 {
			break
		}
		<-ticker.C
	}
	m.disconnect(ctx)
}
