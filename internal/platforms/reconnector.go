package platforms

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
)

// stableAfter is how long a session must last to reset the backoff.
const stableAfter = 10 * time.Second

// Session is one open socket to a platform.
type Session interface {
	// Run handles what arrives until the socket or ctx ends, closes the socket, and returns the cause.
	Run(ctx context.Context, successor Successor) error
}

// Successor lets a session have the next one dialled while it is still open, so that no event falls between them.
type Successor struct {
	// Request starts the dial. It does not block, and is safe to repeat.
	Request func()
	// Opened is closed once the next session is open.
	Opened <-chan struct{}
}

// Reconnector keeps a session open, and never gives up. All of its fields are required.
type Reconnector struct {
	Health *SocketHealth
	Dial   func(context.Context) (Session, error)
	// Pause returns the wait after a number of failures in a row, of which err is the last. See [RedialPause].
	// err is nil if the session asked for its successor.
	Pause func(failures int, err error) time.Duration
	// Resumed is called when a session opens while no other is open.
	Resumed func()
}

// RedialPause returns the usual wait before a dial. It is long if only the operator can fix the cause.
func RedialPause(failures int, needsOperator bool) time.Duration {
	if needsOperator {
		return outbound.Backoff{First: 30 * time.Second, Max: 5 * time.Minute}.After(failures)
	}
	return outbound.Backoff{First: 250 * time.Millisecond, Max: 15 * time.Second}.After(failures)
}

// Run dials whenever a session ends or asks for its successor. It returns once ctx and every session have ended.
func (r Reconnector) Run(ctx context.Context) {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	nextOpened := make(chan struct{})
	for failures := 1; ; failures++ {
		session, err := r.Dial(ctx)
		if err == nil {
			opened := time.Now()
			if first := r.Health.sessionOpened(); first {
				r.Resumed()
			}
			close(nextOpened)
			nextOpened = make(chan struct{})
			err = r.serve(ctx, session, nextOpened, &sessions)
			if time.Since(opened) > stableAfter {
				failures = 1
			}
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			r.Health.Fail(err)
		}
		routine := err == nil && failures == 1
		if !routine {
			pause := r.Pause(failures, err)
			r.Health.lastFailure.RetriesIn(pause)
			if !outbound.Sleep(ctx, pause) {
				return
			}
		}
		r.Health.metrics.Reconnects.Inc()
	}
}

// serve runs a session under the wait group. It returns the session's error, or nil as soon as it asks for its successor.
func (r Reconnector) serve(ctx context.Context, session Session, nextOpened <-chan struct{}, sessions *sync.WaitGroup) error {
	ended := make(chan error, 1)
	end := func(err error) {
		select {
		case ended <- err:
		default:
		}
	}
	sessions.Go(func() {
		err := session.Run(ctx, Successor{Request: func() { end(nil) }, Opened: nextOpened})
		r.Health.sessionClosed()
		end(err)
	})
	return <-ended
}

// SocketHealth is the health check for the sessions of a [Reconnector]. It also sets the bot's connected gauge.
type SocketHealth struct {
	log          *zap.Logger
	metrics      *BotMetrics
	platform     string
	notConnected string
	lastFailure  HealthCheck

	mu   sync.Mutex
	open int // two while one session replaces another
}

// NewSocketHealth returns a check that reports notConnected, with any known cause, while no session is open.
func NewSocketHealth(log *zap.Logger, metrics *BotMetrics, platform, notConnected string) *SocketHealth {
	return &SocketHealth{log: log, metrics: metrics, platform: platform, notConnected: notConnected}
}

// Problem returns "" while a session is open.
func (h *SocketHealth) Problem() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.open > 0 {
		return ""
	}
	return cmp.Or(h.lastFailure.Problem(), h.notConnected)
}

// Fail records why no session is open.
func (h *SocketHealth) Fail(err error) { h.lastFailure.Fail(h.log, h.notConnected, err, 0) }

// sessionOpened counts a new session, and reports whether it is the only one.
func (h *SocketHealth) sessionOpened() (first bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open++
	h.lastFailure.Set("", 0)
	h.metrics.Connected.Set(1)
	h.log.Info("connected to " + h.platform)
	return h.open == 1
}

func (h *SocketHealth) sessionClosed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open--
	if h.open == 0 {
		h.metrics.Connected.Set(0)
	}
}
