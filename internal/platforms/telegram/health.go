package telegram

import (
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	// otherPollerTTL is how long a conflict with another poller stays a problem.
	// A successful poll does not clear it, because two pollers take turns to succeed.
	otherPollerTTL = 30 * time.Second

	notPolling   = "the bot is not polling Telegram"
	refusedToken = "Telegram refuses the bot's token: check bot_token"
	webhookSet   = "the bot has a webhook, which forbids polling: remove it with the API's deleteWebhook"
	otherPoller  = "another program polls with this bot's token and takes its messages: stop it, or revoke the token"
)

// health tracks what keeps the bot from receiving or sending.
type health struct {
	log     *zap.Logger
	metrics *platforms.BotMetrics

	polling    platforms.HealthCheck
	solePoller platforms.HealthCheck
	sending    platforms.SendHealth

	mu     sync.Mutex
	status string // the polling status that was logged last
}

func newHealth(log *zap.Logger, metrics *platforms.BotMetrics) *health {
	h := &health{log: log, metrics: metrics}
	h.polling.Set(notPolling, 0)
	return h
}

func (h *health) problems() []string {
	return platforms.Problems(h.polling.Problem(), h.solePoller.Problem(), h.sending.Problem())
}

// receiving records that updates reach this process or another replica. status says which, for the log.
func (h *health) receiving(status string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.metrics.Connected.Set(1)
	h.polling.Set("", 0)
	if h.status != status && h.solePoller.Problem() == "" {
		h.status = status
		h.log.Info(status)
	}
}

// notReceiving records that err keeps updates from arriving.
func (h *health) notReceiving(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.metrics.Connected.Set(0)
	summary, text := notPolling, notPolling+": "+err.Error()
	switch failure := asCallError(err); {
	case failure.wrongToken():
		summary, text = refusedToken, refusedToken
	case failure.status == http.StatusConflict && failure.textContains("webhook"):
		summary, text = webhookSet, webhookSet
	case failure.status == http.StatusConflict:
		summary, text = otherPoller, notPolling
		h.solePoller.Set(otherPoller, otherPollerTTL)
	}
	h.polling.Set(text, 0)
	if h.status != summary {
		h.status = summary
		h.log.Warn(summary, zap.Error(err))
	}
}

func (h *health) stopped() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.metrics.Connected.Set(0)
	h.polling.Set(notPolling, 0)
	h.status = ""
}

// sendFailed counts a failed send towards an outage if its cause may affect the whole bot.
func (h *health) sendFailed(failure *callError) {
	if reason := failure.reason(); reason == chat.Unavailable || reason == chat.Ambiguous {
		h.sending.RecordFailure(h.log, "Telegram", failure)
	}
}

func (h *health) sent() { h.sending.RecordSuccess(h.log) }
