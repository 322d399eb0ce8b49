package outbox

import (
	"context"
	"sync"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// activeReplies holds the replies that are in the outbox's pool. The zero value is empty.
type activeReplies struct {
	mu sync.Mutex
	// raises holds, for each claim, the function that gives its calls the priority of a control reply.
	raises map[store.Lease]func()
}

// add notes a reply until remove is called, and returns the context for its calls to the platform.
func (a *activeReplies) add(ctx context.Context, lease store.Lease) (_ context.Context, remove func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.raises == nil {
		a.raises = map[store.Lease]func(){}
	}
	raised := make(chan struct{})
	a.raises[lease] = sync.OnceFunc(func() { close(raised) })
	return chat.WithRaise(ctx, raised), func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.raises, lease)
	}
}

// raise gives a reply the priority of a control reply, if it is in the pool.
func (a *activeReplies) raise(id int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for lease, raise := range a.raises {
		if lease.ID == id {
			raise()
		}
	}
}

func (a *activeReplies) count() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.raises)
}
