package llm

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/outbound"
	"gatewayd/internal/transcript"
)

var backoff = outbound.Backoff{First: 500 * time.Millisecond, Max: 8 * time.Second}

// retryLoop makes the attempts of one completion on one model.
type retryLoop struct {
	*Client
	completion    *completion
	fallbacksLeft int // how many models come after this one

	options       promptOptions
	prompt        Prompt
	initialQuirks Quirks // the model's quirks when the loop began
	// suspectNoVision is set if images were dropped after a refusal that suggests the model takes none.
	suspectNoVision bool

	// searchedTools is set once the loop has tried the tools by themselves.
	searchedTools bool

	keyUses    []keyUse
	maxWaits   int           // how often the loop may wait before an attempt
	waitBudget time.Duration // how much waiting time is left
	waits      int           // how often it has waited
	timedOut   bool          // an attempt has timed out
}

func (c *Client) newRetryLoop(call *completion, fallbacksLeft int) *retryLoop {
	l := &retryLoop{
		Client:        c,
		completion:    call,
		fallbacksLeft: fallbacksLeft,
		initialQuirks: Quirks(c.quirks.Load()),
		keyUses:       c.keys.newUses(),
		maxWaits:      4,
		waitBudget:    90 * time.Second,
	}
	if fallbacksLeft > 0 { // another model is likely to answer sooner
		l.maxWaits = 2
		l.waitBudget = 10 * time.Second
	}
	if call.req.CanWait && c.metrics.health.isDown() {
		l.maxWaits = 0
		l.timedOut = true
	}
	l.options = promptOptions{quirks: l.initialQuirks, maxTokens: lowerLimit(call.req.MaxTokens, c.config.MaxTokens)}
	if c.ImageMode(false) == OmitImages {
		l.options.images = noImages
	}
	l.prompt = c.buildPrompt(call.req, l.options)
	return l
}

// lowerLimit returns the lower of two limits, where zero means no limit.
func lowerLimit(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// run makes attempts until one succeeds or no further attempt is worthwhile.
func (l *retryLoop) run(ctx context.Context) (none transcript.Assistant, _ error) {
	var failure *Error
	for {
		key, ok := l.keys.take(l.keyUses)
		if !ok {
			return none, l.keys.exhausted(failure)
		}
		if wait := time.Until(l.keyUses[key.index].notBefore); wait > 0 {
			l.waits++
			if l.waits > l.maxWaits || wait > l.waitBudget {
				return none, failure
			}
			l.waitBudget -= wait
			outbound.Sleep(ctx, wait) // if ctx ends, the attempt reports it
		}

		l.completion.attemptsLeft--
		answer, failed, refused := l.attempt(ctx, l.completion.req, l.prompt, key.secret)
		if refused != nil {
			l.completion.accountRefused = true
			return none, refused
		}
		l.keys.report(key, failed)
		failure = failed
		if failure == nil {
			l.saveFindings()
			bindReasoning(&answer, l.completion.req, l.prompt)
			return answer, nil
		}
		if answer.Text != "" {
			l.completion.partialAnswer = transcript.Assistant{Text: answer.Text, Origin: answer.Origin, Usage: answer.Usage, Incomplete: true}
		}
		if ctx.Err() != nil {
			return none, contextError(ctx)
		}
		attempts := maxAttempts - l.completion.attemptsLeft
		l.log.Warn("model request failed", zap.Int("attempt", attempts), zap.Int("key", key.index+1), zap.Error(failure))
		if l.adaptTools(ctx, key.secret, failure) {
			l.completion.attemptsLeft++ // these changes are bounded by the number of tools instead
			continue
		}
		// At least one attempt is saved for each fallback model.
		if !l.prepareRetry(key.index, failure) || l.completion.attemptsLeft <= l.fallbacksLeft {
			return none, l.detectOverflow(failure)
		}
	}
}

// prepareRetry adjusts the keys, the wait or the prompt after a failure. It reports whether to try again.
func (l *retryLoop) prepareRetry(key int, failure *Error) bool {
	later := time.Now().Add(failure.RetryAfter).Add(backoff.After(l.waits + 1))
	switch failure.Kind {
	case Auth, Quota:
		l.keyUses[key].unusable = true
	case RateLimit:
		l.keyUses[key] = keyUse{notBefore: later, unusable: failure.Final}
	case Overloaded, NoResponse:
		if failure.Final {
			return false
		}
		l.addReminder(failure.Objection)
		// Local servers answer 500 to history that they cannot render, so the last attempt sends a simpler one.
		if failure.Status == http.StatusInternalServerError && l.waits == l.maxWaits-1 {
			l.changeOptions(func(o *promptOptions) {
				o.simplified = true
				o.images = max(o.images, newImages)
			})
		}
		for i := range l.keyUses {
			if later.After(l.keyUses[i].notBefore) {
				l.keyUses[i].notBefore = later
			}
		}
	case Timeout: // a timeout takes long, so it is retried only once, and only if there is no fallback
		again := !l.timedOut && l.fallbacksLeft == 0
		l.timedOut = true
		return again
	case Runaway:
		return l.retryRunaway()
	case BadRequest, Moderation, OutputCap:
		return failure.Status != 0 && l.adaptRequest(failure)
	default:
		return false
	}
	return true
}
