package store

import "gatewayd/internal/chat"

// OpenedChat returns the direct chat that a person has opened with a bot, or ErrNotFound.
func (q Queries) OpenedChat(bot chat.BotID, person chat.UserID) (chat.ChatID, error) {
	return queryOne(q, scanValue[chat.ChatID], `SELECT chat FROM opened_chats WHERE bot = $1 AND person = $2`, bot, person)
}

// RecordOpenedChat records that a person has opened their direct chat, and reports whether that is the first time.
func (tx *Tx) RecordOpenedChat(bot chat.BotID, person chat.UserID, id chat.ChatID) (first bool, err error) {
	return tx.execChanged(`INSERT INTO opened_chats (bot, person, chat) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, bot, person, id)
}
