package platforms

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
)

const (
	// commitTimeout bounds one attempt to hand an event to the gateway.
	commitTimeout = 10 * time.Second
	// commitRetryFor bounds all the attempts, so that an event which can never be stored does not hold up its chat for good.
	commitRetryFor = time.Hour
)

// Committer hands events to the gateway for a platform that does not deliver them again.
// Its health check has a problem while events cannot be stored. The zero value is ready to use.
type Committer struct{ HealthCheck }

// Commit repeats store until it succeeds, and reports whether it did. It gives up after an hour, or when ctx ends.
// It makes at least one attempt, and ctx does not cancel an attempt that has begun.
func (c *Committer) Commit(ctx context.Context, log *zap.Logger, store func(context.Context) error) bool {
	giveUp := time.Now().Add(commitRetryFor)
	backoff := outbound.Backoff{First: 100 * time.Millisecond, Max: 5 * time.Second}
	for failures := 0; ; failures++ {
		attemptCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
		err := store(attemptCtx)
		cancel()
		if err == nil {
			if failures > 0 {
				c.Clear(log)
			}
			return true
		}
		c.Fail(log, "events cannot be stored, and are waiting in memory", err, SendProblemTTL)
		if time.Now().After(giveUp) || !outbound.Sleep(ctx, backoff.After(failures+1)) {
			log.Error("an event was never stored, and is lost unless the platform delivers it again", zap.Error(err))
			return false
		}
	}
}
