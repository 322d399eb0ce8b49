package llm

import (
	"context"
	"errors"
	"sync"

	"gatewayd/internal/transcript"
)

// ErrInterrupted ends a model call because a person has said something new.
var ErrInterrupted = errors.New("interrupted by a new message")

type interruptKey struct{}

// WithInterrupt returns a context under which [Ask] returns early once interrupt is closed.
// Unlike cancelling ctx, closing interrupt affects nothing but model calls.
func WithInterrupt(ctx context.Context, interrupt <-chan struct{}) context.Context {
	return context.WithValue(ctx, interruptKey{}, interrupt)
}

// WithoutInterrupt returns a context under which model calls ignore interrupts. Cancellation and deadlines still apply.
func WithoutInterrupt(ctx context.Context) context.Context { return WithInterrupt(ctx, nil) }

// Ask calls m.Complete, and returns ErrInterrupted if the context's interrupt fires first. An answer that was
// complete before the interrupt could take effect is still returned.
func Ask(ctx context.Context, m Model, req Request) (transcript.Assistant, error) {
	interrupt, _ := ctx.Value(interruptKey{}).(<-chan struct{})
	if interrupt == nil {
		return m.Complete(ctx, req)
	}
	select {
	case <-interrupt:
		return transcript.Assistant{}, ErrInterrupted
	default:
	}

	call, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)
	watcher.Go(func() {
		select {
		case <-interrupt:
			cancel(ErrInterrupted)
		case <-call.Done():
		}
	})
	answer, err := m.Complete(call, req)
	if err != nil && errors.Is(context.Cause(call), ErrInterrupted) {
		return transcript.Assistant{}, ErrInterrupted
	}
	return answer, err
}
