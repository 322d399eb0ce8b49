package store

import (
	"context"
	"errors"
	"iter"
	"time"

	"gatewayd/internal/transcript"
)

// EveryConversation iterates over all conversations, in id order.
func (q Queries) EveryConversation() iter.Seq2[Conversation, error] {
	return paged(func(last Conversation) ([]Conversation, error) {
		return queryAll(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations WHERE id > $1 ORDER BY id LIMIT 200`, last.ID)
	})
}

// ExpireTurns deletes the turns of c that ended before a time, and the branches that end in them.
// It returns how many entries it deleted.
func (s *Store) ExpireTurns(ctx context.Context, c Conversation, before time.Time) (int, error) {
	q := s.Read(ctx)
	first, err := optional(queryOne(q, scanTime, `SELECT at FROM entries WHERE conversation = $1 ORDER BY id LIMIT 1`, c.ID))
	if err != nil || first.IsZero() || !first.Before(before) {
		return 0, err
	}
	firstKept, err := queryOne(q, scanValue[transcript.ID], `SELECT coalesce(nullif(turn, 0), id) FROM entries
		WHERE conversation = $1 AND (at >= $2 OR turn = $3 AND turn <> 0) ORDER BY id LIMIT 1`, c.ID, millis(before), c.Turn)
	if errors.Is(err, ErrNotFound) {
		firstKept = c.LastEntry + 1
	} else if err != nil {
		return 0, err
	}
	if _, err := s.execInBatches(ctx, `DELETE FROM branches WHERE conversation = $1 AND head < $2`, c.ID, firstKept); err != nil {
		return 0, err
	}
	return s.inBatches(ctx, func(tx *Tx) (int, error) { return tx.dropTurns(c.ID, firstKept) })
}

// abandoned is true of conversation $1 if it has been inactive since $2 and has no open turn, due work, job or part in an open delegation.
const abandoned = `id = $1 AND active_at < $2 AND turn = 0 AND due_at IS NULL
	AND NOT EXISTS (SELECT 1 FROM schedules WHERE conversation = $1)
	AND NOT EXISTS (SELECT 1 FROM delegations WHERE parent = $1 AND closed_at IS NULL)
	AND NOT EXISTS (SELECT 1 FROM tasks t JOIN delegations d ON d.id = t.delegation WHERE t.conversation = $1 AND d.closed_at IS NULL)`

// Abandoned reports whether a conversation has been inactive since a time, and nothing depends on it.
func (q Queries) Abandoned(conversation int64, since time.Time) (bool, error) {
	return queryOne(q, scanValue[bool], `SELECT count(*) > 0 FROM conversations WHERE `+abandoned, conversation, millis(since))
}

// ExpireConversation deletes a conversation, unless it is no longer abandoned.
func (s *Store) ExpireConversation(ctx context.Context, id int64, since time.Time) error {
	err := s.deleteConversation(ctx, id, func(tx *Tx) error {
		_, err := queryOne(tx.Queries, scanValue[int64], `UPDATE conversations SET epoch = epoch WHERE `+abandoned+` RETURNING id`,
			id, millis(since))
		return err
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
