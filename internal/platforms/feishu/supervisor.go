package feishu

import (
	"context"
	"errors"
	"fmt"
	"time"

	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"
	"go.uber.org/zap"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
)

// stableAfter is how long a session must last for the backoff to start again from its shortest pause.
const stableAfter = 10 * time.Second

// retryPause returns the pause after a number of failures in a row. It is long if only the operator can fix the cause.
func retryPause(failures int, needsOperator bool) time.Duration {
	if needsOperator {
		return outbound.Backoff{First: 30 * time.Second, Max: 5 * time.Minute}.After(failures)
	}
	return outbound.Backoff{First: 250 * time.Millisecond, Max: 15 * time.Second}.After(failures)
}

// supervisor keeps a long connection to Feishu open. The SDK dials, pings, notices silence and acknowledges events.
// The supervisor redials, because the SDK would wait minutes to do so and can give up.
type supervisor struct {
	config  Config
	client  *client
	types   *eventTypes
	health  *health
	metrics *platforms.BotMetrics
	// redial is signalled to cut short the pause before the next dial.
	redial chan struct{}
}

func newSupervisor(config Config, c *client, h *health, metrics *platforms.BotMetrics) *supervisor {
	return &supervisor{config: config, client: c, types: newEventTypes(), health: h, metrics: metrics, redial: make(chan struct{}, 1)}
}

// keepConnected passes events to r until ctx ends. It calls onResume when the first session opens, and when one opens after a gap.
func (s *supervisor) keepConnected(ctx context.Context, r *receiver, onResume func()) {
	for failures := 1; ; failures++ {
		current := s.dial(ctx, r)
		select {
		case <-current.lost:
		case <-current.opened:
			opened := time.Now()
			s.health.credentials.Clear(s.health.log)
			s.health.markConnected()
			onResume()
			current = s.keepFresh(ctx, r, current)
			s.health.markDisconnected()
			if time.Since(opened) > stableAfter {
				failures = 1
			}
		}
		err := current.closeLost()
		if ctx.Err() != nil {
			return
		}
		if api.HasCode(err, api.CodeWrongDomain) {
			err = fmt.Errorf("%s: %w", s.config.domainAdvice(), err)
		}
		s.health.recordFailure(&s.health.events, notConnected, err, 0)
		pause := redialPause(failures, err)
		s.health.events.RetriesIn(pause)
		select {
		case <-time.After(pause):
		case <-s.redial:
			s.health.events.Set("", 0) // the failure is out of date
		case <-ctx.Done():
			return
		}
		s.metrics.Reconnects.Inc()
	}
}

// keepFresh keeps a session open until one is lost, and returns that one. A socket can answer pings and yet deliver nothing,
// so keepFresh replaces a session when it is old. It closes the old session only once the new one is open.
func (s *supervisor) keepFresh(ctx context.Context, r *receiver, current *session) *session {
	failures := 0
	due := s.expiry()
	for {
		select {
		case <-current.lost:
			return current
		case <-due:
		case <-s.types.added:
		}
		next := s.dial(ctx, r)
		select {
		case <-current.lost:
			_ = next.close() // events may have been missed, so keepConnected must report a gap
			return current
		case <-next.lost:
			err := next.closeLost()
			failures++
			if failures == 1 && ctx.Err() == nil {
				s.health.log.Warn("the connection to Feishu cannot be replaced, and is kept meanwhile", zap.Error(err))
			}
			due = time.After(redialPause(failures, err))
		case <-next.opened:
			current.handOver(next)
			r.sink.Recheck(s.config.RecheckConversations)
			current = next
			failures = 0
			due = s.expiry()
		}
	}
}

// expiry returns a channel that fires when a session opened now is due to be replaced. Without a limit it never fires.
func (s *supervisor) expiry() <-chan time.Time {
	if s.config.MaxConnectionAge <= 0 {
		return nil
	}
	return time.After(s.config.MaxConnectionAge)
}

func redialPause(failures int, err error) time.Duration {
	_, refused := errors.AsType[*larkws.ClientError](err) // forbidden, or too many connections
	return retryPause(failures, refused || refusesEndpoint(err))
}

// refusesEndpoint reports whether Feishu refused to give a socket's URL for a reason that will last.
func refusesEndpoint(err error) bool {
	if api.HasCode(err, larkws.SystemBusy, larkws.InternalError) {
		return false
	}
	return api.NeedsOperator(api.OpEndpoint, err)
}
