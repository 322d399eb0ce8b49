package slack

import (
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const notConnected = "the Socket Mode connection to Slack is not open"

// health tracks what keeps the bot from receiving or sending.
type health struct {
	log        *zap.Logger
	quotaSpent prometheus.Gauge

	botToken platforms.HealthCheck
	socket   *platforms.SocketHealth
	sending  platforms.SendHealth
}

func newHealth(log *zap.Logger, metrics *platforms.BotMetrics) *health {
	return &health{log: log, quotaSpent: metrics.QuotaSpent(), socket: platforms.NewSocketHealth(log, metrics, "Slack", notConnected)}
}

func (h *health) problems() []string {
	if problem := h.botToken.Problem(); problem != "" {
		return []string{problem} // a refused token is the cause of any other problem
	}
	return platforms.Problems(h.socket.Problem(), h.sending.Problem())
}

func (h *health) tokenRefused(err error) {
	h.botToken.Fail(h.log, "Slack refuses bot_token: check it, and that the app is still installed", err, 0)
}

// sendFailed records a failed send as a problem if its cause affects the whole bot.
func (h *health) sendFailed(d diagnosis, err error) {
	switch {
	case d.remedy == fixToken:
		h.tokenRefused(err)
	case d.reason == chat.QuotaSpent:
		h.quotaSpent.Set(1)
		h.sending.Fail(h.log, "the workspace's allowance of messages is spent", err, platforms.LastingProblemTTL)
	case d.remedy == grantScope:
		h.sending.Fail(h.log, "the app lacks a scope that a reply needs: grant it and reinstall the app", err, platforms.LastingProblemTTL)
	case d.reason == chat.Unavailable || d.reason == chat.Ambiguous:
		h.sending.RecordFailure(h.log, "Slack", err)
	}
}

func (h *health) sent() {
	h.quotaSpent.Set(0)
	h.botToken.Clear(h.log)
	h.sending.RecordSuccess(h.log)
}
