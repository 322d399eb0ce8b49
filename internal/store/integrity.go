package store

import (
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/assistant"
	"gatewayd/internal/transcript"
)

// CheckFile returns an error that says what is wrong with the pages and indexes of a SQLite file. It reads the whole file.
// PostgreSQL has no such check without an extension; there, only [Inspection.CountUnreadable] meets a damaged page.
func (i *Inspection) CheckFile() error {
	if _, ok := i.db.(postgresQuerier); ok {
		return nil
	}
	const maxFaults = 3
	faults, err := queryAll(i.Queries, scanValue[string], fmt.Sprintf(`PRAGMA integrity_check(%d)`, maxFaults))
	if err != nil {
		return err
	}
	if report := strings.Join(faults, "; "); report != "ok" {
		return errors.New(report)
	}
	return nil
}

// CountUnreadable reads every row that a queue or a turn may read, and counts the damaged ones by kind.
// The database must have the latest schema.
func (i *Inspection) CountUnreadable() (map[RowKind]int, error) {
	q := i.Queries
	checks := map[RowKind]func() (int, error){
		ReplyRow: func() (int, error) {
			return countDamaged(q, scanOutgoing, outgoingColumns, "outbox", func(o OutboxReply) bool { return o.Damaged })
		},
		EntryRow: func() (int, error) {
			return countDamaged(q, scanEntry, `id, turn, at, body`, "entries", func(e transcript.Entry) bool { return e.Damaged })
		},
		MessageRow: func() (int, error) {
			return countDamaged(q, scanItem, itemColumns, "inbox", func(item InboxItem) bool { return item.Damaged })
		},
		ScheduleRow: func() (int, error) {
			return countDamaged(q, scanJob, jobColumns, "schedules", func(j assistant.Job) bool { return j.Damaged })
		},
		ApprovalRow: func() (int, error) {
			return countDamaged(q, scanApproval, approvalColumns, "approvals", func(a Approval) bool { return a.Damaged })
		},
		OperationRow: func() (int, error) {
			return countDamaged(q, scanOperation, operationColumns, "connection_operations", func(o Operation) bool { return o.Damaged })
		},
		ConversationRow: func() (int, error) {
			return countDamaged(q, scanConversation, conversationColumns, "conversations", func(c Conversation) bool { return c.Damaged })
		},
	}
	counts := map[RowKind]int{}
	for kind, count := range checks {
		var err error
		counts[kind], err = count()
		if err != nil {
			return nil, fmt.Errorf("read the %s rows: %w", kind, err)
		}
	}
	return counts, nil
}

// countDamaged reads a table one row at a time, so that its size does not matter.
func countDamaged[T any](q Queries, scan scanner[T], columns, table string, damaged func(T) bool) (count int, err error) {
	rows, err := q.db.query(q.ctx, `SELECT `+columns+` FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var v T
		scanErr := scanRow(rows, scan, &v)
		if err := markDamage(&v, scanErr); err != nil {
			return 0, err
		}
		if damaged(v) {
			count++
		}
	}
	return count, rows.Err()
}
