package slack

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

const (
	// stableAfter is how long a session must last to reset the backoff.
	stableAfter = 10 * time.Second
	// maxSilence is how long a session may receive nothing, not even a pong, before it counts as lost.
	maxSilence = 15 * time.Second
)

// disconnectReason is Slack's reason for ending a session.
type disconnectReason string

func (d disconnectReason) Error() string {
	if d == "link_disabled" {
		return "Socket Mode is turned off in the app's settings"
	}
	return fmt.Sprintf("Slack ended the connection: %.100s", string(d))
}

// routine reports whether Slack is only replacing the session, as it does every few hours.
func (d disconnectReason) routine() bool { return d == "warning" || d == "refresh_requested" }

// socket keeps a Socket Mode session open. The library's own client is not used:
// it gives up on some errors, never acknowledges an event that it cannot parse,
// and misses events whenever Slack replaces a session.
type socket struct {
	client   *client
	identity *identity
	health   *health
	metrics  *platforms.BotMetrics
	silence  time.Duration
}

func newSocket(c *client, i *identity, h *health, metrics *platforms.BotMetrics) *socket {
	return &socket{client: c, identity: i, health: h, metrics: metrics, silence: maxSilence}
}

// keepConnected passes envelopes to r until ctx ends, and dials again whenever a session ends.
func (s *socket) keepConnected(ctx context.Context, r *receiver) {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	for failures := 1; ; failures++ {
		current, err := s.dial(ctx)
		if err == nil {
			opened := time.Now()
			err = s.serve(ctx, current, r, &sessions)
			if time.Since(opened) > stableAfter {
				failures = 1
			}
		}
		if ctx.Err() != nil {
			return
		}
		if reason, _ := errors.AsType[disconnectReason](err); !reason.routine() {
			s.health.socket.Fail(s.health.log, notConnected, err, 0)
		}
		if !outbound.Sleep(ctx, retryPause(failures, err)) {
			return
		}
		s.metrics.Reconnects.Inc()
	}
}

// retryPause returns the wait after consecutive failures. It is long if only the operator can fix the cause.
func retryPause(failures int, err error) time.Duration {
	if needsOperator(err) {
		return outbound.Backoff{First: 30 * time.Second, Max: 5 * time.Minute}.After(failures)
	}
	pause := outbound.Backoff{First: 250 * time.Millisecond, Max: 15 * time.Second}.After(failures)
	requested := min(classify(err).retryAfter, 5*time.Minute)
	return max(pause, requested)
}

// dial opens a session. It looks up the bot's own ids first, because reading an event needs them.
func (s *socket) dial(ctx context.Context) (*session, error) {
	me, err := s.identity.get(ctx)
	if err != nil {
		return nil, err
	}
	address, err := s.client.socketURL(ctx)
	if err != nil && needsOperator(err) {
		return nil, fmt.Errorf("check app_token, and that Socket Mode is on: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return dialSession(ctx, address, me, s.silence)
}

// serve runs a session, and returns when a new one is needed. After Slack's warning, the old
// session keeps running under the wait group until Slack closes it.
func (s *socket) serve(ctx context.Context, current *session, r *receiver, sessions *sync.WaitGroup) error {
	if s.health.sessionOpened() {
		r.sink.Resumed()
	}
	ended := make(chan error, 1)
	end := func(err error) {
		select {
		case ended <- err:
		default:
		}
	}
	sessions.Go(func() {
		err := current.run(ctx, r, end)
		s.health.sessionClosed()
		end(err)
	})
	return <-ended
}

func (c *client) socketURL(ctx context.Context) (string, error) {
	return callForResult(ctx, c, opOpenSocket, func(ctx context.Context) (string, error) {
		_, address, err := c.api.StartSocketModeContext(ctx)
		if err == nil && address == "" {
			err = errNotSlackResponse
		}
		return address, err
	})
}
