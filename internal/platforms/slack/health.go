package slack

import (
	"cmp"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const notConnected = "the Socket Mode connection to Slack is not open"

// health knows what keeps the bot from hearing or sending.
type health struct {
	log        *zap.Logger
	metrics    *platforms.BotMetrics
	quotaSpent prometheus.Gauge

	botToken, connection platforms.HealthCheck
	sending              platforms.Sending

	mu   sync.Mutex
	open int // connections: two while one replaces another
}

func newHealth(log *zap.Logger, metrics *platforms.BotMetrics) *health {
	return &health{log: log, metrics: metrics, quotaSpent: metrics.QuotaSpent()}
}

func (h *health) problems() []string {
	if problem := h.botToken.Problem(); problem != "" {
		return []string{problem} // the cause of all the others
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.open == 0 {
		return platforms.Problems(cmp.Or(h.connection.Problem(), notConnected), h.sending.Problem())
	}
	return platforms.Problems(h.sending.Problem())
}

func (h *health) tokenRefused(err error) {
	h.botToken.Fail(h.log, "Slack refuses bot_token: check it, and that the app is still installed", err, 0)
}

// opened counts a connection, and reports whether there was none before it.
func (h *health) opened() (first bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open++
	h.connection.Set("", 0)
	h.metrics.Connected.Set(1)
	h.log.Info("connected to Slack")
	return h.open == 1
}

func (h *health) closed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.open--; h.open == 0 {
		h.metrics.Connected.Set(0)
	}
}

// sendFailed judges whether a failed send says something about the bot as a whole.
func (h *health) sendFailed(v verdict, err error) {
	switch {
	case v.remedy == mendToken:
		h.tokenRefused(err)
	case v.reason == chat.QuotaSpent:
		h.quotaSpent.Set(1)
		h.sending.Fail(h.log, "the workspace's allowance of messages is spent", err, platforms.LastingProblemLife)
	case v.remedy == grantScope:
		h.sending.Fail(h.log, "the app lacks a scope that a reply needs: grant it and reinstall the app", err, platforms.LastingProblemLife)
	case v.reason == chat.Unavailable || v.reason == chat.Ambiguous:
		h.sending.Missed(h.log, "Slack", err)
	}
}

func (h *health) sent() {
	h.quotaSpent.Set(0)
	h.botToken.Clear(h.log)
	h.sending.Sent(h.log)
}
