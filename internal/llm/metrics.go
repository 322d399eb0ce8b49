package llm

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const outcomeOK = "ok"

// Metrics measure every request to a model. They outlive a [Catalog].
type Metrics struct {
	requests, tokens, cost, fallbacks *prometheus.CounterVec
	active, waiting                   *prometheus.GaugeVec
	duration, firstToken, speed       *prometheus.HistogramVec

	streams atomic.Int64
	output  throughput
	health  *healthCollector
}

// Snapshot is the present activity of all models.
type Snapshot struct {
	ActiveStreams int
	// TokensPerSecond is estimated from the output of the last few seconds.
	TokensPerSecond float64
}

// NewMetrics registers the metrics of model requests.
func NewMetrics(registerer prometheus.Registerer) *Metrics {
	const prefix = "gatewayd_model_"
	factory := promauto.With(registerer)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, append([]string{"model"}, labels...))
	}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, []string{"model"})
	}
	histogram := func(name, help string, smallest float64) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(smallest, 2, 12)
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets}, []string{"model"})
	}
	health := newHealthCollector(prefix)
	if registerer != nil {
		registerer.MustRegister(health)
	}
	return &Metrics{
		health:     health,
		requests:   counter("requests_total", "Requests to models, retries included, by outcome: ok or the kind of error.", "outcome"),
		tokens:     counter("tokens_total", "Tokens by kind: input, cached (a part of input) or output.", "kind"),
		cost:       counter("cost_total", "Cost at the configured prices."),
		fallbacks:  counter("fallbacks_total", "Calls that gave up on this model for another."),
		active:     gauge("streams_active", "Requests in flight."),
		waiting:    gauge("requests_waiting", "Requests held back by max_concurrent."),
		duration:   histogram("request_duration_seconds", "Time from sending a request to the end of its answer.", 0.25),
		firstToken: histogram("first_token_seconds", "Time from sending a request to its first output.", 0.1),
		speed:      histogram("output_tokens_per_second", "Speed of an answer after its first token.", 1),
	}
}

// Snapshot reports the present activity.
func (m *Metrics) Snapshot() Snapshot {
	const bytesPerToken = 4
	return Snapshot{ActiveStreams: int(m.streams.Load()), TokensPerSecond: m.output.perSecond() / bytesPerToken}
}

// modelMetrics holds the metrics of one model.
type modelMetrics struct {
	all                                    *Metrics
	health                                 *health
	requests                               *prometheus.CounterVec
	input, cached, output, cost, fallbacks prometheus.Counter
	active, waiting                        prometheus.Gauge
	duration, firstToken, speed            prometheus.Observer
}

// forModel returns a model's metrics, and creates each series at zero.
func (m *Metrics) forModel(model string) *modelMetrics {
	requests := m.requests.MustCurryWith(prometheus.Labels{"model": model})
	for _, outcome := range []ErrorKind{
		outcomeOK, Auth, Quota, RateLimit, Overloaded, Overflow, OutputCap, Runaway,
		Moderation, BadRequest, ModelMissing, Timeout, Cancelled, NoResponse,
	} {
		requests.WithLabelValues(string(outcome))
	}
	return &modelMetrics{
		all:        m,
		health:     m.health.add(model),
		requests:   requests,
		input:      m.tokens.WithLabelValues(model, "input"),
		cached:     m.tokens.WithLabelValues(model, "cached"),
		output:     m.tokens.WithLabelValues(model, "output"),
		cost:       m.cost.WithLabelValues(model),
		fallbacks:  m.fallbacks.WithLabelValues(model),
		active:     m.active.WithLabelValues(model),
		waiting:    m.waiting.WithLabelValues(model),
		duration:   m.duration.WithLabelValues(model),
		firstToken: m.firstToken.WithLabelValues(model),
		speed:      m.speed.WithLabelValues(model),
	}
}
