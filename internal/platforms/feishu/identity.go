package feishu

import (
	"context"
	"errors"
	"net/http"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms/feishu/api"
)

// earlyLookupPause is the pause before a look-up that was asked for early, so that many such requests cause few calls.
const earlyLookupPause = 250 * time.Millisecond

// identity holds the bot's own open_id, which it needs to recognise mentions of itself.
type identity struct {
	client *client
	health *health

	// openID and name are set before known is closed.
	openID string
	name   string
	known  chan struct{}
	retry  chan struct{}
}

func newIdentity(c *client, h *health) *identity {
	return &identity{client: c, health: h, known: make(chan struct{}), retry: make(chan struct{}, 1)}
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

// OwnName implements [chat.SelfNamer].
func (a *Adapter) OwnName() string {
	if a.identity.get() == "" {
		return ""
	}
	return a.identity.name
}

// await is like get, but first waits up to timeout for the id to become known.
func (id *identity) await(timeout time.Duration) string {
	if id.get() == "" {
		id.retryNow()
		select {
		case <-id.known:
		case <-time.After(timeout):
		}
	}
	return id.get()
}

// retryNow cuts short the pause before the next look-up.
func (id *identity) retryNow() { signal(id.retry) }

// lookUp asks Feishu for the id until it is known or ctx ends. The id never changes, so one success is enough.
func (id *identity) lookUp(ctx context.Context) {
	for failures := 1; id.get() == ""; failures++ {
		bot, err := id.client.botInfo(ctx)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			id.openID = bot.OpenID
			id.name = bot.Name
			close(id.known)
			id.health.markIDKnown()
			return
		}
		id.health.recordFailure(&id.health.ownID, ownIDUnknown, err, 0)
		pause := retryPause(failures, api.NeedsOperator(api.OpBotInfo, err))
		id.health.ownID.RetriesIn(pause)
		select {
		case <-time.After(pause):
		case <-id.retry:
			outbound.Sleep(ctx, earlyLookupPause)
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
	var result struct {
		Bot botInfo `json:"bot"`
	}
	err := c.Call(ctx, api.OpBotInfo, &larkcore.ApiReq{HttpMethod: http.MethodGet, ApiPath: "/open-apis/bot/v3/info"}, &result)
	if err == nil && result.Bot.OpenID == "" {
		err = errors.New("the app has no bot: enable it in the developer console and publish a version")
	}
	return result.Bot, err
}
