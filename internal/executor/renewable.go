package executor

import (
	"context"
	"sync"
)

// Renewable is a pool that its owner can open again after Shutdown, as an
// adapter does when it connects after a disconnect. It is closed until Arm is called.
type Renewable struct {
	opts Options

	mu   sync.Mutex
	pool *Pool
}

// NewRenewable returns a pool that refuses tasks until it is armed.
func NewRenewable(opts Options) *Renewable {
	closed := New(context.Background(), opts)
	_ = closed.Shutdown(context.Background()) // nothing runs, so nothing can be cut short
	return &Renewable{opts: opts, pool: closed}
}

// Arm opens the pool under ctx, as New does. An open pool is left as it is.
// A Shutdown that is still in progress goes on waiting for the tasks of the earlier pool.
func (r *Renewable) Arm(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if isClosed(r.pool.closing) {
		r.pool = New(ctx, r.opts)
	}
}

// Do is [Pool.Do].
func (r *Renewable) Do(ctx context.Context, task Task) error { return r.current().Do(ctx, task) }

// Shutdown is [Pool.Shutdown], except that it lasts only until the next Arm.
func (r *Renewable) Shutdown(ctx context.Context) error { return r.current().Shutdown(ctx) }

func (r *Renewable) current() *Pool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pool
}
