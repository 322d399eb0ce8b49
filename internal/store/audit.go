package store

import (
	"time"

	"gatewayd/internal/chat"
)

// maxAuditDetail limits the bytes of a row's Detail. The transcript has a tool call's arguments in full.
const maxAuditDetail = 8 << 10

// AuditRecord is one row of the audit log.
type AuditRecord struct {
	ID           int64
	At           time.Time
	Bot          chat.BotID
	Conversation int64
	Person       chat.UserID // who did it; empty for the gateway itself
	// Action is a noun and what happened, such as "tool.started" or "approval.denied".
	Action  string
	Subject string
	Detail  string
}

// Audit adds a row to the audit log, in the same transaction as the change that it records.
func (tx *Tx) Audit(a AuditRecord) error {
	detail := a.Detail[:min(len(a.Detail), maxAuditDetail)]
	return tx.exec(`INSERT INTO audit (at, bot, conversation, person, action, subject, detail) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		millis(tx.now), a.Bot, a.Conversation, a.Person, a.Action, sanitizeText(a.Subject), sanitizeText(detail))
}

func scanAudit(a *AuditRecord) []any {
	return []any{&a.ID, (*millis)(&a.At), &a.Bot, &a.Conversation, &a.Person, &a.Action, &a.Subject, &a.Detail}
}

// AuditLog returns up to limit of some bots' rows with ids below before, newest first.
func (q Queries) AuditLog(bots chat.BotFilter, before int64, limit int) ([]AuditRecord, error) {
	return queryAll(q, scanAudit, `SELECT id, at, bot, conversation, person, action, subject, detail FROM audit
		WHERE id < $2 AND `+matchesBots+` ORDER BY id DESC LIMIT $3`, botList(bots), before, limit)
}
