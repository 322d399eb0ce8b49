package feishu

import (
	"context"
	"errors"
	"time"

	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"
	"go.uber.org/zap"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

// stableAfter is how long a connection must last for earlier failures to be forgotten.
const stableAfter = 10 * time.Second

// retryPause is the wait after failures in a row: a long one if only a person can mend the cause.
func retryPause(failures int, needsPerson bool) time.Duration {
	if needsPerson {
		return outbound.Backoff{First: 30 * time.Second, Max: 5 * time.Minute}.After(failures)
	}
	return outbound.Backoff{First: 250 * time.Millisecond, Max: 15 * time.Second}.After(failures)
}

// socket supervises the SDK's long connection. The SDK dials, pings, notices
// silence and acknowledges. Redialling is ours: the SDK's waits minutes, and can give up.
type socket struct {
	template *larkws.Client // never started
	maxAge   time.Duration  // zero: no bound
	types    *eventTypes
	health   *health
	metrics  *platforms.BotMetrics
}

func newSocket(config Config, c *client, h *health, metrics *platforms.BotMetrics) *socket {
	return &socket{maxAge: config.MaxConnectionAge, types: newEventTypes(), health: h, metrics: metrics, template: larkws.NewClient(config.AppID, config.AppSecret,
		larkws.WithDomain(config.baseURL()),
		larkws.WithAutoReconnect(false),
		larkws.WithHttpClient(c.anonymous(opEndpoint)),
	)}
}

// keepConnected feeds r until ctx ends, and calls onResume whenever a connection ends a time without one.
func (s *socket) keepConnected(ctx context.Context, r *receiver, onResume func()) {
	for failures := 1; ; failures++ {
		l := s.dial(ctx, r)
		select {
		case <-l.lost:
		case <-l.opened:
			opened := time.Now()
			s.health.credentials.Clear(s.health.log)
			s.health.connected()
			onResume()
			l = s.hold(ctx, r, l)
			s.health.disconnected()
			if time.Since(opened) > stableAfter {
				failures = 1
			}
		}
		err := l.closeLost()
		if ctx.Err() != nil {
			return
		}
		s.health.failed(&s.health.connection, notConnected, err, 0)
		if !outbound.Sleep(ctx, redialPause(failures, err)) {
			return
		}
		s.metrics.Reconnects.Inc()
	}
}

// hold keeps a connection until it is lost, and returns the one that was. A socket can answer
// pings and deliver nothing, so it is replaced when it is old, and only once its successor is open.
func (s *socket) hold(ctx context.Context, r *receiver, current *link) *link {
	for failures, due := 0, s.ageOut(); ; {
		select {
		case <-current.lost:
			return current
		case <-due:
		case <-s.types.grown:
		}
		next := s.dial(ctx, r)
		select {
		case <-current.lost:
			_ = next.close() // there is a gap now, and it must be reported as one
			return current
		case <-next.lost:
			err := next.closeLost()
			if failures++; failures == 1 && ctx.Err() == nil {
				s.health.log.Warn("the connection to Feishu cannot be replaced, and is kept meanwhile", zap.Error(err))
			}
			due = time.After(redialPause(failures, err))
		case <-next.opened:
			current.handOver(next)
			current, failures, due = next, 0, s.ageOut()
		}
	}
}

func (s *socket) ageOut() <-chan time.Time {
	if s.maxAge <= 0 {
		return nil
	}
	return time.After(s.maxAge)
}

func redialPause(failures int, err error) time.Duration {
	_, turnedAway := errors.AsType[*larkws.ClientError](err) // forbidden, or too many connections
	return retryPause(failures, turnedAway || refusesEndpoint(err))
}

// refusesEndpoint reports whether Feishu declined to name an endpoint for a reason that will last.
func refusesEndpoint(err error) bool {
	if refusal, ok := errors.AsType[*apiError](err); ok && (refusal.code == larkws.SystemBusy || refusal.code == larkws.InternalError) {
		return false
	}
	return needsPerson(opEndpoint, err)
}
