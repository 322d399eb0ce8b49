package store

import "context"

// A conversation's prompt_bytes is what its next turn will load, so that a claim can reserve the memory without
// reading the transcript. Append adds to it. A summary or a jump makes it wrong, until the next turn corrects it.

// bytesToLoad is the expression for a conversation's prompt together with its waiting messages.
const bytesToLoad = `prompt_bytes + (SELECT CAST(coalesce(sum(octet_length(body)), 0) AS BIGINT) FROM inbox
	WHERE conversation = conversations.id AND settled_at IS NULL AND state = 'waiting')`

// A DueConversation is one that could be claimed now.
type DueConversation struct {
	ID    int64
	Bytes int64 // what its turn would load
}

// Due returns the first limit of the queue's due conversations, in the order in which they would be claimed.
func (c ConversationQueue) Due(ctx context.Context, limit int) ([]DueConversation, error) {
	q := c.store.Read(ctx)
	scan := func(c *DueConversation) []any { return []any{&c.ID, &c.Bytes} }
	return queryAll(q, scan, `SELECT id, `+bytesToLoad+` FROM conversations WHERE low_priority = $3 AND due_at <= $1 ORDER BY due_at LIMIT $2`,
		millis(q.now), limit, c.lowPriority)
}

// CountDue counts the conversations that [Store.Conversations] could hand out now.
func (q Queries) CountDue() (int, error) {
	return queryOne(q, scanValue[int], `SELECT count(*) FROM conversations WHERE low_priority = FALSE AND due_at <= $1`, millis(q.now))
}

// SetPromptBytes corrects a conversation's PromptBytes.
func (tx *Tx) SetPromptBytes(conversation, bytes int64) error {
	return tx.exec(`UPDATE conversations SET prompt_bytes = $2 WHERE id = $1`, conversation, bytes)
}
