// Package emulation holds what the emulators of the chat platforms share:
// fault injection, and waiting for a change.
package emulation

import (
	"sync"
	"time"
)

// Limit ends an injected fault by itself. A zero field sets no limit.
type Limit struct {
	Times int           // the fault breaks only this many calls
	For   time.Duration // the fault lasts only this long after the first call that it breaks
}

// Faults is the list of faults injected into one emulator. F describes a fault in that
// emulator's terms. The zero value is empty. It is safe for concurrent use.
type Faults[F any] struct {
	mu      sync.Mutex
	entries []entry[F]
}

type entry[F any] struct {
	fault     F
	injection *Injection
}

// Add injects a fault, which stays active until its limit is reached or it is lifted.
func (f *Faults[F]) Add(fault F, limit Limit) *Injection {
	f.mu.Lock()
	defer f.mu.Unlock()
	in := &Injection{limit: limit, changed: make(chan struct{}), lifted: make(chan struct{})}
	f.entries = append(f.entries, entry[F]{fault, in})
	return in
}

// Hit finds the first active fault that matches a call, and counts the call as broken by it.
// The injection is nil if there is no such fault.
func (f *Faults[F]) Hit(matches func(F) bool) (F, *Injection) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range f.entries {
		if !matches(e.fault) {
			continue
		}
		if e.injection.tryHit() {
			return e.fault, e.injection
		}
	}
	var none F
	return none, nil
}

// Injection is a test's handle on an injected fault.
type Injection struct {
	limit  Limit
	lifted chan struct{}

	mu       sync.Mutex
	hits     int
	firstHit time.Time
	changed  chan struct{} // closed and replaced at each hit
}

// tryHit counts a broken call, unless the fault is no longer active.
func (in *Injection) tryHit() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	usedUp := in.limit.Times > 0 && in.hits >= in.limit.Times
	expired := in.limit.For > 0 && in.hits > 0 && time.Since(in.firstHit) > in.limit.For
	if usedUp || expired || in.isLifted() {
		return false
	}
	if in.hits == 0 {
		in.firstHit = time.Now()
	}
	in.hits++
	close(in.changed)
	in.changed = make(chan struct{})
	return true
}

// Hits counts the calls broken so far.
func (in *Injection) Hits() int {
	hits, _ := in.snapshot()
	return hits
}

// WaitHits waits until n calls have been broken, and reports whether that happened in time.
func (in *Injection) WaitHits(timeout time.Duration, n int) bool {
	return Wait(timeout, in.snapshot, func(hits int) bool { return hits >= n })
}

func (in *Injection) snapshot() (hits int, changed <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.hits, in.changed
}

// Lift ends the fault. It is safe to repeat.
func (in *Injection) Lift() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.isLifted() {
		close(in.lifted)
	}
}

// Lifted returns a channel that [Injection.Lift] closes, for the calls that the fault makes hang.
func (in *Injection) Lifted() <-chan struct{} { return in.lifted }

func (in *Injection) isLifted() bool {
	select {
	case <-in.lifted:
		return true
	default:
		return false
	}
}

// Wait waits until done accepts a snapshot, and reports whether that happened in time.
// snapshot returns the current state, and a channel that is closed when the state next changes.
func Wait[T any](timeout time.Duration, snapshot func() (T, <-chan struct{}), done func(T) bool) bool {
	deadline := time.After(timeout)
	for {
		state, changed := snapshot()
		if done(state) {
			return true
		}
		select {
		case <-changed:
		case <-deadline:
			return false
		}
	}
}
