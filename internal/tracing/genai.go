package tracing

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"gatewayd/internal/transcript"
)

// The names that begin with gen_ai are those of OpenTelemetry's conventions for generative AI, version 1.41.
const (
	operationKey = attribute.Key("gen_ai.operation.name")
	providerKey  = attribute.Key("gen_ai.provider.name")
)

// ModelRequest describes one request to a model. A retry is another request.
type ModelRequest struct {
	// Operation is chat, embeddings or transcribe.
	Operation string
	// Provider names the protocol, since the daemon cannot know who serves it.
	Provider    string
	Model       string
	BaseURL     string
	MaxTokens   int
	Temperature *float64
}

// StartModelRequest begins a span below the current one. It returns nil if there is none.
func StartModelRequest(ctx context.Context, r ModelRequest) *Span {
	current := Current(ctx)
	if current == nil {
		return nil
	}
	s := current.tracer.start(ctx, "", spanName(r.Operation, r.Model), trace.SpanKindClient,
		operationKey.String(r.Operation), providerKey.String(r.Provider), attribute.String("gen_ai.request.model", r.Model))
	if server, err := url.Parse(r.BaseURL); err == nil {
		s.span.SetAttributes(attribute.String("server.address", server.Hostname()), attribute.Int("server.port", portOf(server)))
	}
	if r.MaxTokens > 0 {
		s.span.SetAttributes(attribute.Int("gen_ai.request.max_tokens", r.MaxTokens))
	}
	if r.Temperature != nil {
		s.span.SetAttributes(attribute.Float64("gen_ai.request.temperature", *r.Temperature))
	}
	return s
}

func portOf(server *url.URL) int {
	port, err := strconv.Atoi(server.Port())
	switch {
	case err == nil:
		return port
	case server.Scheme == "http":
		return 80
	}
	return 443
}

// SetAnswer records what a model wrote, and how long its first output took. That time is zero if there was no output.
func (s *Span) SetAnswer(answer transcript.Assistant, firstOutput time.Duration, failed bool) {
	if s == nil {
		return
	}
	reason := finishReason(answer, failed)
	s.span.SetAttributes(
		attribute.StringSlice("gen_ai.response.finish_reasons", []string{reason}),
		attribute.Int("gen_ai.usage.input_tokens", answer.Usage.Input),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", answer.Usage.Cached),
		attribute.Int("gen_ai.usage.output_tokens", answer.Usage.Output),
	)
	if firstOutput > 0 {
		s.span.SetAttributes(attribute.Float64("gen_ai.response.time_to_first_chunk", firstOutput.Seconds()))
	}
	if s.TakesContent() {
		output := s.newMessage(transcript.Message{Role: transcript.RoleAssistant, Text: answer.Text, Calls: answer.Calls})
		output.FinishReason = reason
		s.setJSON("gen_ai.output.messages", []message{output})
	}
}

func finishReason(answer transcript.Assistant, failed bool) string {
	switch {
	case failed:
		return "error"
	case answer.Incomplete:
		return "length"
	case len(answer.Calls) > 0:
		return "tool_call"
	}
	return "stop"
}

// StartTool begins the span of a tool call below the current one. It returns nil if there is none.
func StartTool(ctx context.Context, call transcript.Call) *Span {
	current := Current(ctx)
	if current == nil {
		return nil
	}
	s := current.tracer.start(ctx, "", spanName("execute_tool", call.Name), trace.SpanKindInternal,
		operationKey.String("execute_tool"), attribute.String("gen_ai.tool.type", "function"),
		attribute.String("gen_ai.tool.name", call.Name), attribute.String("gen_ai.tool.call.id", call.ID))
	if s.TakesContent() {
		s.span.SetAttributes(attribute.String("gen_ai.tool.call.arguments", s.clean(call.Arguments)))
	}
	return s
}

// SetToolResult records what a tool returned, if spans take content.
func (s *Span) SetToolResult(text string) {
	if s.TakesContent() {
		s.span.SetAttributes(attribute.String("gen_ai.tool.call.result", s.clean(text)))
	}
}
