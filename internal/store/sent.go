package store

import (
	"crypto/sha256"
	"encoding/hex"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// Sent is a message that a bot has sent.
type Sent struct {
	ID           int64
	Message      chat.MessageID
	ReplyKey     string
	Conversation int64
	Turn         transcript.ID // the turn that wrote it, or zero for one of the gateway's own
	Text         string
	// ToPerson means that the message was addressed to a person and not to a chat, as an approver's copy of a card is.
	ToPerson bool
}

const sentColumns = `id, message_id, reply_key, conversation, turn, text, aside`

func scanSent(s *Sent) []any {
	return []any{&s.ID, &s.Message, &s.ReplyKey, &s.Conversation, &s.Turn, &s.Text, &s.ToPerson}
}

// RecordSent records that a platform message shows a part of o. An edited message keeps the key of the reply that created it.
func (tx *Tx) RecordSent(o OutboxReply, message chat.MessageID, p chat.Part) error {
	return tx.exec(`INSERT INTO sent (bot, message_id, reply_key, conversation, text, aside, sent_at, turn)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (bot, message_id) DO UPDATE SET text = excluded.text`,
		o.Bot, message, o.Key, o.Conversation, sanitizeText(p.Text), p.To.Chat == "", millis(tx.now), o.Turn)
}

// SentMessage returns the bot's own message with this id.
func (q Queries) SentMessage(bot chat.BotID, message chat.MessageID) (Sent, error) {
	return queryOne(q, scanSent, `SELECT `+sentColumns+` FROM sent WHERE bot = $1 AND message_id = $2`, bot, message)
}

// LastMessageOf returns the message that shows the last part of a reply, or "" if none is known.
func (q Queries) LastMessageOf(bot chat.BotID, replyKey string) (chat.MessageID, error) {
	return optional(queryOne(q, scanValue[chat.MessageID],
		`SELECT message_id FROM sent WHERE bot = $1 AND reply_key = $2 ORDER BY id DESC LIMIT 1`, bot, replyKey))
}

// RecordFeedback adds or removes a reaction to a sent message.
func (tx *Tx) RecordFeedback(sent int64, r chat.Reaction) error {
	if r.Removed {
		return tx.exec(`DELETE FROM feedback WHERE sent = $1 AND person = $2 AND emoji = $3`, sent, r.Person, sanitizeText(r.Emoji))
	}
	return tx.exec(`INSERT INTO feedback (sent, person, emoji, at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		sent, r.Person, sanitizeText(r.Emoji), millis(tx.now))
}

// PrivateReplyKey is the key that all of a group's private answers to a person are recorded under. Their parts have keys of their own.
func PrivateReplyKey(person chat.UserID) string { return "private/" + personInKey(person) }

// MessageKeyPrefix begins the key of each message that a person has the bot pass on, so that erasure can find those that are unsent.
func MessageKeyPrefix(sender chat.UserID) string { return "message/" + personInKey(sender) + "/" }

// personInKey stands for a person in a reply's key. It is a hash, because keys outlast an erasure.
func personInKey(person chat.UserID) string {
	sum := sha256.Sum256([]byte(person))
	return hex.EncodeToString(sum[:12])
}

// UnseenPrivateAnswer returns the last private answer that a person was sent, if their
// direct conversation c has received no message since then. Otherwise it returns "".
func (q Queries) UnseenPrivateAnswer(c Conversation, person chat.UserID) (chat.MessageID, error) {
	return optional(queryOne(q, scanValue[chat.MessageID], `SELECT message_id FROM sent s WHERE bot = $1 AND reply_key = $2 AND text <> ''
		AND id = (SELECT max(id) FROM sent WHERE bot = $1 AND reply_key = $2)
		AND NOT EXISTS (SELECT 1 FROM inbox WHERE bot = $1 AND chat = $3 AND created_at > s.sent_at)`,
		c.Key.Bot, PrivateReplyKey(person), c.Key.Chat))
}
