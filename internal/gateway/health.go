package gateway

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/internal/store"
)

const (
	// stallLimit is far above the runner's poll and any commit that a working disk takes.
	stallLimit = time.Minute
	pulseEvery = stallLimit / 6
)

// A pulse keeps sending an empty write through the store, and notes when one last came back.
//
// An error counts as coming back. A full disk or a database that is down fails every write,
// and no restart would mend that; a write that never returns has this process to blame.
type pulse struct {
	last    atomic.Pointer[time.Time]
	cancel  context.CancelFunc
	beating sync.WaitGroup
}

func startPulse(ctx context.Context, write func(context.Context, func(*store.Tx) error) error) *pulse {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p := &pulse{cancel: cancel}
	p.beating.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pulseEvery):
			}
			_ = write(ctx, func(*store.Tx) error { return nil }) // Problems reports a failure
			p.last.Store(new(time.Now()))
		}
	})
	p.last.Store(new(time.Now()))
	return p
}

func (p *pulse) stop() {
	p.cancel()
	p.beating.Wait()
}

func (p *pulse) stalled() error { return stalled("store", *p.last.Load()) }

func stalled(part string, lastProgress time.Time) error {
	if idle := time.Since(lastProgress); idle > stallLimit {
		return fmt.Errorf("the %s has made no progress for %v", part, idle.Round(time.Second))
	}
	return nil
}

// Stalled reports a process that is alive but no longer stores or picks up work. A restart is
// the cure. A shutdown picks up nothing on purpose, and has a time limit of its own.
func (g *Gateway) Stalled() error {
	if g.stopping.Load() {
		return nil
	}
	if err := g.pulse.stalled(); err != nil {
		return err
	}
	return stalled("scheduler", g.runner.LastPass())
}

// Problems names everything that keeps events from arriving or replies from leaving.
func (g *Gateway) Problems(ctx context.Context) (problems []string) {
	if g.stopping.Load() {
		return []string{"shutting down"}
	}
	if err := g.Stalled(); err != nil {
		problems = append(problems, err.Error())
	}
	if err := g.options.Store.Check(ctx); err != nil {
		problems = append(problems, "store: "+err.Error())
	}
	current := *g.roster.Load()
	for _, name := range slices.Sorted(maps.Keys(current)) {
		if m := current[name]; !m.retiring {
			for _, problem := range slices.Concat(m.Adapter.Problems(), m.Outbox.Problems()) {
				problems = append(problems, fmt.Sprintf("bot %s: %s", name, problem))
			}
		}
	}
	return problems
}
