package gateway

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

const (
	// stallLimit is how long a part may make no progress before the process counts as stalled.
	// It is far above the runner's poll interval and any commit that a working disk takes.
	stallLimit        = time.Minute
	heartbeatInterval = stallLimit / 6
)

// A heartbeat keeps sending an empty write through the store, and notes when one last returned.
//
// A write that fails counts too. A full disk or a database that is down fails every write, and a
// restart would not fix that. Only a write that never returns points to a fault in this process.
type heartbeat struct {
	lastReturn atomic.Pointer[time.Time]
	cancel     context.CancelFunc
	running    sync.WaitGroup
}

func startHeartbeat(ctx context.Context, write func(context.Context, func(*store.Tx) error) error) *heartbeat {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	h := &heartbeat{cancel: cancel}
	h.lastReturn.Store(new(time.Now()))
	h.running.Go(func() {
		for outbound.Sleep(ctx, heartbeatInterval) {
			_ = write(ctx, func(*store.Tx) error { return nil }) // Problems reports a failing store
			h.lastReturn.Store(new(time.Now()))
		}
	})
	return h
}

func (h *heartbeat) stop() {
	h.cancel()
	h.running.Wait()
}

func (h *heartbeat) stalled() error { return checkProgress("store", *h.lastReturn.Load()) }

// checkProgress returns an error that names the part if its last progress is older than stallLimit.
func checkProgress(part string, lastProgress time.Time) error {
	if idle := time.Since(lastProgress); idle > stallLimit {
		return fmt.Errorf("the %s has made no progress for %v", part, idle.Round(time.Second))
	}
	return nil
}

// Stalled returns an error if the process is alive but no longer stores or claims work, which a restart would fix.
// It returns nil during a shutdown, which claims nothing on purpose and has a time limit of its own.
func (g *Gateway) Stalled() error {
	if g.stopping.Load() {
		return nil
	}
	if err := g.heartbeat.stalled(); err != nil {
		return err
	}
	return checkProgress("scheduler", g.runner.LastPass())
}

// Problems names everything that keeps events from arriving or replies from leaving.
func (g *Gateway) Problems(ctx context.Context) []string { return g.ProblemsOf(ctx, nil) }

// ProblemsOf is Problems, less those of the bots that the filter leaves out.
func (g *Gateway) ProblemsOf(ctx context.Context, bots chat.BotFilter) []string {
	if g.stopping.Load() {
		return []string{"shutting down"}
	}
	var problems []string
	if err := g.Stalled(); err != nil {
		problems = append(problems, err.Error())
	}
	if err := g.options.Store.Check(ctx); err != nil {
		problems = append(problems, "store: "+err.Error())
	}
	for _, b := range g.runningBots().sorted() {
		if b.removed || !bots.Matches(b.Name) {
			continue
		}
		for _, problem := range slices.Concat(b.Adapter.Problems(), b.Outbox.Problems()) {
			problems = append(problems, fmt.Sprintf("bot %s: %s", b.Name, problem))
		}
	}
	return problems
}
