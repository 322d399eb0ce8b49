package compressor

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// An outcome is the result of one attempt to compress. It is a metric label.
type outcome string

const (
	clipped     outcome = "clipped"
	shrunk      outcome = "shrunk"
	summarised  outcome = "summarised"
	savedLittle outcome = "saved_little"
	failed      outcome = "failed"
	shortened   outcome = "shortened"
)

// Metrics are shared by all compressors.
type Metrics struct{ steps *prometheus.CounterVec }

// NewMetrics registers the compressor's metrics.
func NewMetrics(r prometheus.Registerer) *Metrics {
	steps := promauto.With(r).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_compressions_total", Help: "Steps taken to fit a conversation into a model's window, by outcome.",
	}, []string{"outcome"})
	for _, o := range []outcome{clipped, shrunk, summarised, savedLittle, failed, shortened} {
		steps.WithLabelValues(string(o))
	}
	return &Metrics{steps}
}

func (m *Metrics) count(o outcome) { m.steps.WithLabelValues(string(o)).Inc() }
