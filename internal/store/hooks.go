package store

import (
	"crypto/sha256"
	"fmt"
	"time"

	"gatewayd/internal/chat"
)

// RecordDelivery records the content that a hook has received under a key. It returns
// ErrDuplicate if the key's latest content is the same, and was recorded less than window ago.
func (tx *Tx) RecordDelivery(key string, content []byte, window time.Duration) error {
	isNew, err := tx.execChanged(`INSERT INTO requests (request_key, digest, id, at) VALUES ($1, $2, '', $3)
		ON CONFLICT (request_key) DO UPDATE SET digest = excluded.digest, at = excluded.at
		WHERE requests.digest <> excluded.digest OR requests.at <= $4 OR requests.at > $5`,
		storedKey(key), fmt.Sprintf("%x", sha256.Sum256(content)), millis(tx.now),
		millis(tx.now.Add(-window)), millis(tx.now.Add(ClockTolerance))) // a later time means that the clock has been set back
	if err != nil {
		return err
	}
	if !isNew {
		return ErrDuplicate
	}
	return tx.deleteExpiredRequests()
}

const hookKeyPrefix = "hook/"

// HookPostKey is the key that all of the hooks' posts in a chat are recorded under. Their parts have keys of their own.
func HookPostKey(in chat.ChatID) string { return hookKeyPrefix + storedKey(string(in))[:24] }

// HookPosts returns up to limit of the messages that hooks have posted in a chat since a time, newest first.
func (q Queries) HookPosts(bot chat.BotID, in chat.ChatID, since time.Time, limit int) ([]Sent, error) {
	return queryAll(q, scanSent, `SELECT `+sentColumns+` FROM (
		SELECT * FROM sent WHERE bot = $1 AND reply_key = $2 ORDER BY id DESC LIMIT $4) latest
		WHERE sent_at >= $3 AND text <> '' ORDER BY id DESC`, bot, HookPostKey(in), since.UnixMilli(), limit)
}
