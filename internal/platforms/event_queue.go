package platforms

import (
	"context"
	"errors"
	"sync"
)

// maxQueuedEvents limits the events that wait for the gateway.
const maxQueuedEvents = 4096

// The reasons for which an [EventQueue] refuses an event.
var (
	ErrOverloaded = errors.New("too many events are waiting")
	ErrDraining   = errors.New("the bot has stopped receiving")
)

// EventQueue handles a socket's events away from its read loop: those of one chat in order, and the rest concurrently.
// The zero value is ready to use.
type EventQueue struct {
	gate    Gate
	workers sync.WaitGroup

	mu    sync.Mutex
	tails map[string]chan struct{} // by chat; closed once its latest event is handled
}

// Go runs handle after the chat's earlier events, or at once if chat is empty. It does not block.
// If handle returns a function, that runs next, and holds up neither the chat's next event nor [EventQueue.Drain].
func (q *EventQueue) Go(chat string, handle func() (after func())) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.gate.InFlight() >= maxQueuedEvents {
		return ErrOverloaded
	}
	if !q.gate.Enter() {
		return ErrDraining
	}
	previous := q.tails[chat]
	done := make(chan struct{})
	if q.tails == nil {
		q.tails = map[string]chan struct{}{}
	}
	if chat != "" {
		q.tails[chat] = done
	}
	q.workers.Go(func() {
		if previous != nil {
			<-previous
		}
		after := handle()
		q.release(chat, done)
		if after != nil {
			after()
		}
	})
	return nil
}

func (q *EventQueue) release(chat string, done chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(done)
	if q.tails[chat] == done {
		delete(q.tails, chat)
	}
	q.gate.Leave()
}

// Drain refuses further events, and waits until those in the queue are handled or ctx ends.
func (q *EventQueue) Drain(ctx context.Context) { q.gate.Drain(ctx) }

// Wait waits for every goroutine of the queue. Call it after the last Go.
func (q *EventQueue) Wait() { q.workers.Wait() }
