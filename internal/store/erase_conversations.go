package store

import (
	"context"
	"iter"
	"math"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// ConversationsIn lists a bot's conversations in one chat.
func (q Queries) ConversationsIn(bot chat.BotID, chatID chat.ChatID) ([]Conversation, error) {
	return queryAll(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE bot = $1 AND chat = $2 ORDER BY id`, bot, chatID)
}

// EveryEntry iterates, in order, over the entries of a conversation whose ids are above after, on all branches.
func (q Queries) EveryEntry(conversation int64, after transcript.ID) iter.Seq2[transcript.Entry, error] {
	return paged(func(last transcript.Entry) ([]transcript.Entry, error) {
		return queryAll(q, scanEntry, `SELECT id, turn, at, body FROM entries WHERE conversation = $1 AND id > $2 ORDER BY id LIMIT 64`,
			conversation, max(after, last.ID))
	})
}

// A Cut deletes the entries with ids From to To. If Replacement is set, it overwrites the one entry From instead.
type Cut struct {
	From, To    transcript.ID
	Replacement *transcript.Entry
}

// TurnsAskedBy lists, in order, the turns of a conversation that took a person's messages, as far as the inbox still has those.
func (q Queries) TurnsAskedBy(c Conversation, person chat.UserID) ([]transcript.ID, error) {
	return queryAll(q, scanValue[transcript.ID], `SELECT DISTINCT turn FROM inbox
		WHERE bot = $1 AND sender = $2 AND chat = $3 AND conversation = $4 AND turn <> 0 ORDER BY turn`, c.Key.Bot, person, c.Key.Chat, c.ID)
}

// CutTranscript locks a conversation, fences the holder of its lease, and applies cuts, which are in order.
// It also deletes the text that the open turn's unfinished model call has shown.
func (tx *Tx) CutTranscript(conversation int64, cuts []Cut) error {
	if err := tx.fenceHolder(conversation); err != nil {
		return err
	}
	if err := tx.DeleteShownText(conversation); err != nil || len(cuts) == 0 {
		return err
	}
	for _, c := range cuts {
		if err := tx.blankReasons(conversation, c.From, max(c.From, c.To)); err != nil {
			return err
		}
		if err := tx.applyCut(conversation, c); err != nil {
			return err
		}
	}
	// A branch's title is taken from its text, which may be among what was cut.
	return tx.exec(`UPDATE branches SET title = '…' WHERE conversation = $1 AND head >= $2`, conversation, cuts[0].From)
}

func (tx *Tx) applyCut(conversation int64, c Cut) error {
	if err := tx.recordDeletion(conversation, entryRange{c.From, max(c.From, c.To)}); err != nil {
		return err
	}
	if c.Replacement != nil {
		return tx.exec(`UPDATE entries SET body = $3 WHERE conversation = $1 AND id = $2`, conversation, c.From, jsonColumn{c.Replacement})
	}
	if err := tx.exec(`DELETE FROM undelivered_turns WHERE conversation = $1 AND turn >= $2 AND turn <= $3`, conversation, c.From, c.To); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM entries WHERE conversation = $1 AND id >= $2 AND id <= $3`, conversation, c.From, c.To)
}

// fenceHolder locks a conversation and fences the holder of its lease, who may have in memory the entries
// that are about to be deleted. An open turn resumes from the remaining entries once that lease has run out.
func (tx *Tx) fenceHolder(conversation int64) error {
	return tx.exec(`UPDATE conversations SET epoch = epoch + 1 WHERE id = $1`, conversation)
}

// BlankSent blanks the copies of the messages that the bot has sent for a conversation. Only the platform has their text afterwards.
// It leaves the posts of hooks, which no model wrote.
func (s *Store) BlankSent(ctx context.Context, conversation int64) error {
	_, err := s.execInBatches(ctx, `UPDATE sent SET text = '' WHERE id IN (SELECT id FROM sent
		WHERE conversation = $1 AND text <> '' AND reply_key NOT LIKE $2`+batchLimit+`)`, conversation, hookKeyPrefix+"%")
	return err
}

// EraseConversation deletes a conversation and all rows that belong to it, even if it has an open turn.
func (s *Store) EraseConversation(ctx context.Context, id int64) error {
	_, err := s.execInBatches(ctx, `UPDATE audit SET detail = ''
		WHERE id IN (SELECT id FROM audit WHERE conversation = $1 AND detail <> ''`+batchLimit+`)`, id)
	if err != nil {
		return err
	}
	return s.deleteConversation(ctx, id, func(tx *Tx) error { return tx.fenceHolder(id) })
}

// deleteConversation deletes a conversation in batches. It calls lock at the start of each write, and gives up if that fails.
func (s *Store) deleteConversation(ctx context.Context, id int64, lock func(*Tx) error) error {
	writes := []batchWrite{
		func(tx *Tx) (int, error) { return tx.dropTurns(id, math.MaxInt64) },
		statement(`DELETE FROM approvals WHERE id IN (SELECT id FROM approvals WHERE conversation = $1`+batchLimit+`)`, id),
		statement(`DELETE FROM shown_texts WHERE conversation = $1`, id),
		statement(`DELETE FROM feedback
			WHERE sent IN (SELECT f.sent FROM sent s JOIN feedback f ON f.sent = s.id WHERE s.conversation = $1`+batchLimit+`)`, id),
		statement(`DELETE FROM sent WHERE id IN (SELECT id FROM sent WHERE conversation = $1`+batchLimit+`)`, id),
	}
	_, err := s.inBatches(ctx, func(tx *Tx) (int, error) {
		if err := lock(tx); err != nil {
			return 0, err
		}
		for _, write := range writes {
			changed, err := write(tx)
			if err != nil || changed > 0 {
				return changed, err
			}
		}
		return 0, tx.deleteEmptiedConversation(id)
	})
	return err
}

// deleteEmptiedConversation cancels a conversation's unsettled inbox items, and deletes it with the few rows that are left.
func (tx *Tx) deleteEmptiedConversation(id int64) error {
	err := tx.exec(`UPDATE inbox SET state = $2, reason = 'erased', settled_at = $3 WHERE conversation = $1 AND settled_at IS NULL`,
		id, Cancelled, millis(tx.now))
	if err != nil {
		return err
	}
	if err := tx.deleteTask(id); err != nil {
		return err
	}
	for _, query := range []string{
		`DELETE FROM connection_operations WHERE conversation = $1`,
		`DELETE FROM model_waits WHERE conversation = $1`,
		`DELETE FROM questions WHERE conversation = $1`,
		`DELETE FROM branches WHERE conversation = $1`,
		`DELETE FROM quoted_people WHERE conversation = $1`,
		`DELETE FROM damaged_rows WHERE conversation = $1`,
		`DELETE FROM blob_pieces WHERE blob_id IN (SELECT id FROM blobs WHERE conversation = $1)`,
		`DELETE FROM blobs WHERE conversation = $1`,
		`DELETE FROM conversations WHERE id = $1`,
	} {
		if err := tx.exec(query, id); err != nil {
			return err
		}
	}
	return nil
}

// dropTurns deletes about 50 of the oldest turns before the entry below, which must begin a turn. It never leaves part of a turn.
func (tx *Tx) dropTurns(conversation int64, below transcript.ID) (int, error) {
	next, err := optional(queryOne(tx.Queries, scanValue[transcript.ID], `SELECT id FROM entries
		WHERE conversation = $1 AND id < $2 AND turn IN (0, id) ORDER BY id LIMIT 1 OFFSET 50`, conversation, below))
	if err != nil {
		return 0, err
	}
	if next != 0 {
		below = next
	}
	count, err := tx.execCount(`DELETE FROM entries WHERE conversation = $1 AND id < $2`, conversation, below)
	if err != nil || count == 0 {
		return 0, err
	}
	if err := tx.blankReasons(conversation, 1, below-1); err != nil {
		return 0, err
	}
	if err := tx.exec(`DELETE FROM undelivered_turns WHERE conversation = $1 AND turn < $2`, conversation, below); err != nil {
		return 0, err
	}
	return count, tx.recordDeletion(conversation, entryRange{1, below - 1})
}
