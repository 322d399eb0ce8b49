package memlimit

import (
	"context"
	"io"
	"time"
)

// step is the unit in which a share follows its input. Less than one step needs no share, so small jobs never wait.
const step = 256 << 10

// Cover waits until the share has room for a job that needs size bytes, unless the job is small.
func (s *Share) Cover(ctx context.Context, size int64) error {
	return s.Grow(ctx, size/step*step)
}

// Reader returns a reader that covers factor bytes for each byte that it has read from r. While it
// waits for room it reads nothing, so the rest of the input stays with its sender.
func (s *Share) Reader(ctx context.Context, r io.Reader, factor int64) io.Reader {
	return &reader{source: r, cover: func(read int64) error { return s.Cover(ctx, factor*read) }}
}

type reader struct {
	source io.Reader
	cover  func(read int64) error
	read   int64
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.read += int64(n)
	if err := r.cover(r.read); err != nil {
		return n, err
	}
	return n, err
}

// WithTimeout is like [context.WithTimeoutCause], but does not count the time that the share waits for room.
func (s *Share) WithTimeout(ctx context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	if s == nil {
		return context.WithTimeoutCause(ctx, timeout, cause)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	began := time.Now()
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	var timer *time.Timer
	timer = time.AfterFunc(timeout, func() {
		s.pool.mu.Lock()
		defer s.pool.mu.Unlock()
		left := timeout + s.waited - time.Since(began)
		switch {
		case ctx.Err() != nil:
		case s.waiting > 0:
			timer.Reset(time.Second) // the length of this wait is not known yet
		case left > 0:
			timer.Reset(left)
		default:
			cancel(cause)
		}
	})
	return ctx, func() {
		cancel(nil)
		timer.Stop()
	}
}
