package api

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
)

// scopeRetryInterval is how long an operation is not tried after its scope was found missing.
const scopeRetryInterval = 30 * time.Minute

// MissingScope returns the error of a recent call of kind op that failed for lack of an optional scope, or nil.
// While there is one, such calls fail with it and are not sent.
func (c *Client) MissingScope(op Operation) error { return c.breaker.missingScope(op) }

// Throttled reports whether the tenant's quota is spent or a rate limit was just hit.
// Calls that can be done without, such as a preview's, should then be left out.
func (c *Client) Throttled() bool { return c.breaker.throttled() }

// breaker is a circuit breaker. It learns from the outcome of each call which further calls should not be made.
type breaker struct {
	log        *zap.Logger
	quotaGauge prometheus.Gauge

	mu             sync.Mutex
	quotaSpent     bool // stays true until a message is sent
	throttledUntil time.Time
	scopeFailures  map[Operation]scopeFailure
}

// scopeFailure is the latest call of one kind that failed for lack of a scope.
type scopeFailure struct {
	err     error
	retryAt time.Time
}

func newBreaker(log *zap.Logger, quotaGauge prometheus.Gauge) *breaker {
	return &breaker{log: log, quotaGauge: quotaGauge, scopeFailures: map[Operation]scopeFailure{}}
}

func (b *breaker) recordSuccess(op Operation) {
	if !op.PostsMessage() {
		return // other calls may not count against the quota, so they prove nothing about it
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.quotaSpent = false
	b.quotaGauge.Set(0)
}

func (b *breaker) recordFailure(op Operation, err error) {
	class := Classify(op, err)
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case class.Reason == chat.QuotaSpent:
		b.quotaSpent = true
		b.quotaGauge.Set(1)
	case class.Reason == chat.RateLimited:
		b.throttledUntil = time.Now().Add(max(class.RetryAfter, time.Second))
	case op.optionalScope() != "" && lacksScope(op, err):
		if _, warned := b.scopeFailures[op]; !warned {
			level := zap.WarnLevel
			if op == OpProfile || op == OpDepartmentName { // no setting asks for these, so most apps lack their scope
				level = zap.InfoLevel
			}
			b.log.Log(level, "the app lacks a scope and does without: grant it and publish a version",
				zap.String("scope", op.optionalScope()), zap.String("operation", string(op)), zap.Error(err))
		}
		b.scopeFailures[op] = scopeFailure{err: err, retryAt: time.Now().Add(scopeRetryInterval)}
	}
}

// lacksScope reports whether err is a refusal that holds for the whole app, and not just for one chat.
func lacksScope(op Operation, err error) bool {
	return HasCode(err, codeScopeMissing) || (op == OpGroupHistory && HasCode(err, codeNoPermission))
}

func (b *breaker) missingScope(op Operation) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if failure := b.scopeFailures[op]; time.Now().Before(failure.retryAt) {
		return failure.err
	}
	return nil
}

func (b *breaker) throttled() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.quotaSpent || time.Now().Before(b.throttledUntil)
}
