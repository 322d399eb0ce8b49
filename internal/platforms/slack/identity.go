package slack

import (
	"context"
	"sync/atomic"
	"time"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/outbound"
)

// self is the two ids by which a bot appears in messages.
type self struct{ user, bot string }

func (s self) wrote(m *message) bool { return m.User == s.user || m.BotID != "" && m.BotID == s.bot }

// identity knows who the bot is, and whether its token still works.
type identity struct {
	client   *client
	health   *health
	interval time.Duration // between checks of the token
	known    atomic.Pointer[self]
}

func newIdentity(c *client, h *health) *identity {
	return &identity{client: c, health: h, interval: time.Minute}
}

// get asks Slack only until it has had an answer.
func (i *identity) get(ctx context.Context) (self, error) {
	if known := i.known.Load(); known != nil {
		return *known, nil
	}
	return i.check(ctx)
}

func (i *identity) check(ctx context.Context) (self, error) {
	answer, err := i.client.authTest(ctx)
	if err != nil {
		if classify(err).remedy == mendToken {
			i.health.tokenRefused(err)
		}
		return self{}, err
	}
	me := self{user: answer.UserID, bot: answer.BotID}
	i.known.Store(&me)
	i.health.botToken.Clear(i.health.log)
	return me, nil
}

// watch checks the token until ctx ends. The socket has a token of its own, so it
// can stay open and silent after the app was removed from the workspace.
func (i *identity) watch(ctx context.Context) {
	for outbound.Sleep(ctx, i.interval) {
		_, _ = i.check(ctx) // it tells health what matters
	}
}

func (c *client) authTest(ctx context.Context) (*slackapi.AuthTestResponse, error) {
	answer, err := ask(ctx, c, opAuthTest, c.api.AuthTestContext)
	if err == nil && answer.UserID == "" {
		return nil, errEmptyAnswer
	}
	return answer, err
}
