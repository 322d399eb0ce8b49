package chat

import (
	"context"
	"fmt"
	"time"
)

// Priority ranks the calls that wait for one of a platform's rate limits. A higher one goes first.
type Priority int

// The priorities of calls.
const (
	PreviewPriority Priority = iota - 1
	// DefaultPriority is that of a call that is neither a reply nor a preview, such as a look-up.
	DefaultPriority
	AnswerPriority
	// ControlPriority is that of the gateway's own replies, such as an approval card or the reply to /stop.
	ControlPriority
)

type priorityKey struct{}

// WithPriority returns a context whose calls to a platform have the given priority.
func WithPriority(ctx context.Context, p Priority) context.Context {
	return context.WithValue(ctx, priorityKey{}, p)
}

// PriorityOf returns the priority of the calls made under ctx.
func PriorityOf(ctx context.Context) Priority {
	select {
	case <-Raised(ctx):
		return ControlPriority
	default:
		p, _ := ctx.Value(priorityKey{}).(Priority)
		return p
	}
}

type raisedKey struct{}

// WithRaise returns a context whose calls have [ControlPriority] once raised is closed, even if they are waiting by then.
func WithRaise(ctx context.Context, raised <-chan struct{}) context.Context {
	return context.WithValue(ctx, raisedKey{}, raised)
}

// Raised returns the channel that was given to [WithRaise], or nil.
func Raised(ctx context.Context) <-chan struct{} {
	raised, _ := ctx.Value(raisedKey{}).(<-chan struct{})
	return raised
}

type noDeferralKey struct{}

// WithoutDeferral returns a context whose calls wait for a busy chat, and never fail with a [BusyError].
// It is for the message that shows a file, once that file has been uploaded.
func WithoutDeferral(ctx context.Context) context.Context {
	return context.WithValue(ctx, noDeferralKey{}, true)
}

// MayDefer reports whether a call made under ctx may fail with a [BusyError].
func MayDefer(ctx context.Context) bool { return ctx.Value(noDeferralKey{}) == nil }

// BusyError reports that a call was not made, because its chat's own rate limit has no room for it soon.
// It is no failure: the outbox keeps the reply in the store, and sends to other chats meanwhile.
type BusyError struct {
	RetryAfter time.Duration
}

func (e *BusyError) Error() string {
	return fmt.Sprintf("the chat is busy for another %v", e.RetryAfter)
}
