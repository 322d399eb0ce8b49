package llm

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

const (
	firstCoolDown = 5 * time.Second
	maxCoolDown   = 5 * time.Minute
	// maxRetryAfter bounds a cool-down that the server asks for. A key that is cooling down is still used as a
	// last resort.
	maxRetryAfter = 24 * time.Hour
	// maxAuthFailures is how many authentication failures in a row take a key out of use while it cools down.
	// Until then the key is only tried last, so that one stray 401 locks nobody out.
	maxAuthFailures = 3
)

// keyPool holds a model's API keys. It keeps using the first key that works, because each account has its own
// prompt cache.
type keyPool struct {
	mu   sync.Mutex
	keys []keyState
}

type keyState struct {
	secret       string
	failures     int // failures in a row
	authFailures int // authentication failures in a row
	coolUntil    time.Time
}

// keyUse says whether, and from when, one retry loop may use a key.
type keyUse struct {
	unusable  bool
	notBefore time.Time
}

// keySnapshot is the state of a key at the moment when an attempt took it.
type keySnapshot struct {
	keyState
	index int
}

func newKeyPool(secrets []string) *keyPool {
	pool := &keyPool{keys: make([]keyState, max(len(secrets), 1))} // a model without keys gets one empty key
	for i, secret := range secrets {
		pool.keys[i].secret = secret
	}
	return pool
}

func (p *keyPool) newUses() []keyUse { return make([]keyUse, len(p.keys)) }

// take returns the key that the loop may use soonest. Among equals it picks the one whose cool-down ends
// first.
func (p *keyPool) take(uses []keyUse) (keySnapshot, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	var usable []keySnapshot
	for i, key := range p.keys {
		disabled := key.authFailures >= maxAuthFailures && now.Before(key.coolUntil)
		if !disabled && !uses[i].unusable {
			usable = append(usable, keySnapshot{key, i})
		}
	}
	if len(usable) == 0 {
		return keySnapshot{}, false
	}
	sooner := func(a, b time.Time) int { return cmp.Compare(max(a.Sub(now), 0), max(b.Sub(now), 0)) }
	return slices.MinFunc(usable, func(a, b keySnapshot) int {
		return cmp.Or(sooner(uses[a.index].notBefore, uses[b.index].notBefore), sooner(a.coolUntil, b.coolUntil))
	}), true
}

// report records the result of an attempt. Failures of attempts that were in flight together count as one.
func (p *keyPool) report(taken keySnapshot, failure *Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := &p.keys[taken.index]
	if failure == nil {
		*key = keyState{secret: key.secret}
		return
	}
	causedByKey := failure.Kind == Auth || failure.Kind == Quota || failure.Kind == RateLimit
	if !causedByKey || key.failures != taken.failures {
		return
	}
	coolDown := min(firstCoolDown<<min(key.failures, 10), maxCoolDown)
	if failure.Kind == Auth {
		key.authFailures++
	} else {
		key.authFailures = 0
		coolDown = max(coolDown, min(failure.RetryAfter, maxRetryAfter))
	}
	key.failures++
	key.coolUntil = time.Now().Add(coolDown)
}

// exhausted returns the error for a loop that has no key left to try. last is the loop's latest failure, or
// nil.
func (p *keyPool) exhausted(last *Error) *Error {
	switch {
	case last == nil:
		return &Error{Kind: NoUsableKey, Detail: "every key has been refused repeatedly and is cooling down"}
	case last.Kind == Auth && len(p.keys) > 1:
		return &Error{Kind: NoUsableKey, Status: last.Status, Detail: "no key was accepted; the last: " + last.Detail}
	}
	return last
}
