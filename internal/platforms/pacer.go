package platforms

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// sweepInterval is the least time between two searches for idle keys.
const sweepInterval = time.Second

// Rate allows at most Burst + PerSecond×T calls in any T seconds.
type Rate struct {
	PerSecond float64
	Burst     int
}

// Pacer keeps the calls under each key within a set of rates. It remembers a key
// only while that key's past calls could still delay one. A nil Pacer never waits.
type Pacer struct {
	rates []Rate

	mu    sync.Mutex
	keys  map[string]*keyLimits
	swept time.Time
}

// keyLimits holds one key's limiters, and counts the calls that wait for them.
type keyLimits struct {
	limiters []*rate.Limiter
	waiting  int
}

// NewPacer returns a pacer that observes all of rates. List the slowest first:
// they are waited for in order, and the last one decides the final spacing.
func NewPacer(rates ...Rate) *Pacer {
	return &Pacer{rates: rates, keys: map[string]*keyLimits{}}
}

// Wait blocks until a call may be made under key. It fails when ctx ends,
// and at once if ctx would end before the call may be made.
func (p *Pacer) Wait(ctx context.Context, key string) error {
	if p == nil {
		return nil
	}
	limits := p.enter(key)
	defer p.leave(limits)
	for _, limiter := range limits.limiters {
		if err := limiter.Wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pacer) enter(key string) *keyLimits {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now := time.Now(); now.Sub(p.swept) >= sweepInterval {
		p.swept = now
		maps.DeleteFunc(p.keys, func(_ string, limits *keyLimits) bool { return limits.idle(now) })
	}
	limits := p.keys[key]
	if limits == nil {
		limits = &keyLimits{}
		for _, r := range p.rates {
			limits.limiters = append(limits.limiters, rate.NewLimiter(rate.Limit(r.PerSecond), r.Burst))
		}
		p.keys[key] = limits
	}
	limits.waiting++
	return limits
}

func (p *Pacer) leave(limits *keyLimits) {
	p.mu.Lock()
	defer p.mu.Unlock()
	limits.waiting--
}

// idle reports whether the limits are as new, so that dropping them changes nothing.
func (limits *keyLimits) idle(now time.Time) bool {
	for _, limiter := range limits.limiters {
		if limiter.TokensAt(now) < float64(limiter.Burst()) {
			return false
		}
	}
	return limits.waiting == 0
}
