package inbox

import (
	"context"
	"sync"

	"gatewayd/internal/chat"
)

// A senderOrder makes one person's messages in a chat commit in the order of their arrival.
// If they raced for PostgreSQL's pool, a later message could be stored, and answered, first.
type senderOrder struct {
	mu sync.Mutex
	// latest has a channel for each sender's latest message, which is closed when that message is done.
	latest map[senderInChat]chan struct{}
}

type senderInChat struct {
	chat   chat.ChatID
	sender chat.UserID
}

// wait blocks until the sender's previous message is done, or until ctx ends. The caller must call done in either case.
func (o *senderOrder) wait(ctx context.Context, m chat.Message) (done func()) {
	key := senderInChat{chat: m.Chat, sender: m.Sender.ID}
	own := make(chan struct{})

	o.mu.Lock()
	if o.latest == nil {
		o.latest = map[senderInChat]chan struct{}{}
	}
	previous := o.latest[key]
	o.latest[key] = own
	o.mu.Unlock()

	if previous != nil {
		select {
		case <-previous:
		case <-ctx.Done():
		}
	}
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.latest[key] == own {
			delete(o.latest, key)
		}
		close(own)
	}
}
