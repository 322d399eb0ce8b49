package llm

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/transcript"
)

const defaultIdleTimeout = 3 * time.Minute

// These objections are the client's own: they say what was wrong with an answer.
const (
	toLeakedCall    Objection = "leaked_call"
	toForbiddenCall Objection = "forbidden_call"
)

// attempt sends one request. Every request passes through it, so it applies the limit on concurrency, records
// the metrics and charges the account. If the account refuses, nothing is sent and refused is its error.
func (c *Client) attempt(
	ctx context.Context, req Request, prompt Prompt, key string,
) (answer transcript.Assistant, failure *Error, refused error) {
	if ctx.Err() != nil {
		return answer, contextError(ctx), nil
	}
	// The account comes before the slot, so that a call that waits for its budget holds up nobody else's.
	if req.Account != nil {
		settle, err := req.Account.Admit(ctx, c.config.Prices.estimate(prompt.estimateUsage()))
		if err != nil {
			return answer, nil, err
		}
		defer settle()
	}
	if !c.acquireSlot(ctx) {
		return answer, contextError(ctx), nil
	}
	defer c.releaseSlot()
	span := c.config.StartSpan(ctx, "chat")
	defer span.End()
	span.SetPrompt(req.System, req.Messages)
	meter := c.metrics.begin()
	defer meter.end(Charge{}, &Error{Kind: Cancelled}) // has an effect only after a panic

	d := &draft{onText: req.OnText, meter: meter, idleTimeout: cmp.Or(c.config.IdleTimeout, defaultIdleTimeout)}
	d.runaway = newRunawayCheck(req)
	d.holdText = c.startsInReasoning.Load()
	outcome, failure := c.send(ctx, prompt, key, d)
	if failure != nil && d.size == 0 && ctx.Err() == nil {
		failure.Outage = c.outageShownBy(failure)
	}
	if failure == nil && !outcome.Truncated {
		// An answer with tool calls may have no reasoning, so it does not disprove what is known.
		c.startsInReasoning.Store(d.closedWithoutOpening || (d.holdText && len(outcome.Calls) > 0))
		d.finish()
	}
	answer = transcript.Assistant{
		Text:       d.visible(),
		Reasoning:  transcript.Reasoning{Text: d.reasoning.String(), Opaque: outcome.Opaque},
		Origin:     c.origin,
		Usage:      d.usage(prompt, outcome, failure),
		Incomplete: outcome.Truncated,
	}
	if failure != nil && failure.Kind == Runaway {
		answer.Text = d.runaway.text.keepOneCopy(answer.Text)
	}
	if !req.NoCalls {
		answer.Calls = withUniqueIDs(outcome.Calls)
	}
	if failure == nil {
		failure = c.checkAnswer(req, prompt, d, outcome, answer)
	}

	charge := Charge{Model: c.name, Usage: answer.Usage, Cost: c.config.Prices.cost(answer.Usage, outcome.CacheWritten)}
	meter.end(charge, failure)
	traceAnswer(span, req, answer, failure, meter)
	if req.Account != nil && charge.Usage.Total() > 0 {
		req.Account.Charge(charge)
	}
	return answer, failure, nil
}

// acquireSlot waits until max_concurrent allows another request. It reports false if ctx ends first.
func (c *Client) acquireSlot(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	if c.slots == nil {
		return true
	}
	c.metrics.waiting.Inc()
	defer c.metrics.waiting.Dec()
	return c.slots.Acquire(ctx, 1) == nil
}

func (c *Client) releaseSlot() {
	if c.slots != nil {
		c.slots.Release(1)
	}
}

// send calls the provider and streams its output into d. The error that it returns holds no secrets.
func (c *Client) send(ctx context.Context, prompt Prompt, key string, d *draft) (Outcome, *Error) {
	ctx, d.abort = context.WithCancelCause(ctx)
	defer d.abort(nil)
	d.startIdleTimer()
	defer d.idleTimer.Stop()
	outcome, err := c.provider.Send(ctx, prompt, key, d.add)
	switch {
	case d.runaway.found, outcome.Truncated && d.runaway.ranIntoCap():
		return outcome, runawayError()
	case d.size > maxOutput, err != nil && ctx.Err() != nil:
		return outcome, contextError(ctx)
	case err == nil:
		return outcome, nil
	}
	failure := Error{Kind: NoResponse, Detail: err.Error()}
	if typed, ok := errors.AsType[*Error](err); ok {
		failure = *typed
	}
	failure.Detail = sanitizeDetail(failure.Detail, c.config.secrets())
	return outcome, &failure
}

