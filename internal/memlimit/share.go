package memlimit

import (
	"context"
	"slices"
	"time"
)

// Share is the bytes that one piece of work holds of a [Pool]. It is safe for concurrent use.
// A nil Share is outside every budget: it always has room.
type Share struct {
	pool  *Pool
	spare bool // see [Pool.TryTakeSpare]

	// The pool's lock guards these.
	size     int64
	released bool
	waiting  int           // the calls of Grow that are blocked
	waited   time.Duration // by the calls of Grow that have returned
}

// Grow waits until the share has at least size bytes. It fails only if ctx ends. A released share does not grow.
func (s *Share) Grow(ctx context.Context, size int64) error {
	if s == nil {
		return nil
	}
	w := s.request(size)
	if w == nil {
		return nil
	}
	began := time.Now()
	var err error
	select {
	case <-w.granted:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}

	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	s.waiting--
	s.waited += time.Since(began)
	if err == nil {
		return nil
	}
	if !slices.Contains(p.waiters, w) {
		return nil // it was granted as ctx ended
	}
	p.waiters = slices.DeleteFunc(p.waiters, func(other *waiter) bool { return other == w })
	p.grantLocked()
	return err
}

// request queues a request for size bytes. It returns nil if there is nothing to wait for.
func (s *Share) request(size int64) *waiter {
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.released || size <= s.size {
		return nil
	}
	w := &waiter{share: s, size: size, granted: make(chan struct{})}
	p.waiters = append(p.waiters, w)
	p.grantLocked()
	if s.size >= size {
		return nil
	}
	s.waiting++
	return w
}

// TryResize sets the share's size if there is room now, and reports whether it did. Shrinking always succeeds.
func (s *Share) TryResize(size int64) bool {
	if s == nil {
		return true
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if !s.pool.fitsLocked(s, size) {
		return false
	}
	s.resizeLocked(size)
	return true
}

// Resize sets the share's size whether or not there is room. It is for memory that is in use already.
func (s *Share) Resize(size int64) {
	if s == nil {
		return
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.resizeLocked(size)
}

func (s *Share) resizeLocked(size int64) {
	if !s.released {
		s.pool.setLocked(s, size)
		s.pool.grantLocked()
	}
}

// Release gives the share back for good, and ends any wait in Grow. Calling it again does nothing.
func (s *Share) Release() {
	if s == nil {
		return
	}
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiters = slices.DeleteFunc(p.waiters, func(w *waiter) bool {
		if w.share == s {
			close(w.granted)
		}
		return w.share == s
	})
	s.resizeLocked(0)
	s.released = true
}
