package llm

import (
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"gatewayd/internal/documents"
	"gatewayd/internal/transcript"
)

const (
	// maxAttempts bounds the requests of one call to Complete, across all retries, keys and fallback models.
	maxAttempts = 10
	// downFor is how long a model that gave no answer is tried last in every fallback chain.
	downFor = 30 * time.Second
)

// Client is a configured [Model]. It is safe for concurrent use.
type Client struct {
	name     string
	origin   string
	config   Config
	provider Provider
	chain    []*Client // this client, then its fallbacks
	keys     *keyPool
	slots    *semaphore.Weighted // one for each request in flight; nil if there is no limit
	decoders *documents.Pool
	log      *zap.Logger
	metrics  *modelMetrics
	// hasVisionName reports whether the model's name is that of one that accepts images.
	hasVisionName func() bool

	// These fields hold what earlier requests have shown about the model.
	quirks            atomic.Uint32
	startsInReasoning atomic.Bool // the output begins with reasoning that has no opening tag
	acceptedImages    atomic.Bool
	refusesImages     expiringFlag
	down              expiringFlag
	refusedTools      refusedTools

	cutPromptWarning rate.Sometimes
}

// Name is the model's name in the configuration.
func (c *Client) Name() string { return c.name }

// ContextWindow is the size of the model's context window, in tokens.
func (c *Client) ContextWindow() int { return c.config.ContextWindow }

// Complete implements [Model]. If the fallbacks fail too, the error is this model's own.
func (c *Client) Complete(ctx context.Context, req Request) (transcript.Assistant, error) {
	req.loadPicture = c.newPictureLoader(ctx, req.Workspace)
	call := &completion{req: req, attemptsLeft: maxAttempts}
	chain := c.chainByHealth()
	var reported error
	for i, model := range chain {
		if call.attemptsLeft == 0 {
			break
		}
		if i > 0 {
			chain[i-1].metrics.fallbacks.Inc()
			chain[i-1].log.Warn("falling back to another model", zap.String("fallback", model.name))
		}
		fallbacksLeft := len(chain) - 1 - i
		answer, err := model.newRetryLoop(call, fallbacksLeft).run(ctx)
		if ctx.Err() == nil && !call.accountRefused {
			model.metrics.health.record(err)
		}
		kind := KindOf(err)
		switch {
		case err == nil:
			return answer, nil
		case ctx.Err() != nil, call.accountRefused, kind == Overflow, kind == Moderation, kind == Runaway:
			return call.partialAnswer, err
		case kind == Overloaded, kind == NoResponse, kind == Timeout:
			model.down.setFor(downFor)
		}
		if reported == nil || model == c {
			reported = err
		}
	}
	return call.partialAnswer, reported
}

// completion is the state of one call to Complete, across models.
type completion struct {
	req            Request
	attemptsLeft   int
	partialAnswer  transcript.Assistant // the latest text of a failed attempt
	ranAway        bool                 // an attempt has failed as a Runaway
	accountRefused bool                 // the request's Account refused an attempt
}

// chainByHealth returns the fallback chain with the models that are down moved to its end, so that a call does
// not begin by waiting for a model that has just failed.
func (c *Client) chainByHealth() []*Client {
	var up, down []*Client
	for _, model := range c.chain {
		if model.down.isSet() {
			down = append(down, model)
		} else {
			up = append(up, model)
		}
	}
	return append(up, down...)
}

// expiringFlag is a boolean that turns false by itself after a time. It is safe for concurrent use.
type expiringFlag struct{ until atomic.Pointer[time.Time] }

func (f *expiringFlag) setFor(d time.Duration) { f.until.Store(new(time.Now().Add(d))) }
func (f *expiringFlag) clear()                 { f.until.Store(nil) }

func (f *expiringFlag) isSet() bool {
	until := f.until.Load()
	return until != nil && time.Now().Before(*until)
}
