package platforms

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"gatewayd/internal/chat"
)

const (
	// sweepInterval is the least time between two searches for idle keys.
	sweepInterval = time.Second
	// maxChatWait is the longest that a reply keeps its place in the outbox's pool to wait for its chat's rate limit.
	maxChatWait = 500 * time.Millisecond
)

var errDeadlineTooSoon = errors.New("the rate limit allows no call before the deadline")

// Rate allows at most Burst + PerSecond×T calls in any T seconds.
type Rate struct {
	PerSecond float64
	Burst     int
}

// Pacer keeps the calls under each key within a set of rates. Calls go in the order of their [chat.Priority],
// and then of their arrival. It remembers a key only while that key's past calls could still delay one.
// A nil Pacer never waits.
type Pacer struct {
	rates []Rate

	mu    sync.Mutex
	keys  map[string]*callQueue
	swept time.Time
}

// NewPacer returns a pacer that observes all of rates.
func NewPacer(rates ...Rate) *Pacer {
	return &Pacer{rates: rates, keys: map[string]*callQueue{}}
}

// Wait blocks until a call may be made under key. It fails when ctx ends,
// and at once if ctx would end before the call may be made.
func (p *Pacer) Wait(ctx context.Context, key string) error { return p.wait(ctx, key, false) }

// WaitInChat is [Pacer.Wait] for a key that names a chat. A reply that would wait long fails at once with a
// [*chat.BusyError]. Such replies are told to return one after another, at the rate that the chat allows.
// Until the last has returned, previews fail too.
func (p *Pacer) WaitInChat(ctx context.Context, key string) error {
	return p.wait(ctx, key, chat.MayDefer(ctx))
}

func (p *Pacer) wait(ctx context.Context, key string, inChat bool) error {
	if p == nil {
		return nil
	}
	call := &waitingCall{priority: chat.PriorityOf(ctx), first: make(chan struct{}, 1)}
	queue, err := p.enter(ctx, key, call, inChat)
	if err != nil {
		return err
	}
	defer p.leave(queue, call)
	raised := chat.Raised(ctx)
	for ctx.Err() == nil {
		var ready <-chan time.Time
		if delay, first := p.takeIfFirst(queue, call); first {
			if delay == 0 {
				return nil
			}
			ready = time.After(delay)
		}
		select {
		case <-ctx.Done():
		case <-call.first:
		case <-ready:
		case <-raised:
			raised = nil
			p.raise(queue, call)
		}
	}
	return ctx.Err()
}

// enter puts a call in its key's queue, unless it should not wait for as long as it would have to.
func (p *Pacer) enter(ctx context.Context, key string, call *waitingCall, inChat bool) (*callQueue, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	queue := p.queueOf(key, now)
	position := queue.positionFor(call.priority)
	delay := queue.delay(position, now)
	if deadline, ok := ctx.Deadline(); ok && now.Add(delay).After(deadline) {
		return nil, errDeadlineTooSoon
	}
	if inChat {
		if err := queue.deferIfBusy(call.priority, delay, now); err != nil {
			return nil, err
		}
	}
	queue.calls = slices.Insert(queue.calls, position, call)
	return queue, nil
}

// queueOf returns a key's queue, and forgets idle ones now and then. The caller holds p.mu.
func (p *Pacer) queueOf(key string, now time.Time) *callQueue {
	if now.Sub(p.swept) >= sweepInterval {
		p.swept = now
		maps.DeleteFunc(p.keys, func(_ string, queue *callQueue) bool { return queue.idle(now) })
	}
	queue := p.keys[key]
	if queue == nil {
		queue = &callQueue{lastReturn: map[chat.Priority]time.Time{}}
		for _, r := range p.rates {
			queue.limiters = append(queue.limiters, rate.NewLimiter(rate.Limit(r.PerSecond), r.Burst))
		}
		p.keys[key] = queue
	}
	return queue
}

// takeIfFirst reports whether call is the first of its queue, and then how long it must still wait.
// If it need not wait, the call is counted against the rates.
func (p *Pacer) takeIfFirst(queue *callQueue, call *waitingCall) (delay time.Duration, first bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if queue.calls[0] != call {
		return 0, false
	}
	now := time.Now()
	delay = queue.delay(0, now)
	if delay == 0 {
		for _, limiter := range queue.limiters {
			limiter.ReserveN(now, 1)
		}
	}
	return delay, true
}

// raise moves a waiting call to the place of a control reply.
func (p *Pacer) raise(queue *callQueue, call *waitingCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if call.priority < chat.ControlPriority {
		queue.remove(call)
		call.priority = chat.ControlPriority
		queue.calls = slices.Insert(queue.calls, queue.positionFor(call.priority), call)
	}
}

// leave takes a call out of its queue, and wakes the call that is then first.
func (p *Pacer) leave(queue *callQueue, call *waitingCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	queue.remove(call)
	if len(queue.calls) > 0 {
		select {
		case queue.calls[0].first <- struct{}{}:
		default: // it has been woken already
		}
	}
}
