package store

import (
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// TurnEntries returns the entries of one turn, with nothing withheld.
func (q Queries) TurnEntries(conversation int64, id transcript.ID) (turn transcript.Turn, err error) {
	for e, err := range q.EveryEntry(conversation, id-1) {
		if err != nil {
			return nil, err
		}
		if e.Turn != id {
			break
		}
		turn = append(turn, e)
	}
	return turn, nil
}

// LastItemOfTurn returns the item of the latest message that a turn took.
func (q Queries) LastItemOfTurn(c Conversation, turn transcript.ID) (InboxItem, error) {
	return queryOne(q, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE bot = $1 AND chat = $2 AND conversation = $3 AND turn = $4
		ORDER BY created_at DESC LIMIT 1`, c.Key.Bot, c.Key.Chat, c.ID, turn)
}

// MoveItem gives a Waiting item to another conversation, and wakes that one.
// If the item is the run of a job, the job looks for its open run there from now on.
func (tx *Tx) MoveItem(item InboxItem, conversation int64) error {
	if err := tx.exec(`UPDATE inbox SET conversation = $2 WHERE id = $1 AND state = $3`, item.ID, conversation, Waiting); err != nil {
		return err
	}
	if item.Job != 0 {
		if err := tx.exec(`UPDATE schedules SET conversation = $2 WHERE id = $1`, item.Job, conversation); err != nil {
			return err
		}
	}
	return tx.Wake(conversation)
}

// HasOpenItems reports whether the conversation with this key exists and has a message that is Waiting or Taken.
func (q Queries) HasOpenItems(key chat.ConversationKey) (bool, error) {
	return queryOne(q, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM conversations c JOIN inbox i ON i.conversation = c.id
		WHERE c.bot = $1 AND c.chat = $2 AND c.thread = $3 AND c.person = $4 AND i.settled_at IS NULL)`, key.Bot, key.Chat, key.Thread, key.User)
}

// ConversationByKey returns the conversation with this key. The result has no ID if there is none.
func (q Queries) ConversationByKey(key chat.ConversationKey) (Conversation, error) {
	return optional(queryOne(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE bot = $1 AND chat = $2 AND thread = $3 AND person = $4`, key.Bot, key.Chat, key.Thread, key.User))
}

// NeighboursOf lists the other conversations of c's chat or topic that have been active since a time, the most recent first.
// Tasks are not among them.
func (q Queries) NeighboursOf(c Conversation, since time.Time, limit int) ([]Conversation, error) {
	return queryAll(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE bot = $1 AND chat = $2 AND thread = $3 AND id <> $4 AND parent = 0 AND active_at >= $5 ORDER BY active_at DESC LIMIT $6`,
		c.Key.Bot, c.Key.Chat, c.Key.Thread, c.ID, since.UnixMilli(), limit)
}
