package slack

import (
	"context"
	"sync/atomic"
	"time"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/outbound"
)

// botIDs are the two ids by which a bot appears in messages, and its name.
type botIDs struct{ user, bot, name string }

func (s botIDs) wrote(m *message) bool {
	return m.User == s.user || (m.BotID != "" && m.BotID == s.bot)
}

// identity looks up the bot's own ids, and checks that its token still works.
type identity struct {
	client   *client
	health   *health
	interval time.Duration // between checks of the token
	known    atomic.Pointer[botIDs]
}

func newIdentity(c *client, h *health) *identity {
	return &identity{client: c, health: h, interval: time.Minute}
}

// get returns the bot's ids. It calls Slack only until one call has succeeded.
func (i *identity) get(ctx context.Context) (botIDs, error) {
	if known := i.known.Load(); known != nil {
		return *known, nil
	}
	return i.check(ctx)
}

// OwnName implements [chat.SelfNamer].
func (a *Adapter) OwnName() string {
	if known := a.identity.known.Load(); known != nil {
		return known.name
	}
	return ""
}

// check calls Slack with the bot token, and records in health whether the token was accepted.
func (i *identity) check(ctx context.Context) (botIDs, error) {
	answer, err := i.client.authTest(ctx)
	if err != nil {
		if classify(err).remedy == fixToken {
			i.health.tokenRefused(err)
		}
		return botIDs{}, err
	}
	me := botIDs{user: answer.UserID, bot: answer.BotID, name: answer.User}
	i.known.Store(&me)
	i.health.botToken.Clear(i.health.log)
	return me, nil
}

// watch checks the bot token until ctx ends. The socket uses the app token, so it can
// stay open and receive nothing after the app was removed from the workspace.
func (i *identity) watch(ctx context.Context) {
	for outbound.Sleep(ctx, i.interval) {
		_, _ = i.check(ctx) // check records a refused token in health
	}
}

func (c *client) authTest(ctx context.Context) (*slackapi.AuthTestResponse, error) {
	answer, err := callForResult(ctx, c, opAuthTest, c.api.AuthTestContext)
	if err == nil && answer.UserID == "" {
		return nil, errNotSlackResponse
	}
	return answer, err
}
