package outbox

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"gatewayd/internal/chat"
)

// An outcome is what came of one attempt at a part. It is a metric label.
type outcome string

const (
	sent          outcome = "sent"
	reworked      outcome = "reworked"
	postponed     outcome = "postponed"
	mayRepeat     outcome = "may_repeat" // counted beside one of the others
	undeliverable outcome = "undeliverable"
	deferred      outcome = "deferred" // its chat was busy
	dropped       outcome = "dropped"  // counted once for all that /stop dropped of a reply
)

// Metrics are shared by all bots' outboxes.
type Metrics struct{ sends *prometheus.CounterVec }

// NewMetrics registers the outbox's metrics.
func NewMetrics(r prometheus.Registerer) *Metrics {
	return &Metrics{sends: promauto.With(r).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_sends_total", Help: "Attempts to send a part of a reply, by what came of them.",
	}, []string{"bot", "outcome"})}
}

// addBot creates a bot's series at zero.
func (m *Metrics) addBot(bot chat.BotID) {
	for _, o := range []outcome{sent, reworked, postponed, mayRepeat, undeliverable, deferred, dropped} {
		m.sends.WithLabelValues(string(bot), string(o))
	}
}

func (m *Metrics) count(bot chat.BotID, o outcome) {
	m.sends.WithLabelValues(string(bot), string(o)).Inc()
}
