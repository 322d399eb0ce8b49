package web

import (
	"context"
	"iter"
	"sync"
	"time"

	"gatewayd/internal/chat"
)

// postsPerUpdate limits the posts that a reader holds in memory.
const postsPerUpdate = 20

// Follow yields a chat's posts with ids above after, and then every change to the chat,
// until ctx ends or the adapter is disconnected. It starts no goroutine.
func (a *Adapter) Follow(ctx context.Context, in chat.ChatID, after int64) iter.Seq2[chat.Update, error] {
	return func(yield func(chat.Update, error) bool) {
		hints, leave := a.readers.join(in)
		defer leave()
		ticker := time.NewTicker(time.Second) // a hint can be lost, so each tick also reads the chat
		defer ticker.Stop()

		at := cursor{chat: in, after: after}
		tick := false
		connected := true
		for {
			update, err := at.advance(ctx, a.options.Store)
			update.Tick = tick
			tick = false
			if !yield(update, err) || err != nil {
				return
			}
			if !update.CaughtUp {
				continue
			}
			if !connected {
				return
			}
			select {
			case <-ctx.Done():
				return
			case _, connected = <-hints:
			case <-ticker.C:
				tick = true
			}
		}
	}
}

// Watched implements [chat.WatchReporter]. It knows only this replica's readers.
func (a *Adapter) Watched(in chat.ChatID) bool {
	a.readers.mu.Lock()
	defer a.readers.mu.Unlock()
	return len(a.readers.hints[in]) > 0
}

// A cursor records what one reader has seen of a chat.
type cursor struct {
	chat  chat.ChatID
	after int64
	draft chat.PreviewState
	// deleted is the post whose deletion the reader was last told of.
	deleted int64
}

// advance returns what is new since the last call. It reads the draft after the posts,
// so that an answer never arrives together with the draft that it ended.
func (c *cursor) advance(ctx context.Context, store Store) (u chat.Update, err error) {
	u.Reset, err = c.noticeDeletion(ctx, store)
	if err != nil {
		return u, err
	}
	u.Posts, err = store.Posts(ctx, c.chat, c.after, postsPerUpdate)
	if err != nil {
		return u, err
	}
	draft, err := store.Draft(ctx, c.chat)
	if err != nil {
		return u, err
	}
	if len(u.Posts) > 0 {
		c.after = u.Posts[len(u.Posts)-1].ID
	}
	u.DraftEnded = c.draft != "" && c.draft != draft.ID
	if u.DraftEnded {
		c.draft = ""
	}
	u.CaughtUp = len(u.Posts) < postsPerUpdate
	if u.CaughtUp && draft.ID != "" {
		u.Draft = &draft
		c.draft = draft.ID
	}
	return u, nil
}

// noticeDeletion reports, once, that the reader's last post is gone, as it is after an erasure.
func (c *cursor) noticeDeletion(ctx context.Context, store Store) (bool, error) {
	if c.after == 0 || c.after == c.deleted {
		return false, nil
	}
	exists, err := store.Has(ctx, c.chat, c.after)
	if err != nil || exists {
		return false, err
	}
	c.deleted = c.after
	return true, nil
}

// readers wakes the followers of a chat with a hint whenever the store reports a change to it.
type readers struct {
	mu      sync.Mutex
	hints   map[chat.ChatID]map[chan struct{}]bool // nil while the adapter is disconnected
	unwatch func()
}

func (r *readers) open(store Store) {
	unwatch := store.Watch(r.hint)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hints = map[chat.ChatID]map[chan struct{}]bool{}
	r.unwatch = unwatch
}

func (r *readers) close() {
	r.mu.Lock()
	hints, unwatch := r.hints, r.unwatch
	r.hints, r.unwatch = nil, nil
	r.mu.Unlock()
	if unwatch != nil {
		unwatch()
	}
	for _, ofChat := range hints {
		for wake := range ofChat {
			close(wake)
		}
	}
}

// join adds a reader of a chat. The channel is closed once there will be no more hints.
func (r *readers) join(in chat.ChatID) (hints <-chan struct{}, leave func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wake := make(chan struct{}, 1)
	switch {
	case r.hints == nil:
		close(wake)
	case r.hints[in] == nil:
		r.hints[in] = map[chan struct{}]bool{wake: true}
	default:
		r.hints[in][wake] = true
	}
	return wake, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.hints[in], wake)
		if len(r.hints[in]) == 0 {
			delete(r.hints, in)
		}
	}
}

func (r *readers) hint(in chat.ChatID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for wake := range r.hints[in] {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
}
