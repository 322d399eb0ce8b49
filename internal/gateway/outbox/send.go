package outbox

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/store"
)

const (
	// maxPanics is how many attempts a part gets if the adapter panics on it.
	maxPanics = 3
	// panicProblemFor is how long a panic of the adapter is reported as a problem.
	panicProblemFor = time.Minute
)

var errFileMissing = errors.New("the file's content is no longer in the store")

// preparePart returns a reply's first part, with the fields that the outbox fills in for each attempt.
func (o *Outbox) preparePart(ctx context.Context, reply store.OutboxReply) (part chat.Part, err error) {
	q := o.options.Store.Read(ctx)
	part = reply.Parts[0]
	part.Uncertain = !reply.UnsureSince.IsZero()
	if part.Replaces != "" {
		part.Edits, err = q.LastMessageOf(o.options.Bot, part.Replaces)
		if err != nil {
			return chat.Part{}, err
		}
	}
	if part.File != nil {
		part.File = new(*part.File)
		part.File.Content, err = q.Blob(part.File.Blob)
		if errors.Is(err, store.ErrNotFound) { // the blob is erased or damaged, and send rejects the part
			return part, nil
		}
		if err != nil {
			return chat.Part{}, err
		}
	}
	return part, nil
}

// sendInSpan is send, within a span of the trace that the reply belongs to.
func (o *Outbox) sendInSpan(ctx context.Context, reply store.OutboxReply, part chat.Part) (chat.MessageID, *chat.SendError) {
	span := o.options.Tracer.StartSend(ctx, reply.Trace, string(reply.Bot), reply.Attempts+1)
	defer span.End()
	message, failure := o.send(ctx, reply, part)
	if failure != nil {
		span.Fail(string(failure.Reason))
	}
	return message, failure
}

// send makes one attempt at a part. If the adapter panics, the part may have been
// applied, so it is tried again under the same key. After maxPanics attempts it counts as rejected.
func (o *Outbox) send(ctx context.Context, reply store.OutboxReply, part chat.Part) (chat.MessageID, *chat.SendError) {
	if part.File != nil && part.File.Content == nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: errFileMissing}
	}
	priority := chat.AnswerPriority
	if reply.Urgent {
		priority = chat.ControlPriority
	}
	message, err := o.sendRecovering(chat.WithPriority(ctx, priority), part)
	if err == nil {
		return message, nil
	}
	if panicked, ok := errors.AsType[*executor.PanicError](err); ok {
		o.lastPanic.Store(new(time.Now()))
		o.log(reply).Error("the adapter panicked while sending", zap.Error(panicked), zap.ByteString("stack", panicked.Stack))
		if reply.Attempts+1 >= maxPanics {
			return "", &chat.SendError{Reason: chat.Rejected, Err: panicked}
		}
		return "", &chat.SendError{Reason: chat.Ambiguous, Err: panicked}
	}
	if failure, ok := errors.AsType[*chat.SendError](err); ok {
		return "", failure
	}
	return "", &chat.SendError{Reason: chat.Ambiguous, Err: err}
}

// sendRecovering calls the adapter. It reports a panic as the adapter's own pool does, with an [executor.PanicError].
func (o *Outbox) sendRecovering(ctx context.Context, part chat.Part) (message chat.MessageID, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &executor.PanicError{Value: value, Stack: debug.Stack()}
		}
	}()
	return o.options.Sender.Send(ctx, part)
}

// Problems names a recent panic of the adapter, which the adapter cannot report itself.
func (o *Outbox) Problems() []string {
	if last := o.lastPanic.Load(); last != nil && time.Since(*last) < panicProblemFor {
		return []string{"the adapter panicked while sending a reply; the log has the stack"}
	}
	return nil
}
