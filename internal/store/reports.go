package store

import (
	"time"

	"gatewayd/internal/chat"
)

// The queries in this file feed the operator's reports.

// matchesBots is the SQL condition that the column bot is selected by $1, whose value comes from [botList].
const matchesBots = `($1 = '' OR replace($1, ',' || bot || ',', '') <> $1)`

// botList returns a filter as one parameter, since SQLite has no arrays. No bot's name has a comma.
func botList(bots chat.BotFilter) string {
	var list string
	for _, bot := range bots {
		list += "," + string(bot) + ","
	}
	return list
}

// CountOpenTurns counts the turns that are running or waiting for a person.
func (q Queries) CountOpenTurns(bots chat.BotFilter) (int, error) {
	return queryOne(q, scanValue[int], `SELECT count(*) FROM conversations WHERE due_at IS NOT NULL AND turn <> 0 AND `+matchesBots, botList(bots))
}

// Unanswered returns up to limit items with ids below before that got no answer, newest first. If reason is not
// empty, it returns only those with that reason. It leaves out items that were erased, or withdrawn unseen.
func (q Queries) Unanswered(bots chat.BotFilter, reason string, before int64, limit int) ([]InboxItem, error) {
	return queryAll(q, scanItemWithIDs, `SELECT `+itemColumns+`, message_id, chat, sender FROM inbox
		WHERE reason NOT IN ('', 'answered', 'compressed', 'command') AND id < $2 AND sender <> ''
			AND `+matchesBots+` AND $3 IN ('', reason)
		ORDER BY id DESC LIMIT $4`, botList(bots), before, reason, limit)
}

// UndeliveredReply is a reply that is stored as undeliverable.
type UndeliveredReply struct {
	OutboxReply
	Failed time.Time
}

// UndeliveredReplies returns up to limit undeliverable replies with ids below before, newest first.
func (q Queries) UndeliveredReplies(bots chat.BotFilter, before int64, limit int) ([]UndeliveredReply, error) {
	scan := func(g *UndeliveredReply) []any { return append(scanOutgoing(&g.OutboxReply), (*millis)(&g.Failed)) }
	return queryAll(q, scan, `SELECT `+outgoingColumns+`, failed_at FROM outbox
		WHERE failed_at IS NOT NULL AND id < $2 AND `+matchesBots+` ORDER BY id DESC LIMIT $3`, botList(bots), before, limit)
}
