package knowledge

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

// A base that has left the configuration is deleted once no replica has synced it for abandonedAfter.
// Until then a mistake in the configuration can be undone without reading everything again.
const (
	abandonedAfter = 48 * time.Hour
	cleanUpEvery   = time.Hour
)

// Options are what a [Service] needs.
type Options struct {
	Store      *store.Store
	Log        *zap.Logger
	Registerer prometheus.Registerer
	// Redact removes secrets from the problems that a sync stores.
	Redact func(string) string
}

// Service syncs a daemon's bases in the background. Apply and Stop must not be called concurrently.
type Service struct {
	options Options
	metrics *metrics
	busy    *semaphore.Weighted // see syncer.busy
	bases   atomic.Pointer[[]*Base]

	cancel  context.CancelFunc
	running sync.WaitGroup
}

// NewService returns a service that has no bases until [Service.Apply].
func NewService(options Options) *Service {
	s := &Service{options: options, metrics: newMetrics(options.Registerer), busy: semaphore.NewWeighted(1), cancel: func() {}}
	s.bases.Store(new([]*Base))
	return s
}

// Apply replaces the bases, and begins a sync of each at once. The syncs outlast ctx, and end at [Service.Stop].
func (s *Service) Apply(ctx context.Context, bases []*Base) {
	s.Stop()
	for _, old := range *s.bases.Swap(&bases) {
		if s.Library().Base(old.Name) == nil {
			s.metrics.forgetBase(old.Name)
		}
	}
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	for _, base := range bases {
		s.running.Go(func() { s.newWatcher(base).run(ctx) })
	}
	s.running.Go(func() { s.cleanUp(ctx) })
}

// Stop ends the syncs and waits for them. Searches still work.
func (s *Service) Stop() {
	s.cancel()
	s.running.Wait()
}

// Library returns the library of the bases that were last applied.
func (s *Service) Library() Library { return s.LibraryOf(*s.bases.Load()) }

// LibraryOf returns a library of these bases, whose searches the service logs and counts.
func (s *Service) LibraryOf(bases []*Base) Library {
	return Library{Bases: bases, Queries: s.options.Store.Read, log: s.options.Log, metrics: s.metrics, repair: s.repair}
}

// repair has the next sync rebuild a segment. If it fails, the next search that meets the segment calls it again.
func (s *Service) repair(ctx context.Context, segment int64) {
	_ = s.options.Store.Write(ctx, func(tx *store.Tx) error { return tx.MarkSegmentDamaged(segment) })
}

func lockName(base string) string { return "knowledge/" + base }

func (s *Service) cleanUp(ctx context.Context) {
	for outbound.Sleep(ctx, cleanUpEvery) {
		if err := s.deleteAbandonedBases(ctx); err != nil && ctx.Err() == nil {
			s.options.Log.Warn("a knowledge base that is no longer configured was not deleted", zap.Error(err))
		}
	}
}

func (s *Service) deleteAbandonedBases(ctx context.Context) error {
	names, err := s.options.Store.Read(ctx).KnowledgeBaseNames()
	if err != nil {
		return err
	}
	for _, name := range names {
		if s.Library().Base(name) != nil {
			continue
		}
		if err := s.deleteIfAbandoned(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) deleteIfAbandoned(ctx context.Context, name string) error {
	held, release, err := s.options.Store.AcquireLock(ctx, lockName(name))
	if err != nil {
		return err
	}
	defer release()
	record, err := s.options.Store.Read(held).KnowledgeBase(name)
	if err != nil || s.options.Store.Now().Sub(record.Started) < abandonedAfter {
		return err
	}
	return s.options.Store.BackgroundIndexer().DeleteKnowledgeBase(held, name)
}
