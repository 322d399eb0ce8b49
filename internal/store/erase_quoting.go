package store

import (
	"context"
	"iter"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// recordQuoted records whose words an entry repeats. Most entries repeat nobody's, and cost no statement.
func (tx *Tx) recordQuoted(conversation int64, e transcript.Entry) error {
	for _, person := range e.Quoted() {
		err := tx.exec(`INSERT INTO quoted_people (person, conversation) VALUES ($1, $2) ON CONFLICT DO NOTHING`, sanitizeText(person), conversation)
		if err != nil {
			return err
		}
	}
	return nil
}

// conversationsThatMayQuote lists a bot's conversations that are recorded as quoting a person, or are older than that record.
func (q Queries) conversationsThatMayQuote(bot chat.BotID, person chat.UserID) ([]Conversation, error) {
	return queryAll(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE id IN (SELECT conversation FROM quoted_people WHERE person IN ('', $2)) AND bot || '' = $1 ORDER BY id`,
		bot, sanitizeText(string(person)))
}

// ChatsQuoting returns the chats of a bot in which a request or a tool's result quotes a person. The person need
// not be in them: someone else may have forwarded their messages, or read them with a tool.
func (s *Store) ChatsQuoting(ctx context.Context, bot chat.BotID, person chat.UserID) ([]chat.ChatID, error) {
	q := s.Read(ctx)
	conversations, err := q.conversationsThatMayQuote(bot, person)
	if err != nil {
		return nil, err
	}
	var chats []chat.ChatID
	for _, c := range conversations {
		if slices.Contains(chats, c.Key.Chat) {
			continue
		}
		for e, err := range q.entriesNaming(c.ID, person) {
			if err != nil {
				return nil, err
			}
			if e.Damaged || (e.Note == nil && slices.Contains(e.Quoted(), string(person))) {
				chats = append(chats, c.Key.Chat)
				break
			}
		}
	}
	return chats, nil
}

// entriesNaming iterates over the entries that list quoted people and hold a person's id somewhere. The caller must check each one.
func (q Queries) entriesNaming(conversation int64, person chat.UserID) iter.Seq2[transcript.Entry, error] {
	return paged(func(last transcript.Entry) ([]transcript.Entry, error) {
		return queryAll(q, scanEntry, `SELECT id, turn, at, body FROM entries WHERE conversation = $1 AND id > $2
			AND (body LIKE '%"quoted":[%' OR body LIKE '%"forwarded":[%') AND replace(body, $3, '') <> body ORDER BY id LIMIT 64`,
			conversation, last.ID, sanitizeText(string(person)))
	})
}

// SendersOfText returns the people who have sent a message with this text in it to a chat, as far as the inbox still has their messages.
func (q Queries) SendersOfText(bot chat.BotID, in chat.ChatID, text string) (senders []chat.UserID, err error) {
	items, err := queryAll(q, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE bot = $1 AND chat = $2 AND lower(body) LIKE $3 ESCAPE '!'`,
		bot, in, containsPattern(text))
	for _, item := range items {
		if strings.Contains(item.Message.Text, text) { // the pattern also matches the message that an item quotes
			senders = append(senders, item.Message.Sender.ID)
		}
	}
	return senders, err
}

// RepliedToBy returns the sender of the message to which a request replied, or "" if the inbox does not tell.
func (q Queries) RepliedToBy(c Conversation, request transcript.Entry) (chat.UserID, error) {
	item, err := optional(q.LastItemOfTurn(c, request.Turn))
	if err != nil || !item.Message.Created.Equal(request.User.Created) {
		return "", err
	}
	return optional(queryOne(q, scanValue[chat.UserID], `SELECT sender FROM inbox WHERE bot = $1 AND message_id = $2`, c.Key.Bot, item.Message.Quotes))
}
