package llm

import (
	"context"
	"errors"

	"gatewayd/internal/transcript"
)

// ErrInterrupted ends a model call because a person has said something new.
var ErrInterrupted = errors.New("interrupted by a new message")

type interruptKey struct{}

// WithInterrupt returns a context under which [Ask] returns early once interrupt has ended.
// Unlike the end of ctx, the end of interrupt affects nothing but model calls.
func WithInterrupt(ctx, interrupt context.Context) context.Context {
	return context.WithValue(ctx, interruptKey{}, interrupt)
}

// WithoutInterrupt returns a context under which model calls ignore interrupts. Cancellation and deadlines still apply.
func WithoutInterrupt(ctx context.Context) context.Context {
	return context.WithValue(ctx, interruptKey{}, nil)
}

// Ask calls m.Complete, and returns ErrInterrupted if the context's interrupt fires first. An answer that was
// complete before the interrupt could take effect is still returned.
func Ask(ctx context.Context, m Model, req Request) (transcript.Assistant, error) {
	interrupt, _ := ctx.Value(interruptKey{}).(context.Context)
	if interrupt == nil {
		return m.Complete(ctx, req)
	}
	if interrupt.Err() != nil {
		return transcript.Assistant{}, ErrInterrupted
	}

	call, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := context.AfterFunc(interrupt, func() { cancel(ErrInterrupted) })
	defer stop()
	answer, err := m.Complete(call, req)
	if err != nil && errors.Is(context.Cause(call), ErrInterrupted) {
		return transcript.Assistant{}, ErrInterrupted
	}
	return answer, err
}
