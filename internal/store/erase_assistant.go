package store

import (
	"context"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// EraseJobs deletes a person's jobs, and everyone's jobs in that person's direct chats. It returns how many it deleted.
func (s *Store) EraseJobs(ctx context.Context, bot chat.BotID, person chat.UserID, directChats ...chat.ChatID) (int, error) {
	writes := []batchWrite{statement(`DELETE FROM schedules WHERE bot = $1 AND person = $2`, bot, person)}
	for _, chatID := range directChats {
		writes = append(writes, statement(`DELETE FROM schedules WHERE bot = $1 AND chat = $2`, bot, chatID))
	}
	return s.eachInBatches(ctx, writes...)
}

// DeleteJobsOf deletes a person's jobs, and reports whether there were any.
func (tx *Tx) DeleteJobsOf(bot chat.BotID, person chat.UserID) (bool, error) {
	return tx.execChanged(`DELETE FROM schedules WHERE bot = $1 AND person = $2`, bot, sanitizeText(string(person)))
}

// EraseFacts deletes the facts that a person wrote and the facts of their direct chats, and returns how many it deleted.
// It also deletes every note that has shown one of the person's facts. The next turn there is given a new note.
func (s *Store) EraseFacts(ctx context.Context, bot chat.BotID, person chat.UserID, directChats ...chat.ChatID) (int, error) {
	writes := []batchWrite{
		statement(`DELETE FROM memories WHERE id IN (SELECT id FROM memories WHERE bot = $1 AND person = $2`+batchLimit+`)`, bot, person),
	}
	for _, chatID := range directChats {
		writes = append(writes, statement(`DELETE FROM memories WHERE bot = $1 AND holder = $2 AND scope = 'chat'`, bot, chatID))
	}
	count, err := s.eachInBatches(ctx, writes...)
	if err != nil {
		return count, err
	}
	return count, s.eraseNotesFrom(ctx, bot, person)
}

// A locatedEntry is an entry with the id of its conversation.
type locatedEntry struct {
	conversation int64
	transcript.Entry
}

func scanLocatedEntry(e *locatedEntry) []any {
	return append([]any{&e.conversation}, scanEntry(&e.Entry)...)
}

// eraseNotesFrom deletes the notes that hold a person's words, in all of a bot's conversations.
func (s *Store) eraseNotesFrom(ctx context.Context, bot chat.BotID, person chat.UserID) error {
	// The patterns only save decoding most entries. The decoded entry decides, and a damaged note may be anyone's.
	candidates := paged(func(last locatedEntry) ([]locatedEntry, error) {
		return queryAll(s.Read(ctx), scanLocatedEntry, `SELECT conversation, id, turn, at, body FROM entries
			WHERE (conversation, id) > ($2, $3) AND body LIKE '%"note":{%' AND (body LIKE '%"from":%' OR body NOT LIKE '%}}')
				AND EXISTS (SELECT 1 FROM conversations c WHERE c.id = conversation AND bot = $1)
			ORDER BY conversation, id LIMIT 64`, bot, last.conversation, last.ID)
	})
	for e, err := range candidates {
		if err != nil {
			return err
		}
		fromPerson := e.Note != nil && slices.Contains(e.Note.From, string(person))
		if !fromPerson && !e.Damaged {
			continue
		}
		err := s.Write(ctx, func(tx *Tx) error {
			if err := tx.fenceHolder(e.conversation); err != nil {
				return err
			}
			return tx.applyCut(e.conversation, Cut{From: e.ID, To: e.ID})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
