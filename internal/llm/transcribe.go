package llm

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
)

const (
	// MaxAudioBytes is the size of the largest recording that transcription services take.
	MaxAudioBytes = 25 << 20
	// transcriptionAttempts is how often one model is asked, since a person is waiting.
	transcriptionAttempts = 3
)

var transcriptionBackoff = outbound.Backoff{First: 250 * time.Millisecond, Max: 2 * time.Second}

// A Transcriber writes down what is said in a recording.
type Transcriber interface {
	// Transcribe returns "" for a recording in which nothing is said.
	Transcribe(ctx context.Context, audio *io.SectionReader) (string, error)
}

// TranscriptionProvider is a [Provider] whose server may transcribe speech.
type TranscriptionProvider interface {
	// SendAudio makes one attempt. Every error is an [*Error] that may still contain secrets.
	SendAudio(ctx context.Context, model, key string, audio *io.SectionReader) (string, error)
}

// Transcribe implements [Transcriber]. If the fallbacks fail too, the error is this model's own.
func (c *Client) Transcribe(ctx context.Context, audio *io.SectionReader) (string, error) {
	var reported error
	for i, model := range c.chain {
		if i > 0 {
			c.chain[i-1].metrics.fallbacks.Inc()
		}
		text, err := model.transcribeWithRetries(ctx, audio)
		if err == nil {
			return strings.TrimSpace(text), nil
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		model.log.Warn("a transcription failed", zap.Error(err))
		if reported == nil {
			reported = err
		}
	}
	return "", reported
}

// transcribeWithRetries tries another key after a refusal that the key caused, and the same one after a passing failure.
func (c *Client) transcribeWithRetries(ctx context.Context, audio *io.SectionReader) (string, error) {
	uses := c.keys.newUses()
	var failure *Error
	for failures := 0; failures < transcriptionAttempts; {
		key, ok := c.keys.take(uses)
		if !ok {
			return "", c.keys.exhausted(failure)
		}
		text, err := c.sendAudio(ctx, key.secret, audio)
		if err == nil {
			c.keys.report(key, nil)
			return text, nil
		}
		if !errors.As(err, &failure) {
			return "", err
		}
		failure.Detail = sanitizeDetail(failure.Detail, c.config.secrets())
		c.keys.report(key, failure)
		switch failure.Kind {
		case Auth, Quota:
			uses[key.index].unusable = true
		case RateLimit, Overloaded, NoResponse:
			failures++
			if failures < transcriptionAttempts && !outbound.Sleep(ctx, transcriptionBackoff.After(failures)) {
				return "", context.Cause(ctx)
			}
		default:
			return "", failure
		}
	}
	return "", failure
}

// sendAudio makes one attempt, within the model's limits on requests in flight and on silence.
func (c *Client) sendAudio(ctx context.Context, key string, audio *io.SectionReader) (string, error) {
	provider, ok := c.provider.(TranscriptionProvider)
	if !ok {
		return "", errors.ErrUnsupported
	}
	if !c.acquireSlot(ctx) {
		return "", context.Cause(ctx)
	}
	defer c.releaseSlot()
	span := c.config.StartSpan(ctx, "transcribe")
	defer span.End()
	meter := c.metrics.begin()
	attempt, cancel := context.WithTimeout(ctx, c.config.IdleTimeout)
	defer cancel()
	text, err := provider.SendAudio(attempt, c.config.Name, key, audio)
	if err == nil {
		meter.end(Charge{}, nil)
		return text, nil
	}
	failure := &Error{Kind: NoResponse}
	switch {
	case ctx.Err() != nil:
		failure = &Error{Kind: Cancelled}
	case attempt.Err() != nil:
		failure = &Error{Kind: Timeout, Detail: "no transcript came in time"}
	default:
		errors.As(err, &failure) // a provider gives no other kind of error
	}
	meter.end(Charge{}, failure)
	span.Fail(string(failure.Kind))
	return "", failure
}
