// Package platforms holds what the adapters of all chat platforms share:
// their lifecycle, health, caches, metrics and pacing.
// Each adapter is a package below it.
package platforms

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"gatewayd/internal/chat"
)

// Outcome is how a platform call ended: [OK], or a [chat.SendReason].
type Outcome string

// OK is the outcome of a call that the platform carried out.
const OK Outcome = "ok"

// Metrics are registered once and shared by all bots.
type Metrics struct {
	calls      *prometheus.CounterVec
	connected  *prometheus.GaugeVec
	lastEvent  *prometheus.GaugeVec
	reconnects *prometheus.CounterVec
	quotaSpent *prometheus.GaugeVec
}

// NewMetrics registers the adapters' metrics.
func NewMetrics(r prometheus.Registerer) *Metrics {
	with := promauto.With(r)
	byBot := []string{"bot"}
	return &Metrics{
		calls: with.NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_platform_calls_total",
			Help: "Calls to a chat platform's API, by how they ended.",
		}, []string{"bot", "operation", "outcome"}),
		connected: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "gatewayd_bot_connected",
			Help: "1 while the platform's events can reach the bot.",
		}, byBot),
		lastEvent: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "gatewayd_bot_last_event_timestamp_seconds",
			Help: "When the bot last received an event; 0 before the first.",
		}, byBot),
		reconnects: with.NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_bot_reconnects_total",
			Help: "Attempts to connect after a connection was lost or refused.",
		}, byBot),
		quotaSpent: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "gatewayd_platform_quota_spent",
			Help: "1 from a call refused for the platform's monthly allowance until a message goes out again.",
		}, byBot),
	}
}

// BotMetrics are one bot's series.
type BotMetrics struct {
	Connected  prometheus.Gauge
	LastEvent  prometheus.Gauge
	Reconnects prometheus.Counter
	// QuotaSpent returns the quota's gauge. The series is created only by this call, because not every platform has a quota.
	QuotaSpent func() prometheus.Gauge

	calls *prometheus.CounterVec
}

// Bot returns the series of a bot that makes the given kinds of call, and creates them at zero.
func (m *Metrics) Bot(bot chat.BotID, operations ...string) *BotMetrics {
	b := &BotMetrics{
		Connected:  m.connected.WithLabelValues(string(bot)),
		LastEvent:  m.lastEvent.WithLabelValues(string(bot)),
		Reconnects: m.reconnects.WithLabelValues(string(bot)),
		QuotaSpent: func() prometheus.Gauge { return m.quotaSpent.WithLabelValues(string(bot)) },
		calls:      m.calls.MustCurryWith(prometheus.Labels{"bot": string(bot)}),
	}
	failures := []chat.SendReason{chat.RateLimited, chat.Unavailable, chat.Ambiguous, chat.Rejected, chat.Filtered, chat.QuotaSpent}
	for _, operation := range operations {
		b.calls.WithLabelValues(operation, string(OK))
		for _, reason := range failures {
			b.calls.WithLabelValues(operation, string(reason))
		}
	}
	return b
}

// Forget drops the gauges of a bot that is no longer configured, so that it does not look disconnected.
func (m *Metrics) Forget(bot chat.BotID) {
	for _, gauge := range []*prometheus.GaugeVec{m.connected, m.lastEvent, m.quotaSpent} {
		gauge.DeleteLabelValues(string(bot))
	}
}

// CountCall counts one call.
func (b *BotMetrics) CountCall(operation string, outcome Outcome) {
	b.calls.WithLabelValues(operation, string(outcome)).Inc()
}
