package mcp

import (
	"context"
	"slices"
)

// state is what is known of a server at one moment. It never changes once published.
type state struct {
	session   *session // nil while not connected
	tools     []*tool
	warnings  []string
	lastError string
	replaced  chan struct{} // closed when there is a newer state
}

func (s *state) usable() bool { return s.session != nil && s.session.ctx.Err() == nil }

func (s *state) find(name string) (*tool, bool) {
	i := slices.IndexFunc(s.tools, func(t *tool) bool { return t.spec.Name == name })
	if i < 0 {
		return nil, false
	}
	return s.tools[i], true
}

// publish replaces the server's state and wakes those who wait for it. Only the goroutine that runs the server
// calls it.
func (s *server) publish(next *state) {
	next.replaced = make(chan struct{})
	if next.session != nil {
		s.metrics.connected.Set(1)
	} else {
		s.metrics.connected.Set(0)
	}
	s.metrics.tools.Set(float64(len(next.tools)))
	close(s.state.Swap(next).replaced)
}

// await returns the first state for which ready is true, or the latest state if ctx or the server ends first.
func (s *server) await(ctx context.Context, ready func(*state) bool) *state {
	for {
		s.wanted.notify()
		now := s.state.Load()
		if ready(now) {
			return now
		}
		select {
		case <-now.replaced:
		case <-s.ended:
			return s.state.Load()
		case <-ctx.Done():
			return s.state.Load()
		}
	}
}
