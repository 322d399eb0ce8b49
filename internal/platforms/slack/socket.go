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
	// stableAfter is how long a connection must last for earlier failures to be forgotten.
	stableAfter = 10 * time.Second
	// maxSilence is how long a connection may bring nothing, not even the answer to a ping.
	maxSilence = 15 * time.Second
)

// disconnect is Slack's reason for ending a connection.
type disconnect string

func (d disconnect) Error() string {
	if d == "link_disabled" {
		return "Socket Mode is turned off in the app's settings"
	}
	return fmt.Sprintf("Slack ended the connection: %.100s", string(d))
}

// routine is true of the replacement that every connection gets after some hours.
func (d disconnect) routine() bool { return d == "warning" || d == "refresh_requested" }

// socket keeps a Socket Mode connection open. The library's own client is not used:
// it gives up on some errors, never acknowledges an event that it cannot parse,
// and leaves a gap whenever Slack replaces a connection.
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

// keepConnected feeds r until ctx ends.
func (s *socket) keepConnected(ctx context.Context, r *receiver) {
	var links sync.WaitGroup
	defer links.Wait()
	for failures := 1; ; failures++ {
		l, err := s.dial(ctx)
		if err == nil {
			opened := time.Now()
			err = s.serve(ctx, l, r, &links)
			if time.Since(opened) > stableAfter {
				failures = 1
			}
		}
		if ctx.Err() != nil {
			return
		}
		if reason, _ := errors.AsType[disconnect](err); !reason.routine() {
			s.health.connection.Fail(s.health.log, notConnected, err, 0)
		}
		if !outbound.Sleep(ctx, retryPause(failures, err)) {
			return
		}
		s.metrics.Reconnects.Inc()
	}
}

// retryPause is the wait after failures in a row: a long one if only a person can mend the cause.
func retryPause(failures int, err error) time.Duration {
	if needsPerson(err) {
		return outbound.Backoff{First: 30 * time.Second, Max: 5 * time.Minute}.After(failures)
	}
	return max(outbound.Backoff{First: 250 * time.Millisecond, Max: 15 * time.Second}.After(failures), min(classify(err).retryAfter, 5*time.Minute))
}

// dial learns the bot's own ids first, without which no event can be understood.
func (s *socket) dial(ctx context.Context) (*link, error) {
	me, err := s.identity.get(ctx)
	if err != nil {
		return nil, err
	}
	address, err := s.client.socketURL(ctx)
	if err != nil && needsPerson(err) {
		return nil, fmt.Errorf("check app_token, and that Socket Mode is on: %w", err)
	} else if err != nil {
		return nil, err
	}
	return dialLink(ctx, address, me, s.silence)
}

// serve returns when l needs a successor. After a warning l goes on working, in links, until Slack closes it.
func (s *socket) serve(ctx context.Context, l *link, r *receiver, links *sync.WaitGroup) error {
	if s.health.opened() {
		r.sink.Resumed()
	}
	ended := make(chan error, 1)
	end := func(err error) {
		select {
		case ended <- err:
		default:
		}
	}
	links.Go(func() {
		err := l.run(ctx, r, end)
		s.health.closed()
		end(err)
	})
	return <-ended
}

func (c *client) socketURL(ctx context.Context) (string, error) {
	return ask(ctx, c, opOpenSocket, func(ctx context.Context) (string, error) {
		_, address, err := c.api.StartSocketModeContext(ctx)
		if err == nil && address == "" {
			err = errEmptyAnswer
		}
		return address, err
	})
}
