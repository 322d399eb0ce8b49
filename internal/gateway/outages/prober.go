package outages

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

const (
	pollInterval = time.Second
	// probeInterval is the pause between a failed probe of a model and the next.
	probeInterval = 3 * time.Second
	// maxProbePause bounds a longer pause that the server asks for.
	maxProbePause = time.Minute
	// probeTimeout is how long a probe may go without a result before another starts beside it.
	probeTimeout = 20 * time.Second
)

// A Prober wakes one waiting turn of each model whenever that model's probe is due. The turns take it in rotation, so
// a request that fails for a reason of its own holds up no other. Each replica has a Prober, and the store keeps them in step.
type Prober struct {
	store   *store.Store
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// StartProber starts a Prober. Only Stop ends it; ctx does not.
func StartProber(ctx context.Context, s *store.Store, log *zap.Logger) *Prober {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	p := &Prober{store: s, cancel: cancel}
	p.running.Go(func() {
		failing := false
		for outbound.Sleep(ctx, pollInterval) {
			err := p.startDueProbes(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				log.Warn("cannot look for turns that wait for a model; trying again every second", zap.Error(err))
			}
			failing = err != nil
		}
	})
	return p
}

// Stop ends the Prober and waits for it.
func (p *Prober) Stop() {
	p.cancel()
	p.running.Wait()
}

func (p *Prober) startDueProbes(ctx context.Context) error {
	models, err := p.store.Read(ctx).ModelsToProbe()
	if err != nil {
		return err
	}
	for _, model := range models {
		if err := p.store.Write(ctx, func(tx *store.Tx) error { return startProbe(tx, model) }); err != nil {
			return err
		}
	}
	return nil
}

// startProbe wakes one turn, unless another replica has just done so.
func startProbe(tx *store.Tx, model string) error {
	if err := tx.LockProbes(); err != nil {
		return err
	}
	due, err := tx.ModelsToProbe()
	if err != nil || !slices.Contains(due, model) {
		return err
	}
	_, err = tx.WakeModelWaiters(model, 1, tx.Now().Add(probeTimeout))
	return err
}
