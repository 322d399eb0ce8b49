package store

import (
	"context"
	"errors"
	"iter"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// ConversationsIn lists a bot's conversations in one chat.
func (q Queries) ConversationsIn(bot chat.BotID, in chat.ChatID) ([]Conversation, error) {
	return all(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations WHERE bot = $1 AND chat = $2 ORDER BY id`, bot, in)
}

// EveryEntry walks a conversation's entries with ids above after, in order, whatever branch they are on.
func (q Queries) EveryEntry(conversation int64, after transcript.ID) iter.Seq2[transcript.Entry, error] {
	return paged(func(last transcript.Entry) ([]transcript.Entry, error) {
		return all(q, scanEntry, `SELECT id, turn, at, body FROM entries WHERE conversation = $1 AND id > $2 ORDER BY id LIMIT 64`,
			conversation, max(after, last.ID))
	})
}

// Cut removes the entries From to To, or puts Replacement in the place of one.
type Cut struct {
	From, To    transcript.ID
	Replacement *transcript.Entry
}

// CutTranscript makes cuts, which are in order and come of reading a conversation as far as
// the entry read. Summaries written since go too. It works from the newest cut
// back, so that if it fails, what called for the remaining cuts is still there.
func (s *Store) CutTranscript(ctx context.Context, conversation int64, cuts []Cut, read transcript.ID) error {
	for _, some := range slices.Backward(slices.Collect(slices.Chunk(cuts, 200))) {
		err := s.Write(ctx, func(tx *Tx) error {
			if err := tx.fenceHolder(conversation); err != nil {
				return err
			}
			for e, err := range tx.EveryEntry(conversation, read) {
				if err != nil {
					return err
				} else if e.Summary != nil {
					some = append(some, Cut{From: e.ID, To: e.ID})
				}
			}
			for _, c := range some {
				if err := tx.cut(conversation, c); err != nil {
					return err
				}
			}
			return tx.exec(`UPDATE branches SET title = '…' WHERE conversation = $1 AND head >= $2`, conversation, some[0].From)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) cut(conversation int64, c Cut) error {
	if c.Replacement != nil {
		return tx.exec(`UPDATE entries SET body = $3 WHERE conversation = $1 AND id = $2`, conversation, c.From, document{c.Replacement})
	}
	return tx.exec(`DELETE FROM entries WHERE conversation = $1 AND id >= $2 AND id <= $3`, conversation, c.From, c.To)
}

// fenceHolder locks a conversation and fences its holder, who may have in memory what is about
// to go. An open turn resumes, from what is left, when that lease has run out.
func (tx *Tx) fenceHolder(conversation int64) error {
	return tx.exec(`UPDATE conversations SET epoch = epoch + 1 WHERE id = $1`, conversation)
}

// BlankCopies removes a conversation's copies of what its turns said and did, which do not record whose turn that was.
// The audit log still has the arguments of other people's calls, in the rows that name them.
func (s *Store) BlankCopies(ctx context.Context, conversation int64) error {
	_, err := s.drain(ctx,
		statement(`UPDATE sent SET text = '' WHERE id IN (SELECT id FROM sent WHERE conversation = $1 AND text <> ''`+batch+`)`, conversation),
		statement(`UPDATE audit SET detail = '' WHERE id IN (SELECT id FROM audit
			WHERE conversation = $1 AND detail <> '' AND action LIKE 'approval.%' AND action <> 'approval.pending'`+batch+`)`, conversation))
	return err
}

// EraseConversation deletes a conversation and all that hangs on it, whatever it is doing.
func (s *Store) EraseConversation(ctx context.Context, id int64) error {
	_, err := s.repeat(ctx, `UPDATE audit SET detail = '' WHERE id IN (SELECT id FROM audit WHERE conversation = $1 AND detail <> ''`+batch+`)`, id)
	if err != nil {
		return err
	}
	return s.deleteConversation(ctx, id, func(tx *Tx) error { return tx.fenceHolder(id) })
}

// deleteConversation calls lock at the start of each of its writes, and gives up if that fails.
func (s *Store) deleteConversation(ctx context.Context, id int64, lock func(*Tx) error) error {
	_, err := s.inBatches(ctx, func(tx *Tx) (int, error) {
		if err := lock(tx); err != nil {
			return 0, err
		}
		for _, next := range []step{
			func(tx *Tx) (int, error) { return tx.dropTurns(id, transcript.ID(1<<62)) },
			statement(`DELETE FROM approvals WHERE id IN (SELECT id FROM approvals WHERE conversation = $1`+batch+`)`, id),
			statement(`DELETE FROM feedback WHERE sent IN (SELECT f.sent FROM sent s JOIN feedback f ON f.sent = s.id WHERE s.conversation = $1`+batch+`)`, id),
			statement(`DELETE FROM sent WHERE id IN (SELECT id FROM sent WHERE conversation = $1`+batch+`)`, id),
		} {
			if changed, err := next(tx); err != nil || changed > 0 {
				return changed, err
			}
		}
		return 0, errors.Join(
			tx.exec(`UPDATE inbox SET state = $2, reason = 'erased', settled_at = $3 WHERE conversation = $1 AND settled_at IS NULL`,
				id, Cancelled, millis(tx.now)),
			tx.exec(`DELETE FROM connection_operations WHERE conversation = $1`, id),
			tx.exec(`DELETE FROM branches WHERE conversation = $1`, id),
			tx.exec(`DELETE FROM blobs WHERE conversation = $1`, id),
			tx.exec(`DELETE FROM conversations WHERE id = $1`, id))
	})
	return err
}

// dropTurns deletes the oldest of the entries below an id that begins a turn. It never leaves part of a turn.
func (tx *Tx) dropTurns(conversation int64, below transcript.ID) (int, error) {
	next, err := optional(one(tx.Queries, scanValue[transcript.ID], `SELECT id FROM entries
		WHERE conversation = $1 AND id < $2 AND turn IN (0, id) ORDER BY id LIMIT 1 OFFSET 50`, conversation, below))
	if err != nil {
		return 0, err
	} else if next != 0 {
		below = next
	}
	return tx.affected(`DELETE FROM entries WHERE conversation = $1 AND id < $2`, conversation, below)
}
