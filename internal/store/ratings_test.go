package store

import (
	"io/fs"
	"strings"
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

func TestReactionsFromBeforeRatingsAreCounted(t *testing.T) {
	s := open(t)
	names, err := fs.Glob(migrationFiles, "migrations/*_earlier_reactions.sql")
	check(t, err)
	migration, err := migrationFiles.ReadFile(names[0])
	check(t, err)
	const stored = `
		INSERT INTO entries (conversation, id, turn, at, body) VALUES
			(1, 1, 1, 1000, '{}'), (1, 2, 1, 2000, '{}'), (1, 3, 3, 2001, '{}'), (1, 4, 3, 9000, '{}');
		INSERT INTO usage (day, agent, bot, person, conversation, model, requests, input, cached, output, cost)
			VALUES ('2026-01-01', 'hr', 'main', 'alice', 1, 'm', 1, 1, 0, 1, 0);
		INSERT INTO sent (id, bot, message_id, reply_key, conversation, text, aside, sent_at) VALUES
			(1, 'main', 'answer', 'A', 1, '', FALSE, 2100), (2, 'main', 'its rest', 'A', 1, '', FALSE, 2200),
			(3, 'main', 'card', 'approval/1', 1, '', FALSE, 5000), (4, 'main', 'next answer', 'B', 1, '', FALSE, 9100),
			(5, 'main', 'help', 'C', 1, '', FALSE, 900000);
		INSERT INTO feedback (sent, person, emoji, at) VALUES
			(1, 'alice', 'THUMBSUP', 1), (2, 'alice', 'ThumbsDown', 2), (2, 'alice', 'SMILE', 3), (3, 'bob', 'THUMBSUP', 4),
			(4, 'bob', '+1::skin-tone-2', 5), (4, 'carol', '👎', 6), (5, 'dave', '👎', 7);
	`
	commitAt(t, s, time.Now(), func(tx *Tx, must func(error)) {
		for statement := range strings.SplitSeq(strings.TrimSuffix(stored+string(migration), ";\n"), ";\n") {
			must(tx.exec(statement))
		}
	})
	expectRows(t, s, `SELECT turn || ' ' || person || ' ' || rating || ' ' || agent FROM ratings ORDER BY id`,
		"1 alice bad hr", "3 bob good hr", "3 carol bad hr")
}
