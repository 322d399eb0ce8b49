package inbox

import (
	"sync"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// minSweepSize is how many buckets a rateLimiter holds before it first removes the empty ones.
const minSweepSize = 256

// A verdict is what a rateLimiter says of one message.
type verdict int

const (
	withinLimit    verdict = iota
	firstOverLimit         // the sender is to be told
	overLimit              // the sender has been told already
)

// A rateLimiter holds each person to a bot's rate limit, within this process. It goes by when
// messages were written, so messages that arrive together after an outage do not count as a flood.
type rateLimiter struct {
	mu      sync.Mutex
	buckets map[chat.UserID]bucket
	// sweepSize is the number of buckets at which the empty ones are next removed.
	sweepSize int
}

// A bucket is one person's leaky bucket. Each message adds RateLimit.Every to its level, which falls as time passes.
type bucket struct {
	// latest is when the person's latest message was written.
	latest time.Time
	// level is how long after latest the bucket is empty again.
	level time.Duration
	// told says whether the person has been told of the limit since the bucket was last empty.
	told bool
}

// count counts m against its sender. If tx does not commit, as with a duplicate, the count is taken back.
func (l *rateLimiter) count(tx *store.Tx, limit bots.RateLimit, m chat.Message) verdict {
	if limit.Burst == 0 || m.Sender.ID.IsOperator() {
		return withinLimit
	}
	written := m.Created
	if written.After(tx.Now()) {
		written = tx.Now()
	}
	var v verdict
	l.update(m.Sender.ID, tx.Now(), func(b *bucket) { v = b.add(limit, written) })
	tx.Finally(func(committed bool) {
		if !committed {
			l.update(m.Sender.ID, tx.Now(), func(b *bucket) { b.undo(limit, v) })
		}
	})
	return v
}

// add counts a message that was written at the given time, if it fits.
func (b *bucket) add(limit bots.RateLimit, written time.Time) verdict {
	if written.After(b.latest) {
		b.level = max(b.level-written.Sub(b.latest), 0)
		b.latest = written
	}
	if b.level == 0 {
		b.told = false
	}
	switch {
	case b.level+limit.Every <= time.Duration(limit.Burst)*limit.Every:
		b.level += limit.Every
		return withinLimit
	case b.told:
		return overLimit
	}
	b.told = true
	return firstOverLimit
}

// undo reverses an add that returned v.
func (b *bucket) undo(limit bots.RateLimit, v verdict) {
	switch v {
	case withinLimit:
		b.level = max(b.level-limit.Every, 0)
	case firstOverLimit:
		b.told = false
	}
}

// update changes a person's bucket under the lock.
func (l *rateLimiter) update(person chat.UserID, now time.Time, change func(*bucket)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.buckets) >= l.sweepSize {
		l.sweepLocked(now)
	}
	b := l.buckets[person]
	if wallClock := now.Round(0); b.latest.After(wallClock) { // the clock has been set back
		b.latest = wallClock
	}
	change(&b)
	l.buckets[person] = b
}

// sweepLocked removes the empty buckets. It makes a new map, because a map never gives memory back.
func (l *rateLimiter) sweepLocked(now time.Time) {
	inUse := map[chat.UserID]bucket{}
	for person, b := range l.buckets {
		if !b.latest.Add(b.level).Before(now) {
			inUse[person] = b
		}
	}
	l.buckets = inUse
	l.sweepSize = max(2*len(inUse), minSweepSize)
}
