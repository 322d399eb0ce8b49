package store

import (
	"cmp"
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
func (q Queries) Unanswered(f RecordFilter, reason string, before int64, limit int) ([]InboxItem, error) {
	since, until := f.period()
	return queryAll(q, scanItemWithIDs, `SELECT `+itemColumns+`, message_id, chat, sender FROM inbox t
		WHERE reason <> '' AND reason <> 'answered' AND reason <> 'compressed' AND reason <> 'command' AND id < $2 AND sender <> ''
			AND `+matchesBots+` AND $5 IN ('', sender) AND $6 IN ('', chat) AND received_at >= $7 AND received_at < $8
			AND $9 IN ('', reason) AND `+turnCallsTool+`
		ORDER BY id DESC LIMIT $3`, botList(f.Bots), before, limit, f.callPattern(), f.Person, f.Chat, since, until, reason)
}

// UndeliveredReply is a reply that is stored as undeliverable.
type UndeliveredReply struct {
	OutboxReply
	Failed time.Time
}

// UndeliveredReplies returns up to limit undeliverable replies with ids below before, newest first. The filter's person is the recipient.
func (q Queries) UndeliveredReplies(f RecordFilter, before int64, limit int) ([]UndeliveredReply, error) {
	var replies []UndeliveredReply
	nextPage := func(last UndeliveredReply) ([]UndeliveredReply, error) {
		return q.undeliveredPage(f, cmp.Or(last.ID, before), limit)
	}
	for reply, err := range paged(nextPage) {
		if err != nil {
			return nil, err
		}
		matches, err := q.isAddressedTo(reply.OutboxReply, f.Person, f.Chat)
		if err != nil {
			return nil, err
		}
		if matches {
			replies = append(replies, reply)
		}
		if len(replies) == limit {
			break
		}
	}
	return replies, nil
}

// isAddressedTo reports whether a reply is for a person and in a chat. Either may be empty, which matches all.
func (q Queries) isAddressedTo(o OutboxReply, person chat.UserID, in chat.ChatID) (bool, error) {
	if in != "" && (o.Damaged || o.Parts[0].To.Chat != in) {
		return false, nil
	}
	if person == "" {
		return true, nil
	}
	recipient, err := q.RecipientOf(o)
	return recipient.ID == person, err
}

// undeliveredPage applies all of a filter but its person and chat, which are not columns of the outbox.
func (q Queries) undeliveredPage(f RecordFilter, before int64, limit int) ([]UndeliveredReply, error) {
	since, until := f.period()
	scan := func(g *UndeliveredReply) []any { return append(scanOutgoing(&g.OutboxReply), (*millis)(&g.Failed)) }
	return queryAll(q, scan, `SELECT `+outgoingColumns+`, failed_at FROM outbox t
		WHERE failed_at IS NOT NULL AND `+isNoNotice+` AND id < $2
			AND `+matchesBots+` AND failed_at >= $5 AND failed_at < $6 AND `+turnCallsTool+`
		ORDER BY id DESC LIMIT $3`, botList(f.Bots), before, limit, f.callPattern(), since, until)
}
