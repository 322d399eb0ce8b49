package store

import (
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

func TestAReasonExpiresWithItsTurnAndARatingWithTheRecords(t *testing.T) {
	s := open(t)
	const conversation = 1
	for i, at := range []time.Time{longAgo, time.Now()} {
		turn := transcript.ID(i + 1)
		commitAt(t, s, at, func(tx *Tx, must func(error)) {
			must(tx.exec(`INSERT INTO entries (conversation, id, turn, at, body) VALUES ($1, $2, $2, $3, '{}')`, conversation, turn, millis(at)))
			must(tx.SaveRating(Rating{Bot: "main", Conversation: conversation, Turn: turn, Person: "alice", Value: chat.RatedBad, Reason: "wrong"}))
		})
	}
	const ratings = `SELECT turn || ' ' || rating || ' ' || reason FROM ratings ORDER BY id`

	_, err := s.ExpireTurns(t.Context(), Conversation{Lease: Lease{ID: conversation}, LastEntry: 2}, cutoff)
	check(t, err)
	expectRows(t, s, ratings, "1 bad ", "2 bad wrong")

	_, err = s.ExpireRecords(t.Context(), cutoff)
	check(t, err)
	expectRows(t, s, ratings, "2 bad wrong")
}
