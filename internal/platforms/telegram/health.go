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
	// rivalProblemLife is how long another poller is believed in: between its turns, ours succeed.
	rivalProblemLife = 30 * time.Second

	notPolling   = "the bot is not polling Telegram"
	refusedToken = "Telegram refuses the bot's token: check bot_token"
	webhookSet   = "the bot has a webhook, which forbids polling: remove it with the API's deleteWebhook"
	rivalPolls   = "another program polls with this bot's token and takes its messages: stop it, or revoke the token"
)

// health knows what keeps the bot from hearing or sending.
type health struct {
	log     *zap.Logger
	metrics *platforms.BotMetrics

	hearing, solePoller platforms.HealthCheck
	sending             platforms.Sending

	mu   sync.Mutex
	role string // what was last logged of hearing
}

func newHealth(log *zap.Logger, metrics *platforms.BotMetrics) *health {
	h := &health{log: log, metrics: metrics}
	h.hearing.Set(notPolling, 0)
	return h
}

func (h *health) problems() []string {
	return platforms.Problems(h.hearing.Problem(), h.solePoller.Problem(), h.sending.Problem())
}

// hears records that updates reach this process or, as role says, another replica.
func (h *health) hears(role string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.metrics.Connected.Set(1)
	h.hearing.Set("", 0)
	if h.role != role && h.solePoller.Problem() == "" {
		h.role = role
		h.log.Info(role)
	}
}

// deaf records that err keeps updates from arriving.
func (h *health) deaf(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.metrics.Connected.Set(0)
	summary, text := notPolling, notPolling+": "+err.Error()
	switch failure := failureOf(err); {
	case failure.wrongToken():
		summary, text = refusedToken, refusedToken
	case failure.status == http.StatusConflict && failure.says("webhook"):
		summary, text = webhookSet, webhookSet
	case failure.status == http.StatusConflict:
		summary, text = rivalPolls, notPolling
		h.solePoller.Set(rivalPolls, rivalProblemLife)
	}
	h.hearing.Set(text, 0)
	if h.role != summary {
		h.role = summary
		h.log.Warn(summary, zap.Error(err))
	}
}

func (h *health) stopped() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.metrics.Connected.Set(0)
	h.hearing.Set(notPolling, 0)
	h.role = ""
}

// sendFailed judges whether a failed send says something about the bot as a whole.
func (h *health) sendFailed(failure *callError) {
	if reason := failure.reason(); reason == chat.Unavailable || reason == chat.Ambiguous {
		h.sending.Missed(h.log, "Telegram", failure)
	}
}

func (h *health) sent() { h.sending.Sent(h.log) }
