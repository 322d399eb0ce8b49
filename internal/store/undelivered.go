package store

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// NoticeKeyPrefix begins the key of the notice that a reply could not be delivered.
const NoticeKeyPrefix = "undelivered/"

// isNoNotice is the SQL condition that a reply is no such notice. Earlier releases kept a notice that
// failed too. It is neither listed nor sent again, since it would be wrong once its reply has arrived.
const isNoNotice = `reply_key NOT LIKE '` + NoticeKeyPrefix + `%'`

// markUndelivered records that a reply of a turn was given up. It ignores the gateway's own replies.
func (tx *Tx) markUndelivered(o OutboxReply) error {
	if o.Turn == 0 {
		return nil
	}
	return tx.exec(`INSERT INTO undelivered_turns (conversation, turn, reply_key) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		o.Conversation, o.Turn, o.Key)
}

// unmarkUndelivered undoes markUndelivered for a reply that is sent again, unless another part of it is still given up.
func (tx *Tx) unmarkUndelivered(o OutboxReply) error {
	return tx.exec(`DELETE FROM undelivered_turns WHERE conversation = $1 AND turn = $2 AND reply_key = $3
		AND NOT EXISTS (SELECT 1 FROM outbox WHERE failed_at IS NOT NULL AND conversation = $1 AND turn = $2 AND reply_key = $3)`,
		o.Conversation, o.Turn, o.Key)
}

// Deliveries lists the turns of one conversation whose replies have not reached the chat.
type Deliveries struct {
	// Sending lists those with a reply that is still being tried, and Undelivered those with one that was given up.
	Sending, Undelivered []transcript.ID
}

// DeliveriesOf returns what has not reached the chat of a conversation's turns.
func (q Queries) DeliveriesOf(c Conversation) (d Deliveries, err error) {
	d.Sending, err = queryAll(q, scanValue[transcript.ID], `SELECT turn FROM outbox
		WHERE bot = $1 AND failed_at IS NULL AND conversation = $2 AND turn <> 0`, c.Key.Bot, c.ID)
	if err != nil {
		return Deliveries{}, err
	}
	d.Undelivered, err = queryAll(q, scanValue[transcript.ID], `SELECT turn FROM undelivered_turns WHERE conversation = $1`, c.ID)
	return d, err
}

// Dismiss deletes an undeliverable reply of one of the bots, and returns its bot. It fails with ErrNotFound if there is no such reply.
func (tx *Tx) Dismiss(bots chat.BotFilter, id int64) (chat.BotID, error) {
	o, err := queryOne(tx.Queries, scanOutgoing, `DELETE FROM outbox WHERE id = $2 AND failed_at IS NOT NULL AND `+matchesBots+`
		RETURNING `+outgoingColumns, botList(bots), id)
	if err != nil {
		return "", err
	}
	return o.Bot, tx.deleteBlobsOf(o)
}

// RecipientOf returns the person to whom a reply is addressed, or whose message it answers. The result has no ID if that is not known.
func (q Queries) RecipientOf(o OutboxReply) (chat.Person, error) {
	var to chat.Address
	if !o.Damaged {
		to = o.Parts[0].To
	}
	if to.User != "" {
		return chat.Person{ID: to.User}, nil
	}
	item, err := optional(q.Item(o.Bot, to.ReplyTo))
	if err != nil || item.ID != 0 || o.Turn == 0 {
		return item.Message.Sender, err
	}
	c, err := optional(q.Conversation(o.Conversation))
	if err != nil {
		return chat.Person{}, err
	}
	item, err = optional(q.LastItemOfTurn(c, o.Turn))
	return item.Message.Sender, err
}
