// Package retention removes old data, so that the disk does not fill.
package retention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

const (
	// firstSweep leaves a start to the work that is waiting.
	firstSweep = time.Minute
	sweepEvery = time.Hour
)

// Options are what a [Sweeper] keeps for its whole life.
type Options struct {
	Store *store.Store
	// Workspaces is the folder under which conversations have their private ones.
	Workspaces string
	Log        *zap.Logger
	Registerer prometheus.Registerer
}

// Policy is what can change while it runs.
type Policy struct {
	Config
	// Shared are the workspaces that agents name.
	Shared []string
}

// Sweeper applies a policy every hour. Each replica has its own, for the files that only it may have.
type Sweeper struct {
	options Options
	policy  atomic.Pointer[Policy]
	removed *prometheus.CounterVec
	healthy prometheus.Gauge

	cancel   context.CancelFunc
	sweeping sync.WaitGroup
}

// Start begins to sweep. Only Stop ends it.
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
	for _, c := range s.chores(p) {
		s.removed.WithLabelValues(c.kind)
	}
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.sweeping.Go(func() {
		for wait := firstSweep; ; wait = sweepEvery {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
				s.sweep(ctx)
			}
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

// A chore removes what is older than its period, and counts it.
type chore struct {
	kind   string
	period time.Duration
	expire func(ctx context.Context, before time.Time) (int, error)
}

func (s *Sweeper) chores(p Policy) []chore {
	db := s.options.Store
	return []chore{
		{"transcripts", p.Transcripts, s.expireTranscripts},
		{"posts", p.Transcripts, db.ExpirePosts},
		{"arguments", p.Transcripts, db.ExpireArguments},
		{"records", p.Records, db.ExpireRecords},
		{"messages", p.Messages, db.ExpireMessages},
		{"words", p.words(), db.ExpireWords},
		{"attachments", p.Attachments, func(ctx context.Context, before time.Time) (int, error) {
			return expireFiles(ctx, s.options.Workspaces, p.Shared, before)
		}},
	}
}

// sweep goes on after a failure: one file that will not go must not keep all else.
func (s *Sweeper) sweep(ctx context.Context) {
	healthy := 1.0
	for _, c := range s.chores(*s.policy.Load()) {
		if c.period == 0 {
			continue
		}
		count, err := c.expire(ctx, s.options.Store.Now().Add(-c.period))
		s.removed.WithLabelValues(c.kind).Add(float64(count))
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			healthy = 0
			s.options.Log.Error("cannot remove old data; trying again in an hour", zap.String("kind", c.kind), zap.Error(err))
		case count > 0:
			s.options.Log.Info("removed old data", zap.String("kind", c.kind), zap.Int("count", count))
		}
	}
	s.healthy.Set(healthy)
}

func (s *Sweeper) expireTranscripts(ctx context.Context, before time.Time) (total int, failure error) {
	for c, err := range s.options.Store.Read(ctx).EveryConversation() {
		if err != nil {
			return total, err
		}
		count, err := s.options.Store.ExpireTurns(ctx, c, before)
		if err = errors.Join(err, s.expireConversation(ctx, c, before)); err != nil {
			failure = fmt.Errorf("conversation %d: %w", c.ID, err)
		}
		total += count
	}
	return total, failure
}

// expireConversation begins with the workspace, which only the conversation's row leads to.
func (s *Sweeper) expireConversation(ctx context.Context, c store.Conversation, before time.Time) error {
	if abandoned, err := s.options.Store.Read(ctx).Abandoned(c.ID, before); err != nil || !abandoned {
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
