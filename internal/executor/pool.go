// Package executor provides bounded goroutine pools. A pool keeps working after a task
// panics or its context is cancelled, and stops for good when its owner calls Shutdown.
package executor

import (
	"context"
	"errors"
	"sync"
)

// ErrShuttingDown refuses a task after Shutdown. It is also the cause with
// which Shutdown cancels the tasks that it can wait for no longer.
var ErrShuttingDown = errors.New("pool is shutting down")

// Options configure a pool.
type Options struct {
	Name    string   // the "pool" label of its metrics
	Workers int      // how many tasks run at once; less than one means one
	Metrics *Metrics // nil for a pool that is not measured
}

// A Pool runs a bounded number of tasks at once. Each task gets a goroutine of
// its own, so an idle pool has none and a task that dies takes no worker with it.
type Pool struct {
	slots   chan struct{} // holds a token for each running task
	closing chan struct{} // closed by Shutdown
	drained chan struct{} // closed once the pool is closing and no task is pending
	metrics poolMetrics

	mu      sync.Mutex
	ctx     context.Context // running tasks are cancelled when it ends
	cancel  context.CancelCauseFunc
	pending int // counts the started tasks whose result is not yet delivered
}

// New returns an open pool. Cancelling ctx cancels the tasks running at that
// moment but does not close the pool: only Shutdown does.
func New(ctx context.Context, opts Options) *Pool {
	workers := max(opts.Workers, 1)
	p := &Pool{
		slots:   make(chan struct{}, workers),
		closing: make(chan struct{}),
		drained: make(chan struct{}),
		metrics: opts.Metrics.forPool(opts.Name, workers),
	}
	p.ctx, p.cancel = context.WithCancelCause(ctx)
	return p
}

// Do waits for room as Go does, runs task, and returns its error or a
// *PanicError. It never returns while the task is still running.
func (p *Pool) Do(ctx context.Context, task Task) error {
	result := make(chan error, 1)
	if err := p.Go(ctx, task, func(err error) { result <- err }); err != nil {
		return err
	}
	return <-result
}

// Go waits for room and starts task, or fails with ErrShuttingDown or the cause
// of ctx. If it returns nil, done is called exactly once with the task's result,
// after the slot is free again and before Shutdown returns.
func (p *Pool) Go(ctx context.Context, task Task, done func(error)) error {
	if err := p.acquire(ctx); err != nil {
		return err
	}
	poolCtx, err := p.register()
	if err != nil {
		<-p.slots
		return err
	}
	p.metrics.busy.Inc()
	go p.run(ctx, poolCtx, task, func(err error) {
		defer p.unregister()
		p.metrics.busy.Dec()
		<-p.slots
		done(err)
	})
	return nil
}

// Shutdown closes the pool for good. New and waiting tasks are refused at once.
// Running ones may finish until ctx ends; then they are cancelled with the cause
// ErrShuttingDown and awaited, and Shutdown returns the error of ctx.
// It may be called any number of times, but not by a task or a done function.
func (p *Pool) Shutdown(ctx context.Context) error {
	p.mu.Lock()
	if !isClosed(p.closing) {
		close(p.closing)
		p.noteDrainedLocked()
	}
	cancel := p.cancel
	p.mu.Unlock()

	var err error
	select {
	case <-p.drained:
	case <-ctx.Done():
		if !isClosed(p.drained) {
			err = ctx.Err()
		}
	}
	cancel(ErrShuttingDown)
	<-p.drained
	return err
}

// acquire takes a slot.
func (p *Pool) acquire(ctx context.Context) error {
	if isClosed(p.closing) {
		return ErrShuttingDown
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p.metrics.waiting.Inc()
	defer p.metrics.waiting.Dec()
	select {
	case p.slots <- struct{}{}:
		return nil
	case <-p.closing:
		return ErrShuttingDown
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// register counts a task as pending, so that Shutdown waits for it, unless Shutdown came first.
// It returns the pool's context, which it replaces if that has been cancelled.
func (p *Pool) register() (context.Context, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if isClosed(p.closing) {
		return nil, ErrShuttingDown
	}
	if p.ctx.Err() != nil { // the cause is not Shutdown, which would have closed p.closing
		p.ctx, p.cancel = context.WithCancelCause(context.Background())
		p.metrics.heals.Inc()
	}
	p.pending++
	return p.ctx, nil
}

// unregister records that the result of a pending task has been delivered.
func (p *Pool) unregister() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pending--
	p.noteDrainedLocked()
}

func (p *Pool) noteDrainedLocked() {
	if p.pending == 0 && isClosed(p.closing) {
		close(p.drained)
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
