package store

import (
	"slices"

	"gatewayd/internal/chat"
)

// makeLaneUrgent makes the replies in o's lane urgent, because a lane leaves in order. One
// that only waits for its chat's rate limit is due at once, and the holder of a claimed one is told.
func (tx *Tx) makeLaneUrgent(o OutboxReply) error {
	claimed, err := queryAll(tx.Queries, scanValue[int64], `UPDATE outbox SET urgent = TRUE,
			due_at = CASE WHEN owner IS NULL AND attempts = 0 AND due_at > $3 THEN $3 ELSE due_at END
		WHERE bot = $1 AND lane = $2 AND failed_at IS NULL AND NOT urgent
		RETURNING CASE WHEN owner IS NULL THEN 0 ELSE id END`, o.Bot, o.Lane, millis(tx.now))
	for _, id := range claimed {
		if id != 0 {
			tx.notify(Notice{Outbox: o.Bot, UrgentReply: id})
		}
	}
	return err
}

// DroppableReplies returns those of a conversation's replies in a lane of which [Tx.StopReply] would drop a part.
// A first part that is on its way, or may be, does not count.
func (tx *Tx) DroppableReplies(bot chat.BotID, lane string, conversation int64) ([]OutboxReply, error) {
	if err := tx.lockLane(OutboxReply{Bot: bot, Lane: lane}); err != nil {
		return nil, err
	}
	replies, err := queryAll(tx.Queries, scanOutgoing, `SELECT `+outgoingColumns+` FROM outbox
		WHERE bot = $1 AND lane = $2 AND failed_at IS NULL AND conversation = $3 AND NOT stopped ORDER BY id`, bot, lane, conversation)
	if err != nil || len(replies) == 0 {
		return nil, err
	}
	begun, err := optional(queryOne(tx.Queries, scanValue[int64], `SELECT id FROM outbox
		WHERE id = $1 AND (owner IS NOT NULL OR unsure_since IS NOT NULL)`, replies[0].ID))
	return slices.DeleteFunc(replies, func(o OutboxReply) bool {
		unsent := o.Parts
		if o.ID == begun && len(unsent) > 0 {
			unsent = unsent[1:]
		}
		return !slices.ContainsFunc(unsent, func(p chat.Part) bool { return p.Droppable })
	}), err
}

// StopReply marks a reply as stopped, which whoever holds or next claims it sees. If it is waiting out a pause, it is due at once.
func (tx *Tx) StopReply(o OutboxReply) error {
	tx.notify(Notice{Outbox: o.Bot})
	return tx.exec(`UPDATE outbox SET stopped = TRUE,
		due_at = CASE WHEN owner IS NULL AND due_at > $2 THEN $2 ELSE due_at END WHERE id = $1`, o.ID, millis(tx.now))
}

// ReplyFlags returns a reply's Urgent and Stopped, which other transactions may set while it is begun.
func (q Queries) ReplyFlags(id int64) (urgent, stopped bool, err error) {
	flags, err := optional(queryOne(q, func(o *OutboxReply) []any { return []any{&o.Urgent, &o.Stopped} },
		`SELECT urgent, stopped FROM outbox WHERE id = $1`, id))
	return flags.Urgent, flags.Stopped, err
}
