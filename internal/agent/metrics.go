package agent

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"gatewayd/internal/compressor"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/transcript"
)

// unknownTool is the metric label for a call of a tool that the agent does not have.
const unknownTool = "unknown"

// Metrics are shared by all agents.
type Metrics struct {
	toolCalls  *prometheus.CounterVec
	verdicts   *prometheus.CounterVec
	compressor *compressor.Metrics
}

// NewMetrics registers the metrics of agents, their guardrail and their compressor.
func NewMetrics(r prometheus.Registerer) *Metrics {
	m := &Metrics{
		toolCalls: promauto.With(r).NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_tool_calls_total", Help: "Tool calls, by outcome.",
		}, []string{"agent", "tool", "outcome"}),
		verdicts: promauto.With(r).NewCounterVec(prometheus.CounterOpts{
			Name: "gatewayd_guardrail_verdicts_total", Help: "Warnings, blocks and halts of the loop guardrail.",
		}, []string{"action", "detector"}),
		compressor: compressor.NewMetrics(r),
	}
	for _, detector := range guardrails.Detectors() {
		for _, action := range []guardrails.Action{guardrails.Warn, guardrails.Block, guardrails.Halt} {
			m.verdicts.WithLabelValues(action.String(), string(detector))
		}
	}
	return m
}

// addAgent creates an agent's series at zero.
func (m *Metrics) addAgent(agent string, tools []string) {
	m.toolCalls.WithLabelValues(agent, unknownTool, "failed")
	for _, tool := range tools {
		for _, outcome := range []string{"ok", "failed", "denied", "blocked"} {
			m.toolCalls.WithLabelValues(agent, tool, outcome)
		}
	}
}

func (m *Metrics) countCall(agent, tool string, result *transcript.Result) {
	outcome := "ok"
	switch {
	case result.Blocked:
		outcome = "blocked"
	case result.Denied:
		outcome = "denied"
	case result.Failed:
		outcome = "failed"
	}
	m.toolCalls.WithLabelValues(agent, tool, outcome).Inc()
}

func (m *Metrics) countVerdict(v guardrails.Verdict) {
	m.verdicts.WithLabelValues(v.Action.String(), string(v.Detector)).Inc()
}
