package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"gatewayd/internal/server/guard"
)

const readyTimeout = 3 * time.Second

// Health answers the liveness and readiness probes.
type Health interface {
	// Stalled reports a process that only a restart can fix.
	Stalled() error
	// Problems names what keeps events from arriving or replies from leaving.
	Problems(ctx context.Context) []string
	// Warnings names what is wrong but leaves the process ready, such as a failing model.
	Warnings(ctx context.Context) []string
}

// mountProbes adds /healthz, /readyz and /metrics.
func mountProbes(r guard.Router, health Health, metrics prometheus.Gatherer) {
	r.Get("/healthz", guard.Public, func(w http.ResponseWriter, _ *http.Request) {
		var problems []string
		if err := health.Stalled(); err != nil {
			problems = append(problems, err.Error())
		}
		writeProbe(w, problems)
	})
	r.Get("/readyz", guard.Public, func(w http.ResponseWriter, req *http.Request) {
		ctx, cancel := context.WithTimeout(req.Context(), readyTimeout)
		defer cancel()
		writeProbe(w, health.Problems(ctx))
		for _, warning := range health.Warnings(ctx) {
			fmt.Fprintln(w, warning)
		}
	})
	r.Handle(http.MethodGet, "/metrics", guard.Public, promhttp.HandlerFor(metrics, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
}

// writeProbe answers "ok", or 503 and a line for each problem.
func writeProbe(w http.ResponseWriter, problems []string) {
	w.Header().Set("Cache-Control", "no-store")
	if len(problems) > 0 {
		http.Error(w, strings.Join(problems, "\n"), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
