package tracing

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// ParentHeader is the HTTP header whose value is a [Parent].
const ParentHeader = "traceparent"

// A Parent names a span in the W3C traceparent format, so that later spans can go on from it. It is empty for no span.
type Parent string

func (p Parent) spanContext() trace.SpanContext {
	carrier := propagation.MapCarrier{ParentHeader: string(p)}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
}

// A Span is one timed operation of a trace.
type Span struct {
	tracer *Tracer
	span   trace.Span
}

type (
	spanKey   struct{}
	callerKey struct{}
)

// WithCaller returns a context in which a new trace goes on from a span of the program that called the daemon.
func WithCaller(ctx context.Context, caller Parent) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// Current returns the span of ctx, or nil.
func Current(ctx context.Context) *Span {
	s, _ := ctx.Value(spanKey{}).(*Span)
	return s
}

// Within returns a context whose current span is s.
func (s *Span) Within(ctx context.Context) context.Context {
	if s == nil {
		return ctx
	}
	return context.WithValue(ctx, spanKey{}, s)
}

// AsParent returns the name by which a stored row refers to s.
func (s *Span) AsParent() Parent {
	if s == nil {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), s.span), carrier)
	return Parent(carrier[ParentHeader])
}

// TraceID returns the id by which a tracing system finds the trace of s. It is empty if the trace is not recorded.
func (s *Span) TraceID() string {
	if s == nil || !s.span.SpanContext().IsSampled() {
		return ""
	}
	return s.span.SpanContext().TraceID().String()
}

// Link points from s to the span of another trace that s also works for.
func (s *Span) Link(other Parent) {
	if s == nil || other == "" {
		return
	}
	s.span.AddLink(trace.Link{SpanContext: other.spanContext()})
}

// Fail marks s as failed. The kind must come from a closed set: an error's own text may quote what people wrote.
func (s *Span) Fail(kind string) {
	if s == nil {
		return
	}
	s.span.SetAttributes(attribute.String("error.type", kind))
	s.span.SetStatus(codes.Error, kind)
}

// SetOutcome records what became of the operation.
func (s *Span) SetOutcome(outcome string) {
	if s == nil {
		return
	}
	s.span.SetAttributes(attribute.String("gatewayd.outcome", outcome))
}

// End ends s. Calling it again does nothing.
func (s *Span) End() {
	if s == nil {
		return
	}
	s.span.End()
}

// start begins a span below parent. If parent is empty, the span is below the current one or the caller's, or else begins a trace.
func (t *Tracer) start(ctx context.Context, parent Parent, name string, kind trace.SpanKind, attributes ...attribute.KeyValue) *Span {
	var above trace.SpanContext
	caller, _ := ctx.Value(callerKey{}).(Parent)
	switch current := Current(ctx); {
	case parent != "":
		above = parent.spanContext()
	case current != nil:
		above = current.span.SpanContext()
	case caller != "":
		above = caller.spanContext()
	}
	_, span := t.tracer.Start(trace.ContextWithSpanContext(ctx, above), name, trace.WithSpanKind(kind), trace.WithAttributes(attributes...))
	return &Span{tracer: t, span: span}
}
