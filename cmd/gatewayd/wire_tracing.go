package main

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/tracing"
)

// tracingStopTimeout bounds the export of the last spans, so that a collector that is down does not hold up a shutdown.
const tracingStopTimeout = 2 * time.Second

func (d *daemon) startTracing(ctx context.Context) (*tracing.Tracer, error) {
	settings := d.config.ResolvedTracing()
	for _, warning := range settings.Warnings {
		d.log.Warn("a tracing variable cannot be used", zap.String("cause", warning))
	}
	return tracing.Start(ctx, tracing.Options{
		Settings: settings, Version: buildVersion(), Redact: d.secrets.String, Log: d.log, Registerer: d.metrics.registry,
	})
}

func (d *daemon) stopTracing() {
	ctx, cancel := context.WithTimeout(context.Background(), tracingStopTimeout)
	defer cancel()
	if err := d.tracer.Stop(ctx); err != nil {
		d.log.Warn("spans were lost at shutdown", zap.Error(err))
	}
}

// tracingDiagnostic gives minor findings at worst, since the bots work without a collector.
func tracingDiagnostic(settings tracing.Settings) diagnostic {
	return diagnostic{"tracing", func(ctx context.Context) (findings []chat.Finding) {
		for _, warning := range settings.Warnings {
			findings = append(findings, chat.Finding{Subject: "variables", Detail: warning, Fix: "correct it, or remove it", Minor: true})
		}
		if settings.URL == "" {
			return findings
		}
		if err := tracing.Check(ctx, settings); err != nil {
			const fix = "check tracing.endpoint, which must be the OTLP/HTTP port (usually 4318), and OTEL_EXPORTER_OTLP_HEADERS"
			return append(findings, chat.Finding{Subject: "collector", Detail: err.Error(), Fix: fix, Minor: true})
		}
		return append(findings, chat.Finding{Subject: "collector", Detail: "it takes spans"})
	}}
}
