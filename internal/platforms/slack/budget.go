package slack

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"gatewayd/internal/chat"
)

// previewBudget is the share of Slack's rate limits that all of a bot's previews may use.
// It leaves enough for cards, and for removing every preview again.
type previewBudget struct {
	posts, edits, reactions *rate.Limiter
	// interval is the least time between two frames of one preview.
	interval time.Duration
	// limitedUntil is when the latest rate limit that Slack imposed ends, in Unix nanoseconds.
	limitedUntil atomic.Int64
}

func newPreviewBudget(pacing bool) *previewBudget {
	perMinute := func(calls float64, burst int) *rate.Limiter {
		if !pacing {
			return rate.NewLimiter(rate.Inf, 0)
		}
		return rate.NewLimiter(rate.Limit(calls/60), burst)
	}
	b := &previewBudget{posts: perMinute(30, 8), edits: perMinute(30, 6), reactions: perMinute(12, 4)}
	if pacing {
		b.interval = 1500 * time.Millisecond
	}
	return b
}

// allow reports whether a preview may make a call of one kind now, and counts the call if so.
func (b *previewBudget) allow(kind *rate.Limiter) bool {
	return time.Now().UnixNano() >= b.limitedUntil.Load() && kind.Allow()
}

// recordFailure pauses every preview if Slack has rate-limited one.
func (b *previewBudget) recordFailure(d diagnosis) {
	if d.reason == chat.RateLimited {
		b.limitedUntil.Store(time.Now().Add(d.retryAfter).UnixNano())
	}
}
