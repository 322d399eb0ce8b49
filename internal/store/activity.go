package store

import (
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// Activity sums the ended turns that were requested in one quarter of an hour.
// Every time zone's offset is a whole number of quarter hours, so the sums add up to days in any zone.
type Activity struct {
	From  time.Time
	Turns int
	// Failed counts the turns that ended badly, and those whose reply was given up.
	Failed int
	Tokens int
}

// Activity returns, in order, the quarter hours since a time in which any turn was requested.
func (q Queries) Activity(bots chat.BotFilter, since time.Time) ([]Activity, error) {
	scan := func(a *Activity) []any { return []any{(*millis)(&a.From), &a.Turns, &a.Failed, &a.Tokens} }
	// Erased items have no conversation, so the time of their end tells their turns apart. Earlier releases also erased the turn's id.
	return queryAll(q, scan, `SELECT quarter, CAST(sum(turns) AS BIGINT), CAST(sum(failed) AS BIGINT), CAST(sum(tokens) AS BIGINT) FROM (
			SELECT min(received_at) / 900000 * 900000 AS quarter, 1 AS turns, max(spent) AS tokens,
				CASE WHEN min(reason) NOT IN ('answered', 'compressed', 'stopped')
					OR EXISTS (SELECT 1 FROM undelivered_turns u WHERE u.conversation = i.conversation AND u.turn = i.turn) THEN 1 ELSE 0 END AS failed
			FROM inbox i WHERE received_at >= $2 AND `+matchesBots+` AND (turn <> 0 OR spent <> 0) AND state = 'done'
			GROUP BY conversation, turn, settled_at
			UNION ALL SELECT quarter, turns, tokens, failed FROM stateless_activity WHERE quarter >= $2 AND `+matchesBots+`) counted
		GROUP BY quarter ORDER BY quarter`, botList(bots), millis(since))
}

// RecordStatelessTurn adds an ended stateless turn to the activity.
func (tx *Tx) RecordStatelessTurn(bot chat.BotID, began time.Time, outcome transcript.Outcome, tokens int) error {
	failed := 1
	if outcome == transcript.Answered || outcome == transcript.Stopped {
		failed = 0
	}
	return tx.exec(`INSERT INTO stateless_activity (quarter, bot, turns, failed, tokens) VALUES ($1, $2, 1, $3, $4)
		ON CONFLICT (quarter, bot) DO UPDATE SET turns = stateless_activity.turns + 1,
			failed = stateless_activity.failed + excluded.failed, tokens = stateless_activity.tokens + excluded.tokens`,
		millis(began.Truncate(15*time.Minute)), bot, failed, tokens)
}
