package accounts

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"gatewayd/internal/connections"
)

// The outcomes of a refresh, which are metric labels.
const (
	refreshOK     = "ok"
	refreshFailed = "failed"
	refreshLapsed = "lapsed"
)

type metrics struct {
	attempts  *prometheus.CounterVec
	refreshes *prometheus.CounterVec
}

func newMetrics(registerer prometheus.Registerer) metrics {
	m := metrics{
		attempts: promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_connection_attempts_total", Help: "Attempts to connect a target that ended as connected or failed.",
		}, []string{"kind", "outcome"}),
		refreshes: promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_connection_refreshes_total", Help: "Refreshes of people's tokens, by outcome: ok, failed or lapsed.",
		}, []string{"outcome"}),
	}
	for _, kind := range connections.Kinds() {
		m.attempts.WithLabelValues(string(kind), string(connections.Connected))
		m.attempts.WithLabelValues(string(kind), string(connections.Failed))
	}
	for _, outcome := range []string{refreshOK, refreshFailed, refreshLapsed} {
		m.refreshes.WithLabelValues(outcome)
	}
	return m
}
