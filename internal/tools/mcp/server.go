package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
)

// server keeps a session with one MCP server alive, and publishes its tools.
type server struct {
	dialer
	name    string
	timing  timing
	metrics serverMetrics
	started time.Time
	stop    context.CancelFunc
	ended   chan struct{} // closed when run has returned
	state   atomic.Pointer[state]
	// wanted is set for a server that uses a person's token. Such a server reconnects and lists its tools only
	// when wanted is notified, and is pinged only after a failed call.
	wanted notifier
}

func newServer(name string, dialer dialer, timing timing, metrics serverMetrics, stop context.CancelFunc) *server {
	s := &server{
		dialer:  dialer,
		name:    name,
		timing:  timing,
		metrics: metrics,
		started: time.Now(),
		stop:    stop,
		ended:   make(chan struct{}),
	}
	s.state.Store(&state{replaced: make(chan struct{})})
	return s
}

// run opens a session, and a new one whenever it ends, until ctx ends.
func (s *server) run(ctx context.Context) {
	defer close(s.ended)
	backoff := outbound.Backoff{First: s.timing.firstBackoff, Max: s.timing.maxBackoff}
	failures := 0
	for ctx.Err() == nil {
		lasted := s.runSession(ctx)
		if lasted > backoff.Max {
			failures = 0
		}
		failures++
		if !outbound.Sleep(ctx, backoff.After(failures)) {
			return
		}
		if s.wanted != nil {
			select {
			case <-s.wanted:
			case <-ctx.Done():
			}
		}
	}
}

// runSession opens one session and watches it until it ends. It returns how long the session was usable.
func (s *server) runSession(ctx context.Context) time.Duration {
	session, listed, err := s.open(ctx, s.checkTimeout())
	if err != nil {
		s.publishFailure(ctx, err)
		return 0
	}
	defer session.close()
	s.publishTools(session, listed)
	s.log.Info("MCP server connected", zap.Int("tools", len(listed.tools)))
	since := time.Now()
	err = s.watch(ctx, session)
	s.publishFailure(ctx, err)
	return time.Since(since)
}

// checkTimeout bounds a handshake, a ping or a listing. It is never shorter than a call's timeout, because a
// server that does one thing at a time answers a ping only after the calls ahead of it.
func (s *server) checkTimeout() time.Duration { return max(s.config.Timeout, s.timing.minTimeout) }

// watch keeps a session's tools up to date and checks its health. It returns the error that made the session
// unusable.
func (s *server) watch(ctx context.Context, session *session) error {
	ping := time.NewTicker(s.timing.ping)
	defer ping.Stop()
	relist := time.NewTicker(s.timing.relist)
	defer relist.Stop()
	pings, relists := ping.C, relist.C
	if s.wanted != nil {
		pings, relists = nil, nil
	}
	for {
		check := s.ping
		select {
		case <-s.wanted:
			select {
			case <-relist.C: // a listing has come due since the last use
				check = s.relist
			default:
				continue
			}
		case <-ctx.Done():
			return ctx.Err()
		case <-session.ctx.Done():
			return context.Cause(session.ctx)
		case <-pings:
		case <-session.callFailed:
		case <-relists:
			check = s.relist
		case <-session.toolsChanged:
			check = s.relist
		}
		if err := s.checkTwice(ctx, session, check); err != nil {
			return err
		}
	}
}

// checkTwice runs a check, and repeats it once after a failure. One failure is not enough to end a session,
// because that also ends the calls in flight.
func (s *server) checkTwice(ctx context.Context, session *session, check func(context.Context, *session) error) error {
	ctx, cancel := withTimeout(ctx, s.checkTimeout())
	defer cancel()
	ctx, trace := withTrace(ctx)
	if check(ctx, session) == nil || trace.throttled() {
		return nil
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-session.ctx.Done():
		return context.Cause(session.ctx)
	case <-time.After(s.timing.firstBackoff):
		return check(ctx, session)
	}
}

// ping checks that the server answers. If the server or its protocol revision has no ping, it lists the tools
// instead.
func (s *server) ping(ctx context.Context, session *session) error {
	err := session.client.Ping(ctx, nil)
	if _, answered := serverError(err); answered {
		return s.relist(ctx, session)
	}
	return err
}

func (s *server) relist(ctx context.Context, session *session) error {
	listed, err := session.list(ctx, s.config)
	if err == nil {
		s.publishTools(session, listed)
	}
	return err
}

func (s *server) publishTools(session *session, listed listing) {
	before := s.state.Load()
	next := &state{session: session, warnings: listed.warnings, lastError: before.lastError}
	for _, definition := range listed.tools {
		tool := newTool(s, definition, listed.instructions)
		if _, taken := next.find(tool.spec.Name); taken {
			next.warnings = append(next.warnings, fmt.Sprintf("%q is left out: another tool has its name", definition.name))
			continue
		}
		next.tools = append(next.tools, tool)
	}
	if len(next.warnings) > 0 && !slices.Equal(next.warnings, before.warnings) {
		s.log.Warn("some MCP tools are not offered", zap.Strings("reasons", next.warnings))
	}
	s.publish(next)
}

// publishFailure publishes a state without tools. A failure that only repeats the last one is not logged
// again.
func (s *server) publishFailure(ctx context.Context, cause error) {
	before := s.state.Load()
	if ctx.Err() != nil {
		s.publish(&state{lastError: before.lastError})
		return
	}
	why := s.config.errorText(cause)
	if before.session != nil || why != before.lastError {
		s.log.Warn("MCP server is down; retrying", zap.String("error", why))
	}
	s.metrics.failures.Inc()
	s.publish(&state{lastError: why})
}

var errNoAnswer = errors.New("no answer")

// withTimeout is context.WithTimeout with a cause that names the limit.
func withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, noAnswerWithin(limit))
}

func noAnswerWithin(limit time.Duration) error { return fmt.Errorf("%w within %v", errNoAnswer, limit) }
