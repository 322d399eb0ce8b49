package outbox

import (
	"context"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// A replyQueue is a bot's queue of replies. It has none due while this process cannot send them.
type replyQueue struct {
	store.ReplyQueue
	sender Sender
}

func (q replyQueue) UntilDue(ctx context.Context) (time.Duration, bool, error) {
	if !canSend(q.sender) {
		return 0, false, nil
	}
	return q.ReplyQueue.UntilDue(ctx)
}

// canSend reports false while the bot's replies must be left to another replica, or wait for its socket.
func canSend(sender Sender) bool {
	exclusive, ok := sender.(chat.ExclusiveSender)
	return !ok || exclusive.CanSend()
}
