package platforms

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"gatewayd/internal/chat"
)

// A callQueue holds the limiters of one key of a [Pacer], and the calls that wait for them.
type callQueue struct {
	limiters []*rate.Limiter
	calls    []*waitingCall // in the order in which they will be made
	// lastReturn is, for each priority, the latest time at which a reply has been told to return.
	lastReturn map[chat.Priority]time.Time
}

type waitingCall struct {
	priority chat.Priority
	first    chan struct{} // signalled when the call has become the first of its queue
}

// positionFor returns how many waiting calls go before a new one of this priority.
func (q *callQueue) positionFor(priority chat.Priority) int {
	position := len(q.calls)
	for position > 0 && q.calls[position-1].priority < priority {
		position--
	}
	return position
}

func (q *callQueue) remove(call *waitingCall) {
	q.calls = slices.DeleteFunc(q.calls, func(other *waitingCall) bool { return other == call })
}

// delay returns how long a call must wait if this many others go before it.
func (q *callQueue) delay(ahead int, now time.Time) time.Duration {
	var seconds float64
	for _, limiter := range q.limiters {
		missing := float64(ahead+1) - limiter.TokensAt(now)
		seconds = max(seconds, missing/float64(limiter.Limit()))
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Microsecond)
}

// interval returns the time between two calls at the slowest rate.
func (q *callQueue) interval() (interval time.Duration) {
	for _, limiter := range q.limiters {
		interval = max(interval, time.Duration(float64(time.Second)/float64(limiter.Limit())))
	}
	return interval
}

// deferIfBusy returns a [*chat.BusyError] for a reply that would wait long, and for a preview while such replies are away.
func (q *callQueue) deferIfBusy(priority chat.Priority, delay time.Duration, now time.Time) error {
	if away := q.untilAllReturn(now); priority == chat.PreviewPriority && away > 0 {
		return &chat.BusyError{RetryAfter: away}
	}
	if priority < chat.AnswerPriority || delay <= maxChatWait {
		return nil
	}
	if last := q.lastReturn[priority]; last.After(now) {
		delay = max(delay, last.Sub(now)+q.interval())
	}
	q.lastReturn[priority] = now.Add(delay)
	return &chat.BusyError{RetryAfter: delay}
}

// untilAllReturn returns the time until the last deferred reply is due to return, or zero.
func (q *callQueue) untilAllReturn(now time.Time) (wait time.Duration) {
	for _, last := range q.lastReturn {
		wait = max(wait, last.Sub(now))
	}
	return wait
}

// idle reports whether the queue is as new, so that dropping it changes nothing.
func (q *callQueue) idle(now time.Time) bool {
	for _, limiter := range q.limiters {
		if limiter.TokensAt(now) < float64(limiter.Burst()) {
			return false
		}
	}
	return len(q.calls) == 0 && q.untilAllReturn(now) == 0
}
