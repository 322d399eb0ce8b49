package mcp

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	connected, tools *prometheus.GaugeVec
	failures, calls  *prometheus.CounterVec
	userSessions     prometheus.Gauge
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	factory := promauto.With(registerer)
	return &metrics{
		connected: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "gatewayd_mcp_connected",
			Help: "1 while the MCP server is connected.",
		}, []string{"server"}),
		tools: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "gatewayd_mcp_tools",
			Help: "Tools that the MCP server offers now.",
		}, []string{"server"}),
		failures: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_mcp_connection_failures_total",
			Help: "Connections to the MCP server that could not be made, or were lost.",
		}, []string{"server"}),
		calls: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_mcp_calls_total",
			Help: "Calls of the MCP server's tools, by outcome: ok, failed, not_run or unknown.",
		}, []string{"server", "outcome"}),
		userSessions: factory.NewGauge(prometheus.GaugeOpts{
			Name: "gatewayd_mcp_on_demand_sessions",
			Help: "Sessions kept for servers that people have connected or installed.",
		}),
	}
}

// serverMetrics holds the metrics of one server.
type serverMetrics struct {
	connected, tools prometheus.Gauge
	failures         prometheus.Counter
	calls            map[outcome]prometheus.Counter
}

func (m *metrics) forShared(server string) serverMetrics {
	s := m.forOnDemand(server)
	s.connected = m.connected.WithLabelValues(server)
	s.tools = m.tools.WithLabelValues(server)
	return s
}

// forOnDemand returns metrics whose gauges are not exported, because a server that nobody is using is not
// down.
func (m *metrics) forOnDemand(server string) serverMetrics {
	unexported := prometheus.NewGauge(prometheus.GaugeOpts{Name: "unexported"})
	s := serverMetrics{
		connected: unexported,
		tools:     unexported,
		failures:  m.failures.WithLabelValues(server),
		calls:     map[outcome]prometheus.Counter{},
	}
	for _, outcome := range []outcome{succeeded, failed, notRun, unknown} {
		s.calls[outcome] = m.calls.WithLabelValues(server, string(outcome))
	}
	return s
}

// forget removes the series of a server that is no longer configured, so that alerts about it stop.
func (m *metrics) forget(server string) {
	for _, vec := range []*prometheus.MetricVec{m.connected.MetricVec, m.tools.MetricVec, m.failures.MetricVec, m.calls.MetricVec} {
		vec.DeletePartialMatch(prometheus.Labels{"server": server})
	}
}
