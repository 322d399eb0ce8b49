package dispatch

import "context"

// Changes tells a row's work that the row may have changed since it was claimed.
// Each renewal of the lease counts as a change, in case the store's notice of one was lost.
type Changes struct {
	signals chan struct{}
	// first ends with the first change.
	first     context.Context
	markFirst context.CancelFunc
}

func newChanges() *Changes {
	c := &Changes{signals: make(chan struct{}, 1)}
	c.first, c.markFirst = context.WithCancel(context.Background())
	return c
}

func (c *Changes) add() {
	signal(c.signals)
	c.markFirst()
}

// Signals returns a channel that has a value after each change. Changes that follow closely may share one.
func (c *Changes) Signals() <-chan struct{} { return c.signals }

// Any reports whether there has been a change.
func (c *Changes) Any() bool { return c.first.Err() != nil }

// AfterFirst is [context.AfterFunc] for the first change.
func (c *Changes) AfterFirst(fn func()) (stop func() bool) { return context.AfterFunc(c.first, fn) }
