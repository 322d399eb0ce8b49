package main

import (
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"gatewayd/internal/agent"
	"gatewayd/internal/agent/moderator"
	"gatewayd/internal/executor"
	"gatewayd/internal/llm"
	"gatewayd/internal/platforms"
)

// metrics holds the registry, and the metrics that several parts share or that outlive a reload.
type metrics struct {
	registry   *prometheus.Registry
	pools      *executor.Metrics
	platforms  *platforms.Metrics
	models     *llm.Metrics
	agents     *agent.Metrics
	moderation *moderator.Metrics
	reloads    reloadMetrics
}

func newMetrics() metrics {
	r := prometheus.NewRegistry()
	r.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "gatewayd_build_info", Help: "Always 1, labelled with the version.",
			ConstLabels: prometheus.Labels{"version": buildVersion(), "go_version": runtime.Version()},
		}, func() float64 { return 1 }),
	)
	return metrics{
		registry: r, pools: executor.NewMetrics(r), platforms: platforms.NewMetrics(r),
		models: llm.NewMetrics(r), agents: agent.NewMetrics(r), moderation: moderator.NewMetrics(r), reloads: newReloadMetrics(r),
	}
}
