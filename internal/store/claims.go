package store

import (
	"slices"

	"gatewayd/internal/transcript"
)

// An [Interceptor] claims a conversation in the transaction that made it due, and so holds its lock:
// it reads the conversation with [Tx.Claimable], and leases it with [Tx.Claim] or [Tx.ClaimAndBeginTurn].

// A ClaimableConversation is one that the transaction can lease.
type ClaimableConversation struct {
	Conversation
	Bytes int64 // what its turn would load
}

// Claimable returns a conversation if it is due, free, undamaged, no suspect and not in [Store.Tasks].
// Otherwise it returns ErrNotFound.
func (tx *Tx) Claimable(id int64) (ClaimableConversation, error) {
	scan := func(c *ClaimableConversation) []any { return append(scanConversation(&c.Conversation), &c.Bytes) }
	c, err := queryOne(tx.Queries, scan, `SELECT `+conversationColumns+`, `+bytesToLoad+` FROM conversations
		WHERE id = $1 AND owner IS NULL AND (due_at <= $2 OR $3) AND crashes = 0 AND NOT low_priority`,
		id, millis(tx.now), slices.Contains(tx.pendingWakes, id))
	if c.Damaged {
		return ClaimableConversation{}, ErrNotFound
	}
	return c, err
}

// Claim leases a conversation, and returns it with its lease.
func (tx *Tx) Claim(c ClaimableConversation) (Conversation, error) {
	err := requireLease(tx.execChanged(`UPDATE conversations SET owner = $3, epoch = epoch + 1, due_at = $4, poked = FALSE
		WHERE id = $1 AND epoch = $2`, c.ID, c.Epoch, tx.store.owner, tx.leaseEnd()))
	tx.cancelPendingWake(c.ID)
	c.Epoch++
	return c.Conversation, err
}

// ClaimAndBeginTurn is [Tx.Claim], [Tx.BeginTurn] and [Tx.Append] with one change of the
// conversation's row. The conversation must have no open turn.
func (tx *Tx) ClaimAndBeginTurn(c ClaimableConversation, requests []transcript.Entry) (Conversation, []transcript.Entry, error) {
	c.Turn = c.LastEntry + 1
	c.LastEntry += transcript.ID(len(requests))
	c.PromptBytes += transcript.Bytes(requests)
	c.Spent = 0
	err := requireLease(tx.execChanged(`UPDATE conversations SET owner = $3, epoch = epoch + 1, due_at = $4, poked = FALSE,
			turn = $5, last_entry = $6, prompt_bytes = $7, spent = 0
		WHERE id = $1 AND epoch = $2`, c.ID, c.Epoch, tx.store.owner, tx.leaseEnd(), c.Turn, c.LastEntry, c.PromptBytes))
	if err != nil {
		return Conversation{}, nil, err
	}
	tx.cancelPendingWake(c.ID)
	c.Epoch++
	stored, err := tx.insertEntries(c.Conversation, requests)
	return c.Conversation, stored, err
}

// wakeAtEnd is [Tx.Wake] for a conversation that the transaction has locked. It changes the row
// only after the interceptors have run, and not at all if one of them claims the conversation.
func (tx *Tx) wakeAtEnd(conversation int64) {
	tx.notify(Notice{Conversation: conversation})
	tx.pendingWakes = append(tx.pendingWakes, conversation)
}

func (tx *Tx) cancelPendingWake(conversation int64) {
	tx.pendingWakes = slices.DeleteFunc(tx.pendingWakes, func(id int64) bool { return id == conversation })
}

// storePendingWakes makes the conversations of wakeAtEnd due.
func (tx *Tx) storePendingWakes() error {
	for _, conversation := range tx.pendingWakes {
		if err := tx.makeDue(conversation); err != nil {
			return err
		}
	}
	return nil
}
