package llm

import (
	"context"
	"time"

	"gatewayd/internal/tracing"
	"gatewayd/internal/transcript"
)

// StartSpan begins the span of one request to the model, if ctx is within a trace.
func (c Config) StartSpan(ctx context.Context, operation string) *tracing.Span {
	provider := "openai"
	if c.API == "anthropic" {
		provider = c.API
	}
	return tracing.StartModelRequest(ctx, tracing.ModelRequest{
		Operation: operation, Provider: provider, Model: c.Name, BaseURL: c.BaseURL, MaxTokens: c.MaxTokens, Temperature: c.Temperature,
	})
}

// traceAnswer records the result of an attempt on its span.
func traceAnswer(span *tracing.Span, req Request, answer transcript.Assistant, failure *Error, m *meter) {
	if span.TakesContent() && req.CleanForTrace != nil {
		answer = req.CleanForTrace(answer)
	}
	var firstOutput time.Duration
	if !m.firstOutput.IsZero() {
		firstOutput = m.firstOutput.Sub(m.began)
	}
	span.SetAnswer(answer, firstOutput, failure != nil)
	if failure != nil {
		span.Fail(string(failure.Kind))
	}
}
