package store

import (
	"context"
	"slices"

	"gatewayd/internal/chat"
)

// ChatsQuoting returns the chats of a bot in which a request or a tool's result quotes a person. The person need
// not be in them: someone else may have read their messages or comments from there. It reads every transcript.
func (s *Store) ChatsQuoting(ctx context.Context, bot chat.BotID, person chat.UserID) ([]chat.ChatID, error) {
	type candidate struct {
		chat chat.ChatID
		locatedEntry
	}
	scan := func(c *candidate) []any { return append([]any{&c.chat}, scanLocatedEntry(&c.locatedEntry)...) }
	// The tests on body only save decoding most entries. The decoded entry decides.
	candidates := paged(func(last candidate) ([]candidate, error) {
		return queryAll(s.Read(ctx), scan, `SELECT (SELECT chat FROM conversations c WHERE c.id = conversation),
				conversation, id, turn, at, body FROM entries
			WHERE (conversation, id) > ($2, $3) AND body LIKE '%"quoted":[%' AND replace(body, $4, '') <> body
				AND EXISTS (SELECT 1 FROM conversations c WHERE c.id = conversation AND bot = $1)
			ORDER BY conversation, id LIMIT 64`, bot, last.conversation, last.ID, sanitizeText(string(person)))
	})
	var chats []chat.ChatID
	for c, err := range candidates {
		if err != nil {
			return nil, err
		}
		if (c.Damaged || c.Quotes(string(person))) && !slices.Contains(chats, c.chat) {
			chats = append(chats, c.chat)
		}
	}
	return chats, nil
}
