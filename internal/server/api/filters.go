package api

import (
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// recordFilter reads the parameters that narrow the audit log, and the lists of what was not answered.
func (r *request) recordFilter() store.RecordFilter {
	r.refuseOtherPeriods("since", "until")
	return store.RecordFilter{
		Bots: r.botFilter(), Person: chat.UserID(r.query("person")), Chat: chat.ChatID(r.query("chat")), Tool: r.query("tool"),
		Since: r.moment("since"), Until: r.moment("until"),
	}
}

// moment returns a query parameter that is a time, or the zero time if it is absent.
func (r *request) moment(key string) time.Time {
	text := r.query(key)
	if text == "" {
		return time.Time{}
	}
	at, err := time.Parse(time.RFC3339, text)
	r.expect(err == nil, "%s must be a time such as 2026-01-31T09:00:00Z, with a + written as %%2B", key)
	return at
}
