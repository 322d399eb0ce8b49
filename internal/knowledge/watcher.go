package knowledge

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

// embeddingTime is how long chunks are embedded before the sources are listed again.
const embeddingTime = 5 * time.Minute

// retryBackoff shortens a long sync_interval after a sync with problems, so that a brief outage does not cost all of it.
var retryBackoff = outbound.Backoff{First: 2 * time.Minute, Max: 48 * time.Hour}

// A watcher syncs one base again and again. Each replica has one, and they take turns under a lock.
type watcher struct {
	*Service
	base      *Base
	log       *zap.Logger
	embedding embeddingJob
	// urgent means that the next round syncs even if another replica has just done so.
	urgent bool
	// logged holds the problems of the last round, which are not logged again.
	logged []string
	// failures counts the rounds in a row that failed or had problems.
	failures int
}

func (s *Service) newWatcher(base *Base) *watcher {
	return &watcher{
		Service: s, base: base, log: s.options.Log.With(zap.String("base", base.Name)), urgent: true,
		embedding: embeddingJob{indexer: s.options.Store.BackgroundIndexer(), base: base},
	}
}

func (w *watcher) run(ctx context.Context) {
	for {
		err := w.round(ctx)
		if err != nil && ctx.Err() == nil {
			w.log.Error("a knowledge base was not synced", zap.Error(err))
		}
		if !outbound.Sleep(ctx, w.pauseAfter(err)) || ctx.Err() != nil {
			return
		}
	}
}

// pauseAfter returns how long to wait after a round that ended with err.
func (w *watcher) pauseAfter(err error) time.Duration {
	if err == nil && w.urgent {
		return 0
	}
	interval := w.base.Config.syncInterval()
	if err == nil && len(w.logged) == 0 {
		w.failures = 0
		return interval
	}
	w.failures++
	return min(retryBackoff.After(w.failures), interval)
}

// round syncs the base if that is due, and updates its metrics.
func (w *watcher) round(ctx context.Context) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	if err := w.observe(ctx); err != nil {
		return err
	}
	held, release, err := w.options.Store.AcquireLock(ctx, lockName(w.base.Name))
	if err != nil {
		return err
	}
	defer release()
	record, err := w.options.Store.Read(held).KnowledgeBase(w.base.Name)
	if err != nil {
		return err
	}
	age := w.options.Store.Now().Sub(record.Synced)
	retries := len(w.logged) > 0 && len(record.Report.Problems) > 0
	if w.urgent || retries || age < 0 || age >= w.base.Config.syncInterval()/2 {
		if err := w.sync(held); err != nil {
			return err
		}
	}
	return w.observe(held)
}

func (w *watcher) sync(ctx context.Context) error {
	s := syncer{indexer: w.options.Store.BackgroundIndexer(), base: w.base, busy: w.busy, redact: w.options.Redact}
	if err := s.run(ctx); err != nil {
		return err
	}
	if s.changes > 0 {
		w.log.Info("synced a knowledge base", zap.Int("changed", s.changes))
	}
	w.urgent = false
	problems := s.problems
	if w.base.Embedder != nil {
		done, err := w.embedding.run(ctx, time.Now().Add(embeddingTime))
		w.urgent = err == nil && !done
		if err != nil {
			problems = append(problems, w.options.Redact("the embedding model: "+err.Error()))
			if err := w.saveProblems(ctx, s.indexer, problems); err != nil {
				return err
			}
		}
	}
	for _, problem := range problems {
		if !slices.Contains(w.logged, problem) {
			w.log.Warn("a part of a knowledge base was not synced", zap.String("cause", problem))
		}
	}
	w.logged = problems
	return nil
}

func (w *watcher) saveProblems(ctx context.Context, indexer store.Indexer, problems []string) error {
	record, err := indexer.Read(ctx).KnowledgeBase(w.base.Name)
	if err != nil {
		return err
	}
	record.Report.Problems = problems
	return indexer.SaveKnowledgeBase(ctx, record)
}

// observe sets the base's metrics from the store, so that they are the same on every replica.
func (w *watcher) observe(ctx context.Context) error {
	q := w.options.Store.Read(ctx)
	record, err := q.KnowledgeBase(w.base.Name)
	if err != nil {
		return err
	}
	counts, err := q.KnowledgeCounts(w.base.Name)
	if err != nil {
		return err
	}
	w.metrics.setBase(record, counts)
	return nil
}
