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

// AuditLog returns up to limit of the rows with ids below before, newest first.
// A row matches a person who acted or was acted on, and a chat in which or about which it happened.
func (q Queries) AuditLog(f RecordFilter, before int64, limit int) ([]AuditRecord, error) {
	since, until := f.period()
	return queryAll(q, scanAudit, `SELECT id, at, bot, conversation, person, action, subject, detail FROM audit
		WHERE id < $2 AND `+matchesBots+` AND at >= $7 AND at < $8
			AND ($4 = '' OR (subject = $4 AND `+isAboutTool+`)) AND $5 IN ('', person, subject)
			AND ($6 IN ('', subject) OR EXISTS (SELECT 1 FROM conversations c WHERE c.id = audit.conversation AND c.chat = $6))
		ORDER BY id DESC LIMIT $3`, botList(f.Bots), before, limit, f.Tool, f.Person, f.Chat, since, until)
}

// isAboutTool is the SQL condition that the subject of an audit row is the name of a tool.
const isAboutTool = `(action LIKE 'tool.%' OR action LIKE 'approval.%')`

// toolsFromRows is how many of the latest audit rows [Queries.FindTools] reads.
const toolsFromRows = 100_000

// FindTools lists, in order, up to limit of the tools that were called lately and have text in their name.
func (q Queries) FindTools(bots chat.BotFilter, text string, limit int) ([]string, error) {
	return queryAll(q, scanValue[string], `SELECT DISTINCT subject FROM audit
		WHERE id > (SELECT max(id) FROM audit) - $3 AND `+matchesBots+` AND `+isAboutTool+` AND lower(subject) LIKE $2 ESCAPE '!'
		ORDER BY subject LIMIT $4`, botList(bots), likePattern(text), toolsFromRows, limit)
}
