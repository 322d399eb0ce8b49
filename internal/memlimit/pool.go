package memlimit

import (
	"context"
	"slices"
	"sync"
)

// Pool hands out shares of a number of bytes. It is safe for concurrent use.
//
// Holders that all wait to grow would wait for ever. So one share at a time may overdraw
// the pool: it grows without waiting, until it is released or the pool has room again.
type Pool struct {
	capacity int64
	// admitBelow is how full a new share may make the pool.
	admitBelow int64
	// newMayOverdraw lets a new share overdraw too, and leaves the whole capacity to the others
	// meanwhile. Without it, a new share that is too large waits for the pool to empty.
	newMayOverdraw bool

	mu        sync.Mutex
	used      int64
	overdrawn *Share
	waiters   []*waiter // oldest first
	backlog   int
}

// A waiter is a share that waits to grow to size.
type waiter struct {
	share   *Share
	size    int64
	granted chan struct{}
}

// NewShare returns a share of no bytes, for work that learns its size as it goes.
func (p *Pool) NewShare() *Share { return &Share{pool: p} }

// Take waits for a share of size bytes. It fails only if ctx ends.
func (p *Pool) Take(ctx context.Context, size int64) (*Share, error) {
	share := p.NewShare()
	if err := share.Grow(ctx, size); err != nil {
		return nil, err
	}
	return share, nil
}

// TryTake returns a share of size bytes if there is room now. It goes ahead of those that wait in Take.
func (p *Pool) TryTake(size int64) (*Share, bool) {
	share := p.NewShare()
	if !share.TryResize(size) {
		return nil, false
	}
	return share, true
}

// TryTakeSpare is [Pool.TryTake] for work that can wait. Its share fits, now and as it grows, only while half of the pool stays free.
func (p *Pool) TryTakeSpare(size int64) (*Share, bool) {
	share := &Share{pool: p, spare: true}
	if !share.TryResize(size) {
		return nil, false
	}
	return share, true
}

// SetBacklog reports how much work waits elsewhere for TryTake to succeed. While there is any, new shares wait in Take.
func (p *Pool) SetBacklog(count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.backlog = count
	p.grantLocked()
}

// Usage returns the bytes of all shares, and how much work waits for room.
func (p *Pool) Usage() (used int64, waiting int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used, len(p.waiters) + p.backlog
}

// fitsLocked reports whether a share has room to be of this size. The only share in a pool always has.
func (p *Pool) fitsLocked(s *Share, size int64) bool {
	others := p.used - s.size
	if size <= s.size || others == 0 {
		return true
	}
	if p.newMayOverdraw && p.overdrawn != nil && p.overdrawn != s {
		others -= p.overdrawn.size
	}
	if s.spare {
		return others+size <= p.capacity/2
	}
	if s.size == 0 {
		return others+size <= p.admitBelow
	}
	return others+size <= p.capacity
}

func (p *Pool) setLocked(s *Share, size int64) {
	p.used += size - s.size
	s.size = size
	if p.used <= p.capacity || (p.overdrawn == s && size == 0) {
		p.overdrawn = nil
	}
}

// grantLocked lets every waiter go on that can. Small shares cannot starve a large one:
// either it overdraws in its turn, or the new shares behind it wait.
func (p *Pool) grantLocked() {
	holdBackNew := p.backlog > 0
	p.waiters = slices.DeleteFunc(p.waiters, func(w *waiter) bool {
		isNew := w.share.size == 0
		if isNew && holdBackNew {
			return false
		}
		if !p.growLocked(w.share, w.size) {
			holdBackNew = holdBackNew || !p.newMayOverdraw
			return false
		}
		close(w.granted)
		return true
	})
}

// growLocked raises a share to size if it fits or may overdraw, and reports whether it did.
func (p *Pool) growLocked(s *Share, size int64) bool {
	mayOverdraw := p.overdrawn == s || (p.overdrawn == nil && (s.size > 0 || p.newMayOverdraw))
	if !mayOverdraw && !p.fitsLocked(s, size) {
		return false
	}
	p.setLocked(s, size)
	if p.used > p.capacity && p.overdrawn == nil {
		p.overdrawn = s
	}
	return true
}
