package outbound

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff gives the pauses between attempts. They double from First up to Max.
type Backoff struct {
	First time.Duration
	Max   time.Duration
}

// After returns the pause that follows a number of failures in a row, counted from one.
// The pause is random within the upper half of its step, so that callers who failed together retry apart.
func (b Backoff) After(failures int) time.Duration {
	step := b.First
	for i := 1; i < failures && step < b.Max; i++ {
		step *= 2
	}
	step = min(step, b.Max)
	return step - rand.N(step/2+1)
}

// Sleep waits for d, and reports false if ctx ended first. It starts no timer that is
// already due, because on a test's fake clock such a timer can crash the race detector.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
