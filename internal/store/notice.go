package store

import (
	"slices"
	"sync"

	"gatewayd/internal/chat"
)

// A Notice says that a commit has created work. It may be lost or repeated, so whoever does the work must also poll for it.
type Notice struct {
	// Conversation, if set, has become due or has changed in a way that its lease holder should see.
	Conversation int64 `json:"conversation,omitempty"`
	// Outbox, if set, is a bot that has a reply due.
	Outbox chat.BotID `json:"outbox,omitempty"`
	// Lane is the lane of that reply, if known. It is not sent to other processes.
	Lane string `json:"-"`
	// UrgentReply, if set, is a claimed reply of that bot that has become urgent.
	UrgentReply int64 `json:"urgent_reply,omitempty"`
	// WebChat, if set, is a web chat that has something new to show.
	WebChat chat.ChatID `json:"board,omitempty"`
}

// Subscribe calls fn with each notice until cancel is called. fn must not block.
func (s *Store) Subscribe(fn func(Notice)) (cancel func()) { return s.subscribers.add(fn) }

// An Interceptor may claim the work that a notice is about, inside the transaction that created the work.
// If it reports true, the notice is not published. An error fails the transaction.
type Interceptor func(*Tx, Notice) (claimed bool, err error)

// Intercept registers fn to be called with each notice of this process's transactions, until cancel is called.
// fn runs inside the transaction, after the function given to [Store.Write] and before the commit.
//
// This is how a commit starts a turn, although the code that stores a message never calls the turn runner:
//
//  1. [Tx.Accept] stores the message and adds a [Notice] that its conversation is due.
//  2. Write passes that notice to the interceptor that turns.Start registered.
//  3. If a worker is free and no other conversation is waiting for one, the interceptor takes the
//     conversation's lease with [Tx.Claim] and registers a callback with [Tx.Finally].
//  4. The message and the lease commit together, and the callback starts the turn on the worker.
//
// So a turn needs no second commit for its lease. If no interceptor claims a notice, it is published after
// the commit to the subscribers of every process ([Store.Subscribe]), and a dispatcher claims the work in a
// transaction of its own. The outbox starts to send a reply in the same way, from [Tx.Enqueue].
func (s *Store) Intercept(fn Interceptor) (cancel func()) { return s.interceptors.add(fn) }

// notify adds a notice, which is published if the transaction commits.
func (tx *Tx) notify(n Notice) {
	if !slices.Contains(tx.notices, n) {
		tx.notices = append(tx.notices, n)
	}
}

// runInterceptors offers the transaction's notices to the interceptors, and keeps those that none claims.
// A notice that an interceptor adds is kept without being offered.
func (tx *Tx) runInterceptors() error {
	offered := tx.notices
	tx.notices = nil
	for _, notice := range offered {
		claimed, err := tx.offer(notice)
		if err != nil {
			return err
		}
		if !claimed {
			tx.notify(notice)
		}
	}
	return nil
}

func (tx *Tx) offer(notice Notice) (claimed bool, err error) {
	for _, intercept := range tx.store.interceptors.list() {
		claimed, err := (*intercept)(tx, notice)
		if claimed || err != nil {
			return claimed, err
		}
	}
	return false, nil
}

// publish gives notices to this process's subscribers.
func (s *Store) publish(notices []Notice) {
	for _, notice := range notices {
		for _, fn := range s.subscribers.list() {
			(*fn)(notice)
		}
	}
}

// callbacks is a set of functions that is read far more often than it changes.
type callbacks[F any] struct {
	mu  sync.Mutex
	fns []*F // replaced, never changed in place, so that a reader can use it without the lock
}

func (c *callbacks[F]) add(fn F) (remove func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fns = append(slices.Clip(c.fns), &fn)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.fns = slices.DeleteFunc(slices.Clone(c.fns), func(other *F) bool { return other == &fn })
	}
}

func (c *callbacks[F]) list() []*F {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fns
}
