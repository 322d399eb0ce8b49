package store

import (
	"strconv"
	"time"

	"gatewayd/internal/chat"
)

// RowKind names a kind of row that can be damaged. It is stored, and is a metric label.
type RowKind string

// The kinds.
const (
	ReplyRow        RowKind = "reply"
	UploadRow       RowKind = "upload"
	EntryRow        RowKind = "entry"
	MessageRow      RowKind = "message"
	ScheduleRow     RowKind = "schedule"
	ApprovalRow     RowKind = "approval"
	OperationRow    RowKind = "operation"
	ConversationRow RowKind = "conversation"
)

// RowKinds lists every RowKind.
func RowKinds() []RowKind {
	return []RowKind{ReplyRow, UploadRow, EntryRow, MessageRow, ScheduleRow, ApprovalRow, OperationRow, ConversationRow}
}

// Damage describes a row that cannot be read.
type Damage struct {
	Kind RowKind
	// Key identifies the row among its conversation's rows of that kind.
	Key          string
	Bot          chat.BotID
	Conversation int64

	// content holds the bytes of a row that does not stay in its own table, and person is whose they are.
	content string
	person  chat.UserID
}

// NewDamage describes a damaged row that has a number for an id, and that stays where it is.
func NewDamage(kind RowKind, bot chat.BotID, conversation, id int64) Damage {
	return Damage{Kind: kind, Key: strconv.FormatInt(id, 10), Bot: bot, Conversation: conversation}
}

// RecordDamage records that a row has been set aside, and reports whether that is news.
// Erasure and retention remove the record as they do the other copies of a conversation's text.
func (tx *Tx) RecordDamage(d Damage) (first bool, err error) {
	return tx.execChanged(`INSERT INTO damaged_rows (conversation, kind, row_key, bot, person, found_at, content)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		d.Conversation, d.Kind, d.Key, d.Bot, d.person, millis(tx.now), d.content)
}

// CountDamage counts, by kind, the rows that have been set aside since a time.
func (q Queries) CountDamage(since time.Time) (map[RowKind]int, error) {
	type total struct {
		kind  RowKind
		count int
	}
	totals, err := queryAll(q, func(t *total) []any { return []any{&t.kind, &t.count} },
		`SELECT kind, count(*) FROM damaged_rows WHERE found_at >= $1 GROUP BY kind`, since.UnixMilli())
	counts := map[RowKind]int{}
	for _, t := range totals {
		counts[t.kind] = t.count
	}
	return counts, err
}

// SetAsideReply keeps a claimed, damaged reply as undeliverable, with its parts as they are, and lets its lane move on.
func (tx *Tx) SetAsideReply(o OutboxReply) error {
	if err := tx.lockLane(o); err != nil {
		return err
	}
	err := requireLease(tx.execChanged(`UPDATE outbox SET owner = NULL, due_at = NULL, failed_at = $3, error = $4
		WHERE id = $1 AND epoch = $2`, o.ID, o.Epoch, millis(tx.now), damagedReplyError))
	if err != nil {
		return err
	}
	if err := tx.markUndelivered(o); err != nil {
		return err
	}
	return tx.promoteFirstReply(o)
}

// damagedReplyError is the error of a reply that was set aside. [Tx.Resend] leaves such a reply alone.
const damagedReplyError = "the stored reply is damaged"

// deleteBlobsOfDamaged deletes the blobs of a damaged reply. They are those of its conversation that no other reply names.
func (tx *Tx) deleteBlobsOfDamaged(o OutboxReply) error {
	ids, err := queryAll(tx.Queries, scanValue[string], `SELECT id FROM blobs b WHERE conversation = $1 AND expires_at IS NULL
		AND NOT EXISTS (SELECT 1 FROM outbox WHERE conversation = $1 AND id <> $2 AND replace(parts, b.id, '') <> parts)`, o.Conversation, o.ID)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := tx.deleteBlob(id); err != nil {
			return err
		}
	}
	return nil
}

// SetAsideOperation deletes a damaged operation, so that its conversation can have another. It returns the damage to record.
func (tx *Tx) SetAsideOperation(o Operation) (Damage, error) {
	d := Damage{Kind: OperationRow, Bot: o.Bot, Conversation: o.Conversation, person: o.Person}
	scan := func(d *Damage) []any { return []any{&d.Key, &d.content} }
	deleted, err := queryOne(tx.Queries, scan, `DELETE FROM connection_operations WHERE conversation = $1 RETURNING id, body`, o.Conversation)
	d.Key = deleted.Key
	d.content = deleted.content
	return d, err
}

// takenTurn is the turn that a conversation's inbox items say is open, or zero.
const takenTurn = `coalesce((SELECT max(i.turn) FROM inbox i WHERE i.conversation = conversations.id
	AND i.settled_at IS NULL AND i.state = 'taken' AND i.turn BETWEEN 1 AND conversations.last_entry), 0)`

// contradictsItsRows is true of a conversation that disagrees with its inbox items or its entries.
const contradictsItsRows = `(turn <> ` + takenTurn + ` OR EXISTS (SELECT 1 FROM entries e
	WHERE e.conversation = conversations.id AND e.id > conversations.last_entry))`

// RepairConversation rebuilds the row of a locked, damaged conversation from its other rows.
// It returns the damage to record, which holds the values that it overwrote.
func (tx *Tx) RepairConversation(c Conversation) (Damage, error) {
	d := NewDamage(ConversationRow, c.Key.Bot, c.ID, c.Epoch)
	var err error
	d.content, err = queryOne(tx.Queries, scanValue[string], `SELECT 'branch=' || branch || ' last_entry=' || last_entry
		|| ' turn=' || turn || ' stopping=' || stopping || ' spent=' || spent || ' crashes=' || crashes
		|| ' parent=' || parent || ' prompt_bytes=' || prompt_bytes FROM conversations WHERE id = $1`, c.ID)
	if err != nil {
		return d, err
	}
	err = tx.exec(`UPDATE conversations SET stopping = $3, spent = $4, crashes = $5, parent = $7, prompt_bytes = $8,
			last_entry = coalesce((SELECT max(id) FROM (SELECT id FROM entries WHERE conversation = $1
				UNION ALL SELECT last_entry FROM history_spans WHERE conversation = $1) used WHERE id > $2), $2),
			branch = coalesce(nullif(CAST($6 AS BIGINT), 0), (SELECT coalesce(max(number), 0) + 1 FROM branches WHERE conversation = $1))
		WHERE id = $1`, c.ID, max(c.LastEntry, 0), c.Stopping, c.Spent, c.Crashes, c.Branch, c.Parent, c.PromptBytes)
	if err != nil {
		return d, err
	}
	return d, tx.exec(`UPDATE conversations SET turn = `+takenTurn+`, stopping = stopping AND `+takenTurn+` <> 0 WHERE id = $1`, c.ID)
}
