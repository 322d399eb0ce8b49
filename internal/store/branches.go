package store

import (
	"time"

	"gatewayd/internal/transcript"
)

// A Branch is a part of a transcript that the conversation has left, as with /new, and can resume.
type Branch struct {
	Number int
	Head   transcript.ID
	Title  string
	Left   time.Time
}

const branchColumns = `number, head, title, left_at`

func scanBranch(b *Branch) []any { return []any{&b.Number, &b.Head, &b.Title, (*millis)(&b.Left)} }

// Branches lists c's branches other than the current one, the most recent first.
func (q Queries) Branches(c Conversation, limit int) ([]Branch, error) {
	return queryAll(q, scanBranch, `SELECT `+branchColumns+` FROM branches WHERE conversation = $1 AND number <> $2 AND title <> ''
		ORDER BY head DESC LIMIT $3`, c.ID, c.Branch, limit)
}

// Branch returns a branch as it was when the conversation last left it.
func (q Queries) Branch(conversation int64, number int) (Branch, error) {
	return queryOne(q, scanBranch, `SELECT `+branchColumns+` FROM branches
		WHERE conversation = $1 AND number = $2 AND title <> ''`, conversation, number)
}

// LeaveBranch saves the position of c's current branch. An empty title marks an empty branch, which is never listed.
func (tx *Tx) LeaveBranch(c Conversation, title string) error {
	return tx.exec(`INSERT INTO branches (conversation, number, head, title, left_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (conversation, number) DO UPDATE SET head = excluded.head, title = excluded.title, left_at = excluded.left_at`,
		c.ID, c.Branch, c.LastEntry, sanitizeText(title), millis(tx.now))
}

// EnterBranch switches to a branch, or to a new one if number is zero, and returns the branch's number.
func (tx *Tx) EnterBranch(conversation int64, number int) (int, error) {
	return queryOne(tx.Queries, scanValue[int], `UPDATE conversations SET branch = coalesce(nullif(CAST($2 AS BIGINT), 0),
		(SELECT coalesce(max(number), 0) + 1 FROM branches WHERE conversation = $1))
		WHERE id = $1 RETURNING branch`, conversation, number)
}
