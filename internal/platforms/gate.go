package platforms

import (
	"context"
	"sync"
)

// Gate counts the events that are being handled, so that a [Listener] can wait for them. The zero value is open.
type Gate struct {
	mu       sync.Mutex
	inFlight int
	drained  chan struct{} // made by Drain; closed when no event is in flight
}

// Enter counts an event as in flight, or reports false if Drain has been called. After true, call Leave once the event is handled.
func (g *Gate) Enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.drained != nil {
		return false
	}
	g.inFlight++
	return true
}

// Leave undoes an Enter that succeeded.
func (g *Gate) Leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inFlight--
	if g.inFlight == 0 && g.drained != nil {
		close(g.drained)
	}
}

// InFlight returns how many events have entered and not left.
func (g *Gate) InFlight() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.inFlight
}

// Drain closes the gate for good, and waits until no event is in flight or ctx ends.
func (g *Gate) Drain(ctx context.Context) {
	g.mu.Lock()
	if g.drained == nil {
		g.drained = make(chan struct{})
		if g.inFlight == 0 {
			close(g.drained)
		}
	}
	g.mu.Unlock()
	select {
	case <-g.drained:
	case <-ctx.Done():
	}
}
