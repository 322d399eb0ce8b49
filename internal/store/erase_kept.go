package store

import (
	"context"
	"errors"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// EraseJobs deletes a person's jobs, and anyone's in their direct chats, and counts them.
func (s *Store) EraseJobs(ctx context.Context, bot chat.BotID, person chat.UserID, homes ...chat.ChatID) (int, error) {
	steps := []step{statement(`DELETE FROM schedules WHERE bot = $1 AND person = $2`, bot, person)}
	for _, in := range homes {
		steps = append(steps, statement(`DELETE FROM schedules WHERE bot = $1 AND chat = $2`, bot, in))
	}
	return s.drain(ctx, steps...)
}

// EraseFacts deletes the facts that a person wrote, and those of their direct chats, and counts them. It also deletes
// every note that shows or once showed one, in any of the bot's conversations; the next turn there is given a new note.
func (s *Store) EraseFacts(ctx context.Context, bot chat.BotID, person chat.UserID, homes ...chat.ChatID) (int, error) {
	steps := []step{statement(`DELETE FROM memories WHERE id IN (SELECT id FROM memories WHERE bot = $1 AND person = $2`+batch+`)`, bot, person)}
	for _, in := range homes {
		steps = append(steps, statement(`DELETE FROM memories WHERE bot = $1 AND holder = $2 AND scope = 'chat'`, bot, in))
	}
	count, err := s.drain(ctx, steps...)
	if err != nil {
		return count, err
	}
	type note struct {
		conversation int64
		transcript.Entry
	}
	for n, err := range paged(func(last note) ([]note, error) {
		return all(s.Read(ctx), func(n *note) []any { return append([]any{&n.conversation}, scanEntry(&n.Entry)...) }, `
			SELECT conversation, id, turn, at, body FROM entries WHERE (conversation, id) > ($2, $3) AND body LIKE '{"note":%"from":%'
				AND EXISTS (SELECT 1 FROM conversations c WHERE c.id = conversation AND bot = $1)
			ORDER BY conversation, id LIMIT 64`, bot, last.conversation, last.ID)
	}) {
		if err == nil && slices.Contains(n.Note.From, string(person)) {
			err = s.Write(ctx, func(tx *Tx) error {
				return errors.Join(tx.fenceHolder(n.conversation), tx.cut(n.conversation, Cut{From: n.ID, To: n.ID}))
			})
		}
		if err != nil {
			return count, err
		}
	}
	return count, nil
}
