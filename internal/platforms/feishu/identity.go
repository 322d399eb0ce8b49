package feishu

import (
	"context"
	"errors"
	"net/http"
	"time"

	"gatewayd/internal/outbound"
)

// lookupGap is the least time between two look-ups, however they are hurried.
const lookupGap = 250 * time.Millisecond

// identity is the bot's own open_id, without which it cannot tell who is mentioned.
type identity struct {
	client *client
	health *health

	openID  string // set before known is closed
	known   chan struct{}
	hurried chan struct{}
}

func newIdentity(c *client, h *health) *identity {
	return &identity{client: c, health: h, known: make(chan struct{}), hurried: make(chan struct{}, 1)}
}

// get returns the id, or "" while it is unknown.
func (id *identity) get() string {
	select {
	case <-id.known:
		return id.openID
	default:
		return ""
	}
}

// await is get, after waiting up to patience for the id to become known.
func (id *identity) await(patience time.Duration) string {
	if id.get() == "" {
		id.hurry()
		select {
		case <-id.known:
		case <-time.After(patience):
		}
	}
	return id.get()
}

// hurry cuts short the pause before the next look-up.
func (id *identity) hurry() {
	select {
	case id.hurried <- struct{}{}:
	default:
	}
}

// learn asks until the id is known or ctx ends. The id never changes, so it is never asked again.
func (id *identity) learn(ctx context.Context) {
	for failures := 1; id.get() == ""; failures++ {
		bot, err := id.client.botInfo(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			id.openID = bot.OpenID
			close(id.known)
			id.health.learntID()
			return
		}
		id.health.failed(&id.health.ownID, notKnown, err, 0)
		select {
		case <-time.After(retryPause(failures, needsPerson(opBotInfo, err))):
		case <-id.hurried:
			outbound.Sleep(ctx, lookupGap)
		case <-ctx.Done():
			return
		}
	}
}

type botInfo struct {
	OpenID string `json:"open_id"`
	Name   string `json:"app_name"`
	Status int    `json:"activate_status"`
}

func (c *client) botInfo(ctx context.Context) (botInfo, error) {
	var answer struct {
		Bot botInfo `json:"bot"`
	}
	err := c.callJSON(ctx, c.authorized(opBotInfo), http.MethodGet, "/open-apis/bot/v3/info", nil, &answer)
	if err == nil && answer.Bot.OpenID == "" {
		err = errors.New("the app has no bot: enable it in the developer console and publish a version")
	}
	return answer.Bot, err
}
