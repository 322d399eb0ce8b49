package turns

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// Metrics describe the runner's turns.
type Metrics struct {
	ended    *prometheus.CounterVec
	tasks    *prometheus.CounterVec
	active   *prometheus.GaugeVec
	duration *prometheus.HistogramVec
}

// NewMetrics registers the runner's metrics.
func NewMetrics(r prometheus.Registerer) *Metrics {
	factory := promauto.With(r)
	return &Metrics{
		ended: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_turns_total", Help: "Turns that have ended, by outcome.",
		}, []string{"bot", "outcome"}),
		tasks: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_tasks_total", Help: "Tasks that have ended, by outcome.",
		}, []string{"bot", "outcome"}),
		active: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "gatewayd_turns_active", Help: "Turns at work in this process.",
		}, []string{"bot"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "gatewayd_turn_duration_seconds", Help: "Time from the start of a turn to the commit of its reply.",
			Buckets: []float64{.1, .5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 1800},
		}, []string{"bot"}),
	}
}

// AddBot creates a bot's series at zero.
func (m *Metrics) AddBot(bot chat.BotID) {
	m.active.WithLabelValues(string(bot))
	m.duration.WithLabelValues(string(bot))
	for _, outcome := range transcript.Outcomes() {
		m.ended.WithLabelValues(string(bot), string(outcome))
		m.tasks.WithLabelValues(string(bot), string(outcome))
	}
}

// trackActive counts a turn as active until done is called.
func (m *Metrics) trackActive(bot chat.BotID) (done func()) {
	active := m.active.WithLabelValues(string(bot))
	active.Inc()
	return active.Dec
}

func (m *Metrics) countTask(bot chat.BotID, outcome transcript.Outcome) {
	m.tasks.WithLabelValues(string(bot), string(outcome)).Inc()
}

func (m *Metrics) countEnd(bot chat.BotID, outcome transcript.Outcome, took time.Duration) {
	m.ended.WithLabelValues(string(bot), string(outcome)).Inc()
	m.duration.WithLabelValues(string(bot)).Observe(took.Seconds())
}
