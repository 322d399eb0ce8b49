package inbox

import (
	"context"
	"errors"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

// recheckWindow is how far a backfill looks back for events that were lost on a working connection.
const recheckWindow = time.Hour

// Recheck asks for a recheck, if the adapter can read history.
func (s *Sink) Recheck(conversations int) {
	if _, ok := s.bot().Adapter.(chat.HistoryReader); !ok {
		return
	}
	select {
	case s.rechecks <- conversations:
	default:
	}
}

// recheck accepts the messages that the latest conversations lack. It runs all day
// and spends the platform's quota, so it reads few conversations and retries none.
func (s *Sink) recheck(ctx context.Context, conversations int) error {
	began := s.options.Store.Now()
	if !outbound.Sleep(ctx, backfillDelay) {
		return ctx.Err()
	}
	latest, err := s.lastMessagesBefore(s.options.Store.Read(ctx), []time.Time{began})
	if err != nil {
		return err
	}
	var failures []error // one closed chat must not hide the others
	for _, last := range latest[:min(len(latest), conversations)] {
		failures = append(failures, s.catchUp(ctx, last))
	}
	s.backfilledUntil = began
	return errors.Join(failures...)
}

// historyStart returns from when to read the history of the chat or topic whose last message before an outage is last.
// A working connection can lose single events too, so the reading goes back to the previous backfill, if there was one.
func (s *Sink) historyStart(q store.Queries, last chat.Message) (time.Time, error) {
	if s.backfilledUntil.IsZero() {
		return last.Created, nil
	}
	start := later(s.backfilledUntil, q.Now().Add(-recheckWindow))
	if !last.Direct { // a group's history also has what was said before the bot joined it
		first, err := q.FirstMessageTime(s.options.Bot, last.Chat)
		if err != nil {
			return time.Time{}, err
		}
		start = later(start, first)
	}
	if last.Created.Before(start) {
		return last.Created, nil
	}
	return start, nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
