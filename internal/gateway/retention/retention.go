// Package retention removes old data, so that the disk does not fill.
package retention

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

const (
	// firstSweepDelay delays the first sweep, so that the work waiting at start-up goes first.
	firstSweepDelay = time.Minute
	sweepInterval   = time.Hour
)

// Options are the settings of a [Sweeper] that a reload cannot change.
type Options struct {
	Store *store.Store
	// Workspaces is the folder that holds the private workspaces.
	Workspaces string
	Log        *zap.Logger
	Registerer prometheus.Registerer
}

// Policy holds the settings of a [Sweeper] that a reload can change.
type Policy struct {
	Config
	// Shared lists the workspaces that are set in the configuration of agents.
	Shared []string
}

// Sweeper applies a policy every hour. Every replica runs one, because each may have files that the others lack.
type Sweeper struct {
	options Options
	policy  atomic.Pointer[Policy]
	removed *prometheus.CounterVec
	healthy prometheus.Gauge

	cancel   context.CancelFunc
	sweeping sync.WaitGroup
}

// Start starts a Sweeper. It runs until [Sweeper.Stop], even if ctx ends.
func Start(ctx context.Context, o Options, p Policy) *Sweeper {
	s := &Sweeper{
		options: o,
		removed: promauto.With(o.Registerer).NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_retention_removed_total", Help: "Rows and files that retention has removed or emptied.",
		}, []string{"kind"}),
		healthy: promauto.With(o.Registerer).NewGauge(prometheus.GaugeOpts{
			Name: "gatewayd_retention_last_sweep_successful", Help: "0 if the last sweep left something that it should have removed.",
		}),
	}
	s.Apply(p)
	s.healthy.Set(1)
	for _, r := range s.rules(p) {
		s.removed.WithLabelValues(r.kind)
	}
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.sweeping.Go(func() {
		for wait := firstSweepDelay; outbound.Sleep(ctx, wait); wait = sweepInterval {
			s.sweep(ctx)
		}
	})
	return s
}

// Apply sets the policy of the next sweep.
func (s *Sweeper) Apply(p Policy) { s.policy.Store(&p) }

// Stop cuts a sweep short and waits for it.
func (s *Sweeper) Stop() {
	s.cancel()
	s.sweeping.Wait()
}

// A rule removes one kind of data once it is older than period. The kind is a metric label.
type rule struct {
	kind   string
	period time.Duration
	expire func(ctx context.Context, before time.Time) (int, error)
}

func (s *Sweeper) rules(p Policy) []rule {
	db := s.options.Store
	return []rule{
		{"transcripts", p.Transcripts, s.expireTranscripts},
		{"posts", p.Transcripts, db.ExpirePosts},
		{"arguments", p.Transcripts, db.ExpireArguments},
		{"records", p.Records, db.ExpireRecords},
		{"profiles", p.Records, db.ExpireProfiles},
		{"names", p.Records, db.ExpireNames},
		{"messages", p.Messages, db.ExpireMessages},
		{"words", p.textPeriod(), db.ExpireTextCopies},
		{"attachments", p.Attachments, func(ctx context.Context, before time.Time) (int, error) {
			return expireFiles(ctx, s.options.Workspaces, p.Shared, before)
		}},
	}
}

// sweep applies every rule. It carries on after a failure, so that one undeletable file does not stop the rest.
func (s *Sweeper) sweep(ctx context.Context) {
	healthy := 1.0
	for _, r := range s.rules(*s.policy.Load()) {
		if r.period == 0 {
			continue
		}
		count, err := r.expire(ctx, s.options.Store.Now().Add(-r.period))
		s.removed.WithLabelValues(r.kind).Add(float64(count))
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			healthy = 0
			s.options.Log.Error("cannot remove old data; trying again in an hour", zap.String("kind", r.kind), zap.Error(err))
		case count > 0:
			s.options.Log.Info("removed old data", zap.String("kind", r.kind), zap.Int("count", count))
		}
	}
	if err := s.options.Store.PurgeSessions(ctx); err != nil && ctx.Err() == nil {
		s.options.Log.Warn("cannot delete the console's expired sessions", zap.Error(err))
	}
	if err := s.options.Store.PurgeBlobs(ctx); err != nil && ctx.Err() == nil {
		healthy = 0
		s.options.Log.Error("cannot remove the files that no reply needs; trying again in an hour", zap.Error(err))
	}
	s.healthy.Set(healthy)
}

// expireTranscripts deletes old turns and abandoned conversations. It carries on after a failure in one conversation.
func (s *Sweeper) expireTranscripts(ctx context.Context, before time.Time) (total int, lastErr error) {
	for c, err := range s.options.Store.Read(ctx).EveryConversation() {
		if err != nil {
			return total, err
		}
		count, err := s.options.Store.ExpireTurns(ctx, c, before)
		total += count
		if err == nil {
			err = s.expireConversation(ctx, c, before)
		}
		if err != nil {
			lastErr = fmt.Errorf("conversation %d: %w", c.ID, err)
		}
	}
	return total, lastErr
}

// expireConversation deletes a conversation if it is abandoned. The workspace goes first,
// because a later sweep could not find it without the conversation's row.
func (s *Sweeper) expireConversation(ctx context.Context, c store.Conversation, before time.Time) error {
	abandoned, err := s.options.Store.Read(ctx).Abandoned(c.ID, before)
	if err != nil || !abandoned {
		return err
	}
	if err := workspace.Remove(workspace.PrivatePath(s.options.Workspaces, c.Key)); err != nil {
		return err
	}
	return s.options.Store.ExpireConversation(ctx, c.ID, before)
}

// expireFiles expires the gateway's own files in every workspace. It carries on after a failure, and returns the first one.
func expireFiles(ctx context.Context, privateRoot string, shared []string, before time.Time) (total int, firstErr error) {
	for _, dir := range slices.Concat(shared, workspace.ListPrivate(privateRoot)) {
		if ctx.Err() != nil {
			return total, ctx.Err()
		}
		count, err := workspace.Expire(dir, before)
		total += count
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("%s: %w", dir, err)
		}
	}
	return total, firstErr
}
