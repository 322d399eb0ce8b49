package people

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// MaxWait is how long a request waits for all the look-ups that describe it.
	MaxWait = 250 * time.Millisecond
	// lookupTimeout bounds one look-up, including its wait for the platform's rate limit.
	lookupTimeout = time.Minute
	// maxLookups bounds the look-ups of one kind that a bot has in progress.
	maxLookups = 4096
)

var (
	errTooManyLookups = errors.New("too many look-ups are in progress")
	errStopped        = errors.New("the bot has stopped")
)

// A lookupGroup runs look-ups in the background, one at a time for each key. A look-up outlives
// whoever asked for it, so that the answer of a slow platform still serves their next request.
type lookupGroup[K comparable, V any] struct {
	mu      sync.Mutex
	running map[K]*lookup[V]
	stopped bool
}

type lookup[V any] struct {
	cancel context.CancelFunc
	done   chan struct{}
	// The outcome is set before done is closed.
	value V
	err   error
}

// start runs fn, unless a look-up of key is in progress. It returns the look-up to wait for.
func (g *lookupGroup[K, V]) start(key K, fn func(context.Context) (V, error)) *lookup[V] {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.running[key] != nil:
		return g.running[key]
	case g.stopped:
		return failedLookup[V](errStopped)
	case len(g.running) >= maxLookups:
		return failedLookup[V](errTooManyLookups)
	case g.running == nil:
		g.running = map[K]*lookup[V]{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	l := &lookup[V]{cancel: cancel, done: make(chan struct{})}
	g.running[key] = l
	go func() {
		defer cancel()
		l.value, l.err = fn(ctx)
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.running, key)
		close(l.done)
	}()
	return l
}

func failedLookup[V any](err error) *lookup[V] {
	l := &lookup[V]{done: make(chan struct{}), err: err}
	close(l.done)
	return l
}

// wait returns the look-up's outcome, or the error of ctx if that ends first. An outcome that is there already always wins.
func (l *lookup[V]) wait(ctx context.Context) (value V, err error) {
	select {
	case <-l.done:
	case <-ctx.Done():
	}
	select {
	case <-l.done:
		return l.value, l.err
	default:
		return value, ctx.Err()
	}
}

// cancel ends the look-up of key, if one is in progress, and waits for it.
func (g *lookupGroup[K, V]) cancel(key K) {
	g.mu.Lock()
	l := g.running[key]
	g.mu.Unlock()
	if l != nil {
		l.cancel()
		<-l.done
	}
}

// stop ends all look-ups and waits for them. No other starts afterwards.
func (g *lookupGroup[K, V]) stop() {
	g.mu.Lock()
	g.stopped = true
	var running []*lookup[V]
	for _, l := range g.running {
		l.cancel()
		running = append(running, l)
	}
	g.mu.Unlock()
	for _, l := range running {
		<-l.done
	}
}
