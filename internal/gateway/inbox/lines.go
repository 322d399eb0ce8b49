package inbox

import (
	"context"
	"sync"

	"gatewayd/internal/chat"
)

// lines commit one person's messages in a chat in the order of their arrival. Left
// to race for PostgreSQL's connections, a later one could be stored, and read, first.
type lines struct {
	mu   sync.Mutex
	last map[speaker]chan struct{} // closed when the last in line has left
}

type speaker struct {
	chat   chat.ChatID
	person chat.UserID
}

// join waits for those ahead of m, or until ctx ends. The caller must leave either way.
func (l *lines) join(ctx context.Context, m chat.Message) (leave func()) {
	key, left := speaker{m.Chat, m.Sender.ID}, make(chan struct{})
	l.mu.Lock()
	if l.last == nil {
		l.last = map[speaker]chan struct{}{}
	}
	ahead := l.last[key]
	l.last[key] = left
	l.mu.Unlock()

	if ahead != nil {
		select {
		case <-ahead:
		case <-ctx.Done():
		}
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.last[key] == left {
			delete(l.last, key)
		}
		close(left)
	}
}
