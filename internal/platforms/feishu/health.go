package feishu

import (
	"cmp"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	notConnected       = "events from Feishu cannot reach the bot: it is not connected"
	notKnown           = "the bot's own id is not known yet, so it cannot recognise mentions in groups"
	credentialsRefused = "Feishu refuses the app's credentials: check app_id, app_secret and domain (feishu or lark)"
)

// health knows what keeps the bot from hearing or sending.
type health struct {
	log     *zap.Logger
	metrics *platforms.BotMetrics

	credentials, connection, ownID, accessToken platforms.HealthCheck
	sending                                     platforms.Sending
	// Until these are set the bot is not ready, even if nothing has failed.
	open, knowsID atomic.Bool
}

func newHealth(log *zap.Logger, metrics *platforms.BotMetrics) *health {
	return &health{log: log, metrics: metrics}
}

func (h *health) problems() []string {
	if problem := h.credentials.Problem(); problem != "" {
		return []string{problem} // the cause of all the others
	}
	var connection, ownID string
	if !h.open.Load() {
		connection = cmp.Or(h.connection.Problem(), notConnected)
	}
	if !h.knowsID.Load() {
		ownID = cmp.Or(h.ownID.Problem(), notKnown)
	}
	return platforms.Problems(connection, ownID, h.accessToken.Problem(), h.sending.Problem())
}

// failed blames the credentials if they are the cause, and otherwise c.
func (h *health) failed(c *platforms.HealthCheck, consequence string, err error, life time.Duration) {
	if !wrongCredentials(err) {
		c.Fail(h.log, consequence, err, life)
	} else if h.credentials.Set(credentialsRefused, 0) == "" {
		h.log.Error(credentialsRefused, zap.Error(err))
	}
}

func (h *health) connected() {
	h.metrics.Connected.Set(1)
	h.connection.Set("", 0)
	h.open.Store(true)
	h.log.Info("connected to Feishu")
}

func (h *health) disconnected() {
	h.metrics.Connected.Set(0)
	h.open.Store(false)
}

func (h *health) learntID() {
	h.ownID.Clear(h.log)
	h.knowsID.Store(true)
}

func (h *health) authorized() {
	h.credentials.Clear(h.log)
	h.accessToken.Clear(h.log)
}

// sendFailed judges whether a failed send says something about the bot as a whole.
func (h *health) sendFailed(v verdict, err error) {
	switch {
	case v.reason == chat.QuotaSpent:
		h.sending.Fail(h.log, "the tenant's monthly allowance of API calls is spent", err, platforms.LastingProblemLife)
	case v.remedy == tellOperator:
		h.sending.Fail(h.log, "the app may not send: enable its bot, grant im:message:send_as_bot and publish a version", err, platforms.LastingProblemLife)
	case wrongCredentials(err): // the token source has reported that
	case v.reason == chat.Unavailable || v.reason == chat.Ambiguous:
		h.sending.Missed(h.log, "Feishu", err)
	}
}

func (h *health) sent() {
	h.authorized()
	h.sending.Sent(h.log)
}
