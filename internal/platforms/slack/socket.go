package slack

import (
	"context"
	"fmt"
	"time"

	"gatewayd/internal/platforms"
)

// maxSilence is how long a session may receive nothing, not even a pong, before it counts as lost.
const maxSilence = 15 * time.Second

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
	silence  time.Duration
}

func newSocket(c *client, i *identity, h *health) *socket {
	return &socket{client: c, identity: i, health: h, silence: maxSilence}
}

// keepConnected passes envelopes to r until ctx ends, and dials again whenever a session ends.
func (s *socket) keepConnected(ctx context.Context, r *receiver) {
	platforms.Reconnector{
		Health:  s.health.socket,
		Dial:    func(ctx context.Context) (platforms.Session, error) { return s.dial(ctx, r) },
		Pause:   retryPause,
		Resumed: r.sink.Resumed,
	}.Run(ctx)
}

// retryPause returns the wait after consecutive failures, which is at least what Slack has asked for.
func retryPause(failures int, err error) time.Duration {
	requested := min(classify(err).retryAfter, 5*time.Minute)
	return max(platforms.RedialPause(failures, needsOperator(err)), requested)
}

// dial opens a session. It looks up the bot's own ids first, because reading an event needs them.
func (s *socket) dial(ctx context.Context, r *receiver) (platforms.Session, error) {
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
	return dialSession(ctx, address, me, r, s.silence)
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
