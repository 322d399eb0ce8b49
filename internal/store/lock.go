package store

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"gatewayd/internal/outbound"
)

const (
	lockPoll    = 500 * time.Millisecond
	lockRenewal = LeaseTerm / 8
	// lockTrust is how long a holder relies on a lock, counted from when it asked. It ends before the lease does.
	lockTrust = LeaseTerm - time.Second
)

// AcquireLock blocks until it has acquired the named lock, which is exclusive among all processes. It keeps
// trying through an outage of the database, and fails only when ctx ends or the store closes.
//
// held ends before anyone else can acquire the lock: when ctx ends, when the store closes, or with the
// cause [ErrLeaseLost] when the lock could not be renewed. Always call release once the work has
// stopped. It lets the next holder acquire the lock at once.
func (s *Store) AcquireLock(ctx context.Context, name string) (held context.Context, release func(), err error) {
	l := lock{store: s, name: name, holder: rand.Text()}
	asked, err := l.acquire(ctx)
	if err != nil {
		return nil, nil, err
	}
	held, cancel := context.WithCancelCause(ctx)
	if err := s.locks.add(l.holder, cancel); err != nil {
		cancel(err)
		return nil, nil, err
	}
	var renewer sync.WaitGroup
	renewer.Go(func() { l.keepRenewing(held, cancel, asked) })
	return held, sync.OnceFunc(func() {
		cancel(nil)
		renewer.Wait()
		s.locks.remove(l.holder)
		l.release(ctx)
	}), nil
}

type lock struct {
	store        *Store
	name, holder string
}

// take makes one attempt to acquire or renew the lock. It returns ErrLeaseLost if another holder has it.
func (l lock) take(ctx context.Context) error {
	return l.store.Write(ctx, func(tx *Tx) error {
		return requireLease(tx.execChanged(`INSERT INTO locks (name, holder, due_at) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, due_at = excluded.due_at
			WHERE locks.holder = excluded.holder OR locks.due_at <= $4`, l.name, l.holder, tx.leaseEnd(), millis(tx.now)))
	})
}

// acquire tries until it has the lock with most of its term left, and returns when that attempt began.
func (l lock) acquire(ctx context.Context) (time.Time, error) {
	for {
		asked := time.Now()
		err := l.take(ctx)
		if err == nil && time.Since(asked) < lockTrust/2 {
			return asked, nil
		}
		if errors.Is(err, errClosed) {
			return time.Time{}, err
		}
		if !outbound.Sleep(ctx, lockPoll) {
			return time.Time{}, ctx.Err()
		}
	}
}

// keepRenewing renews the lock until held ends. It cancels held if the lock is lost or is not renewed in time.
func (l lock) keepRenewing(held context.Context, cancel context.CancelCauseFunc, asked time.Time) {
	expiry := time.AfterFunc(lockTrust-time.Since(asked), func() { cancel(ErrLeaseLost) })
	defer expiry.Stop()
	for outbound.Sleep(held, lockRenewal) {
		askedAgain := time.Now()
		err := l.take(held)
		switch {
		case errors.Is(err, ErrLeaseLost), time.Since(asked) >= lockTrust:
			cancel(ErrLeaseLost)
		case err == nil:
			asked = askedAgain
			expiry.Reset(lockTrust - time.Since(asked))
		}
	}
}

// release deletes the lock. It ignores a failure, since the lock then expires by itself.
func (l lock) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockRenewal)
	defer cancel()
	_ = l.store.Write(ctx, func(tx *Tx) error {
		return tx.exec(`DELETE FROM locks WHERE name = $1 AND holder = $2`, l.name, l.holder)
	})
}

func (tx *Tx) freeLocks() error { return tx.exec(`DELETE FROM locks`) }

// heldLocks tracks the locks that this process holds. The store cancels their holders when
// it closes, because on SQLite the next process takes every lock as soon as it starts.
type heldLocks struct {
	mu      sync.Mutex
	closed  bool
	cancels map[string]context.CancelCauseFunc // by holder
}

func (h *heldLocks) add(holder string, cancel context.CancelCauseFunc) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return errClosed
	}
	if h.cancels == nil {
		h.cancels = map[string]context.CancelCauseFunc{}
	}
	h.cancels[holder] = cancel
	return nil
}

func (h *heldLocks) remove(holder string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.cancels, holder)
}

func (h *heldLocks) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	for _, cancel := range h.cancels {
		cancel(errClosed)
	}
}
