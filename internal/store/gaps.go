package store

import (
	"time"

	"gatewayd/internal/chat"
)

// RecordGap records a gap: a period, ending at the given time, in which a bot may have missed messages.
func (tx *Tx) RecordGap(bot chat.BotID, ended time.Time) error {
	return tx.exec(`INSERT INTO gaps (bot, ended_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, bot, millis(ended))
}

// Gaps returns the end times of a bot's open gaps since a time. If repeated crashes have left many, it returns the earliest 16.
func (q Queries) Gaps(bot chat.BotID, since time.Time) ([]time.Time, error) {
	return queryAll(q, scanTime, `SELECT ended_at FROM gaps
		WHERE bot = $1 AND ended_at >= $2 ORDER BY ended_at LIMIT 16`, bot, millis(since))
}

// CloseGaps deletes a bot's gaps that ended at or before a time.
func (tx *Tx) CloseGaps(bot chat.BotID, by time.Time) error {
	return tx.exec(`DELETE FROM gaps WHERE bot = $1 AND ended_at <= $2`, bot, millis(by))
}

// FirstMessageTime returns when the oldest message that a bot has from a chat was written, or the zero time.
func (q Queries) FirstMessageTime(bot chat.BotID, in chat.ChatID) (time.Time, error) {
	return queryOne(q, scanTime, `SELECT min(created_at) FROM inbox WHERE bot = $1 AND chat = $2`, bot, in)
}
