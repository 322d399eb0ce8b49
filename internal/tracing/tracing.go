// Package tracing follows a message from its event to its delivered reply as one OpenTelemetry trace.
//
// Within a process the current span travels in the context. Between commits it travels in the store: an inbox
// item or a reply keeps the span under which it was written as a [Parent], and whoever claims the row goes on from there.
//
// A nil *Tracer and a nil *Span are valid and do nothing, so tracing that is off allocates nothing.
package tracing

import (
	"context"
	"errors"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
)

const serviceName = "gatewayd"

// Options configure a [Tracer].
type Options struct {
	Settings
	Version string
	// Redact removes secrets from content.
	Redact     func(string) string
	Log        *zap.Logger
	Registerer prometheus.Registerer
}

// A Tracer starts spans and exports them in the background. A full queue drops spans, and never delays a turn.
type Tracer struct {
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
	content  bool
	redact   func(string) string
}

// Start returns a tracer, or nil if tracing is off. Only Stop ends it; ctx does not.
func Start(ctx context.Context, o Options) (*Tracer, error) {
	if o.URL == "" {
		return nil, nil
	}
	exporter, err := otlptrace.New(ctx, newClient(o))
	if err != nil {
		return nil, err
	}
	batching := []sdktrace.BatchSpanProcessorOption{}
	if o.Content {
		batching = append(batching, sdktrace.WithMaxQueueSize(contentQueue), sdktrace.WithMaxExportBatchSize(contentBatch))
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter, batching...), sdktrace.WithResource(newResource(ctx, o)))
	return &Tracer{provider: provider, tracer: provider.Tracer(serviceName), content: o.Content, redact: o.Redact}, nil
}

// newResource describes this process. A later source of attributes wins over an earlier one.
func newResource(ctx context.Context, o Options) *resource.Resource {
	sources := []resource.Option{
		resource.WithAttributes(attribute.String("service.name", serviceName), attribute.String("service.version", o.Version)),
		resource.WithHost(),
		resource.WithProcessPID(),
		resource.WithTelemetrySDK(),
		resource.WithFromEnv(),
	}
	if o.ServiceName != "" {
		sources = append(sources, resource.WithAttributes(attribute.String("service.name", o.ServiceName)))
	}
	described, err := resource.New(ctx, sources...)
	if err != nil {
		o.Log.Warn("traces will lack some attributes of this process", zap.Error(err))
	}
	return described
}

// Stop exports the spans that are still queued, until ctx ends.
func (t *Tracer) Stop(ctx context.Context) error {
	if t == nil {
		return nil
	}
	err := t.provider.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the collector did not take the last spans in time")
	}
	return err
}

// spanName joins an operation and its subject, as the conventions do.
func spanName(operation, subject string) string {
	return strings.TrimSpace(operation + " " + subject)
}
