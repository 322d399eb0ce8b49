package inbox

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
)

// An outcome is what became of an event. It is a metric label, and the reason stored with a dropped message.
type outcome string

const (
	accepted     outcome = "accepted"
	command      outcome = "command"
	staleCommand outcome = "stale_command"
	notACommand  outcome = "not_a_command"
	noRight      outcome = "no_right"
	duplicate    outcome = "duplicate"
	malformed    outcome = "malformed"
	notStored    outcome = "not_stored"
	fromBot      outcome = "from_bot"
	tooManyHops  outcome = "too_many_hops"
	notMentioned outcome = "not_mentioned"
	notAllowed   outcome = access.NotAllowed
	queueFull    outcome = "queue_full"
	tooFast      outcome = "too_fast"
	tooLong      outcome = "too_long"
	unreadable   outcome = "unreadable"
	empty        outcome = "empty"
	recalled     outcome = "recalled"
	feedback     outcome = "feedback"
	pressed      outcome = "pressed"
	opened       outcome = "opened"
)

// Metrics are shared by all sinks.
type Metrics struct{ events *prometheus.CounterVec }

// NewMetrics registers the inbox's metrics.
func NewMetrics(r prometheus.Registerer) *Metrics {
	return &Metrics{events: promauto.With(r).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_events_total", Help: "Events from platforms, by what became of them.",
	}, []string{"bot", "outcome"})}
}

// addBot creates a bot's series at zero.
func (m *Metrics) addBot(bot chat.BotID) {
	for _, o := range []outcome{
		accepted, duplicate, malformed, notStored, fromBot, tooManyHops, notMentioned, notAllowed,
		queueFull, tooFast, tooLong, unreadable, empty, command, staleCommand, notACommand, noRight, recalled, feedback, pressed, opened,
	} {
		m.events.WithLabelValues(string(bot), string(o))
	}
}

func (m *Metrics) count(bot chat.BotID, o outcome) {
	m.events.WithLabelValues(string(bot), string(o)).Inc()
}
