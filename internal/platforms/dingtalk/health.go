package dingtalk

import (
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	notConnected       = "the Stream connection to DingTalk is not open"
	credentialsRefused = "DingTalk refuses client_id or client_secret"
)

// health tracks what keeps the bot from receiving or sending.
type health struct {
	log        *zap.Logger
	quotaSpent prometheus.Gauge

	socket *platforms.SocketHealth
	// inbound is set while messages arrive without their content.
	inbound   platforms.HealthCheck
	committer platforms.Committer
	// api is set while the API refuses the app for a cause that lasts. Replies by a handle still work then.
	api     platforms.HealthCheck
	sending platforms.SendHealth
}

func newHealth(log *zap.Logger, metrics *platforms.BotMetrics) *health {
	return &health{log: log, quotaSpent: metrics.QuotaSpent(), socket: platforms.NewSocketHealth(log, metrics, "DingTalk", notConnected)}
}

func (h *health) problems() []string {
	return platforms.Problems(h.socket.Problem(), h.inbound.Problem(), h.committer.Problem(), h.api.Problem(), h.sending.Problem())
}

// contentWithheld records that a message came without its content.
func (h *health) contentWithheld(cause error) {
	const consequence = "DingTalk withholds people's messages, as it does once the company's monthly quota of Stream messages is spent"
	h.inbound.Fail(h.log, consequence, cause, platforms.LastingProblemTTL)
}

// sendFailed records a failed send as a problem if its cause affects the whole bot.
func (h *health) sendFailed(d diagnosis, err error) {
	switch {
	case d.remedy == fixCredentials:
		h.api.Fail(h.log, credentialsRefused, err, platforms.LastingProblemTTL)
	case d.remedy == grantPermission:
		h.api.Fail(h.log, "the app lacks a permission that a reply needs, such as "+scopeSend, err, platforms.LastingProblemTTL)
	case d.remedy == enableRobot:
		h.api.Fail(h.log, "the app has no robot that is turned on and published", err, platforms.LastingProblemTTL)
	case d.remedy == allowAddress:
		h.api.Fail(h.log, "the app does not allow calls from this machine's address", err, platforms.LastingProblemTTL)
	case d.reason == chat.QuotaSpent:
		h.quotaSpent.Set(1)
		h.api.Fail(h.log, "the company's monthly quota of DingTalk calls is spent", err, platforms.LastingProblemTTL)
	case d.reason == chat.Unavailable || d.reason == chat.Ambiguous:
		h.sending.RecordFailure(h.log, "DingTalk", err)
	}
}

// sentByHandle records a reply that arrived by its handle, which says nothing about the API.
func (h *health) sentByHandle() { h.sending.RecordSuccess(h.log) }

func (h *health) sentByAPI() {
	h.quotaSpent.Set(0)
	h.api.Clear(h.log)
	h.sending.RecordSuccess(h.log)
}
