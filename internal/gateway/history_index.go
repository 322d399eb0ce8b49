package gateway

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

const (
	// firstIndexDelay delays the first update of the history index, so that the work waiting at start-up goes first.
	firstIndexDelay = 90 * time.Second
	indexInterval   = 5 * time.Minute
	// minEntriesToIndex is how many new entries are worth an update. A search scans fewer in a few milliseconds.
	minEntriesToIndex = 2000
)

// indexHistory keeps the history index up to date in the background, until stop is called.
func indexHistory(ctx context.Context, db *store.Store, log *zap.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		for wait := firstIndexDelay; outbound.Sleep(ctx, wait); wait = indexInterval {
			err := db.BackgroundIndexer().UpdateHistory(ctx, minEntriesToIndex)
			if err != nil && ctx.Err() == nil {
				log.Warn("cannot update the index of conversations; searches scan what it lacks", zap.Error(err))
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
