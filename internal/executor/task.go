package executor

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
)

// A Task is one piece of work. Its context has the submitter's values and is
// cancelled with the submitter's context or by the pool, keeping either's cause.
type Task func(ctx context.Context) error

// PanicError is the result of a task that panicked or called runtime.Goexit.
type PanicError struct {
	Value any    // the argument of panic, or "runtime.Goexit"
	Stack []byte // the task's stack at that moment
}

func (e *PanicError) Error() string { return fmt.Sprintf("task panicked: %v", e.Value) }

// run calls task and then finish, however the task ends.
func (p *Pool) run(ctx, poolCtx context.Context, task Task, finish func(error)) {
	growStack()
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(poolCtx, func() { cancel(context.Cause(poolCtx)) })

	var err error
	returned := false
	defer func() {
		if !returned {
			value := recover()
			if value == nil {
				value = "runtime.Goexit"
			}
			err = &PanicError{Value: value, Stack: debug.Stack()}
			p.metrics.panics.Inc()
		}
		detach()
		cancel(nil)
		finish(err)
	}()
	err = task(ctx)
	returned = true
}

// growStack gives a new goroutine, in one step and while there is nothing to copy,
// the stack that a turn or an HTTP call would otherwise reach by doubling again and again.
//
//go:noinline
func growStack() {
	var frame [16 << 10]byte
	runtime.KeepAlive(&frame)
}
