package inbox

import (
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// recheckWindow is how far a backfill looks back for events that were lost on a working connection.
const recheckWindow = time.Hour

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
