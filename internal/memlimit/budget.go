// Package memlimit keeps the daemon and its children within one limit on memory. Whatever needs memory
// in proportion to its input takes a [Share] of the [Budget] first, and waits if there is no room.
package memlimit

import "math"

// baseline is the memory of a daemon at rest: its code, the database's caches and its connections.
const baseline = 48 << 20

// MaxQuickJob is the largest share of [Budget.Quick].
const MaxQuickJob = 20 << 20

// Budget divides a limit between pools. A holder of a share of Turns may wait for a share of another pool.
// A holder of any other share must wait for no second one, so the pools cannot deadlock.
type Budget struct {
	limit int64
	// Turns is for what a turn holds from its claim to its end.
	Turns *Pool
	// Work is for jobs within a turn, such as decoding a photo or reading a large tool result. Beside
	// the jobs that fit in it, one job at a time may be of any size up to [Budget.LargestJob].
	Work *Pool
	// Quick is for jobs of at most [MaxQuickJob] bytes that take a moment, so that they never wait behind slow ones.
	Quick *Pool
}

// New returns the budget for a limit in bytes.
func New(limit int64) *Budget {
	turns := usable(limit) / 2
	work := usable(limit) / 8
	quick := usable(limit) / 16
	return &Budget{
		limit: limit,
		// A fifth of the turns' pool is kept for running turns to grow into.
		Turns: &Pool{capacity: turns, admitBelow: turns / 5 * 4},
		Work:  &Pool{capacity: work, admitBelow: work, newMayOverdraw: true},
		Quick: &Pool{capacity: quick, admitBelow: quick},
	}
}

// usable returns the part of a limit that is left for the heap.
func usable(limit int64) int64 { return max(limit-baseline, limit/2) }

// Unlimited returns a budget that always has room.
func Unlimited() *Budget { return New(math.MaxInt64) }

// Limit returns the limit in bytes.
func (b *Budget) Limit() int64 { return b.limit }

// TranscriptCacheSize returns how much the transcripts of conversations between turns may take.
func (b *Budget) TranscriptCacheSize() int64 { return usable(b.limit) / 16 }

// LargestJob returns the most that one job may take of Work. A job that is known to need more must be refused.
func (b *Budget) LargestJob() int64 { return b.limit / 2 }