// checkAnswer returns an error if an answer cannot be used although the server reported success.
func (c *Client) checkAnswer(req Request, prompt Prompt, d *draft, outcome Outcome, answer transcript.Assistant) *Error {
	leftNoRoom := outcome.Truncated || (c.config.ContextWindow > 0 && prompt.estimatedTokens > c.config.ContextWindow)
	switch {
	case d.leakedCall && len(answer.Calls) == 0:
		const detail = "the model wrote a tool call as text; check the server's tool-call parser"
		return &Error{Kind: NoResponse, Objection: toLeakedCall, Detail: detail}
	case answer.Text != "" || len(answer.Calls) > 0:
		c.checkPromptWasRead(prompt, answer.Usage)
		return nil
	case len(outcome.Calls) > 0:
		return &Error{Kind: NoResponse, Objection: toForbiddenCall, Detail: "the model called a tool when it was told not to"}
	case outcome.Truncated && answer.Usage.Output > 0:
		return &Error{Kind: OutputCap, Detail: "the model reached its output cap while still reasoning"}
	case req.MayBeEmpty && !leftNoRoom:
		return nil
	case d.reasoning.Len() > 0:
		return &Error{Kind: NoResponse, Detail: "the answer held only reasoning; check the server's reasoning parser"}
	case leftNoRoom:
		return &Error{Kind: Overflow, Detail: "the prompt left no room for an answer"}
	}
	return &Error{Kind: NoResponse, Detail: "the answer was empty"}
}

// checkPromptWasRead logs a warning if the server seems to cut prompts silently, as Ollama does.
func (c *Client) checkPromptWasRead(prompt Prompt, usage transcript.Usage) {
	const smallestWindow = 2000
	if usage.Estimated || usage.Input < smallestWindow {
		return
	}
	if usage.Input < prompt.estimatedTokens/3 {
		c.cutPromptWarning.Do(func() {
			c.log.Warn("the server read far less than was sent and may be cutting prompts; set context_window to the window that it serves",
				zap.Int("read", usage.Input), zap.Int("estimate", prompt.estimatedTokens))
		})
	}
}

// contextError converts the cause of an ended context into an [*Error].
func contextError(ctx context.Context) *Error {
	cause := context.Cause(ctx)
	if failure, ok := errors.AsType[*Error](cause); ok {
		return failure
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &Error{Kind: Timeout, Detail: cause.Error()}
	}
	return &Error{Kind: Cancelled, Detail: cause.Error()}
}

// estimateUsage returns the tokens that an attempt with this prompt may use.
func (p Prompt) estimateUsage() transcript.Usage {
	const longAnswer = 8192 // stands in for a cap on the output where none is set
	return transcript.Usage{Input: p.estimatedTokens, Output: cmp.Or(p.MaxTokens, longAnswer), Estimated: true}
}

func (p Prices) estimate(usage transcript.Usage) Estimate {
	return Estimate{
		Usage:      usage,
		InputCost:  p.cost(transcript.Usage{Input: usage.Input}, 0),
		OutputCost: p.cost(transcript.Usage{Output: usage.Output}, 0),
	}
}

// cost returns the price of one attempt's tokens.
func (p Prices) cost(usage transcript.Usage, cacheWritten int) float64 {
	readPrice := *cmp.Or(p.CacheRead, &p.Input)
	writePrice := *cmp.Or(p.CacheWrite, &p.Input)
	fresh := usage.Input - usage.Cached - cacheWritten
	input := float64(fresh)*p.Input + float64(usage.Cached)*readPrice + float64(cacheWritten)*writePrice
	return (input + float64(usage.Output)*p.Output) / 1e6
}
