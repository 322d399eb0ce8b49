package erasure

import (
	"context"
	"fmt"
	"time"

	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

const (
	// stopTimeout is long enough for another process to take over, and end, a turn whose holder has died.
	stopTimeout = 3 * store.LeaseTerm
	// flushTimeout is the time that the outbox gets to clear away the previews and cards of stopped turns.
	flushTimeout = 3 * time.Second
	pollInterval = 50 * time.Millisecond
)

// stopTurns cancels the person's waiting messages, stops their open turns, and waits for those to end.
func (e *eraser) stopTurns(ctx context.Context) error {
	stoppedAny := false
	err := poll(ctx, stopTimeout, func() (bool, error) {
		open, err := e.cancelWork(ctx)
		stoppedAny = stoppedAny || open
		return !open, err
	})
	if err != nil {
		return fmt.Errorf("stop the person's turns: %w", err)
	}
	e.turnsStopped = true
	if stoppedAny {
		e.awaitOutbox(ctx)
	}
	return nil
}

// cancelWork cancels the person's work in every conversation, and reports whether a turn of theirs is still open.
func (e *eraser) cancelWork(ctx context.Context) (anyOpen bool, err error) {
	err = e.store.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.CloseBackgroundOf(e.bot.Name, e.person, "")
		return err
	})
	if err != nil {
		return false, err
	}
	for _, item := range e.lastMessages {
		err := e.store.Write(ctx, func(tx *store.Tx) error {
			open, err := tx.CancelWorkOf(item.Conversation, e.person)
			anyOpen = anyOpen || open
			return err
		})
		if err != nil {
			return false, err
		}
	}
	return anyOpen, nil
}

// awaitOutbox waits briefly for the replies that are queued now to be sent.
// It reports no failure, because a later stage deletes those of the person's replies that remain.
func (e *eraser) awaitOutbox(ctx context.Context) {
	now := e.store.Now()
	_ = poll(ctx, flushTimeout, func() (bool, error) {
		unsent, err := e.store.Read(ctx).CountUnsent(e.bot.Name, now)
		return unsent == 0, err
	})
}

// poll calls check until it reports true, it fails, or the timeout has passed.
func poll(ctx context.Context, timeout time.Duration, check func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		done, err := check()
		if done || err != nil {
			return err
		}
		if !outbound.Sleep(ctx, pollInterval) {
			return ctx.Err()
		}
	}
}
