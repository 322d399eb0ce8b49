package executor

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics are made once and shared by all pools, which the "pool" label tells apart.
type Metrics struct {
	busy, max, waiting *prometheus.GaugeVec
	panics, heals      *prometheus.CounterVec
}

// NewMetrics registers the pools' metrics on reg, unless it is nil.
func NewMetrics(reg prometheus.Registerer) *Metrics {
	factory := promauto.With(reg)
	labels := []string{"pool"}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		busy:    gauge("gatewayd_pool_workers_busy", "Tasks running now."),
		max:     gauge("gatewayd_pool_workers_max", "Tasks that may run at once."),
		waiting: gauge("gatewayd_pool_waiting", "Submitters waiting for room."),
		panics:  counter("gatewayd_pool_panics_total", "Tasks that panicked or exited their goroutine."),
		heals:   counter("gatewayd_pool_heals_total", "Recoveries from a cancellation that was not a shutdown."),
	}
}

// poolMetrics is one pool's series.
type poolMetrics struct {
	busy, waiting prometheus.Gauge
	panics, heals prometheus.Counter
}

func (m *Metrics) forPool(pool string, workers int) poolMetrics {
	if m == nil {
		m = NewMetrics(nil)
	}
	m.max.WithLabelValues(pool).Set(float64(workers))
	return poolMetrics{
		busy:    m.busy.WithLabelValues(pool),
		waiting: m.waiting.WithLabelValues(pool),
		panics:  m.panics.WithLabelValues(pool),
		heals:   m.heals.WithLabelValues(pool),
	}
}
