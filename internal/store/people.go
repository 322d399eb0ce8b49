package store

import (
	"gatewayd/internal/chat"
)

// What is known about a person comes from their last messages, which retention keeps and erasure removes.

// maxLanguagePlaces bounds the chats and topics in which a person's language is looked for.
const maxLanguagePlaces = 20

// LanguageOf returns the language that a person last wrote to a bot in, or "" if none is known.
func (q Queries) LanguageOf(bot chat.BotID, person chat.UserID) (chat.Language, error) {
	newestFirst, err := queryAll(q, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE id IN (
		SELECT max(id) FROM inbox WHERE bot = $1 AND sender = $2 GROUP BY chat, conversation) ORDER BY id DESC LIMIT $3`,
		bot, person, maxLanguagePlaces)
	if err != nil {
		return "", err
	}
	for _, item := range newestFirst {
		if item.Language != "" {
			return item.Language, nil
		}
	}
	return "", nil
}

// DirectChatOf returns the address of an answer to a person's last direct message, or ErrNotFound if they have sent none.
func (q Queries) DirectChatOf(bot chat.BotID, person chat.UserID) (chat.Address, error) {
	newestFirst, err := queryAll(q, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE id IN (
		SELECT max(id) FROM inbox WHERE bot = $1 AND sender = $2 GROUP BY chat) ORDER BY id DESC`, bot, person)
	if err != nil {
		return chat.Address{}, err
	}
	for _, item := range newestFirst {
		if item.Message.Direct {
			return item.Message.ReplyAddress(), nil
		}
	}
	return chat.Address{}, ErrNotFound
}
