package store

import (
	"fmt"
	"slices"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/transcript"
)

// A query does not fail on a damaged row of the kinds in this file, since that would stop all the work that
// shares the query. It returns the row marked as Damaged, with whatever its intact columns say.
// The code that would have acted on the row sets it aside instead: see [Tx.RecordDamage].

// scanRow scans the current row into v. If that fails, it scans the columns that can be read, and returns the first error.
func scanRow[T any](rows rows, scan scanner[T], v *T) error {
	targets := scan(v)
	err := rows.Scan(targets...)
	if err == nil {
		return nil
	}
	for i, target := range targets {
		onlyOne := slices.Repeat([]any{new(any)}, len(targets))
		onlyOne[i] = target
		_ = rows.Scan(onlyOne...) // a column that cannot be read keeps its zero value
	}
	return err
}

// salvage checks a row that has been scanned. If the row is damaged, it marks it and fills in what other rows can tell.
func (q Queries) salvage(row any, scanErr error) error {
	if err := markDamage(row, scanErr); err != nil {
		return err
	}
	if item, ok := row.(*InboxItem); ok && item.Damaged {
		return q.salvageItem(item)
	}
	if approval, ok := row.(*Approval); ok && approval.Damaged {
		return q.salvageApproval(approval)
	}
	return nil
}

// markDamage marks a scanned row if it is damaged. It returns scanErr for a kind of row that cannot be marked.
func markDamage(row any, scanErr error) error {
	unreadable := scanErr != nil
	switch row := row.(type) {
	case *transcript.Entry:
		salvageEntry(row, unreadable)
	case *Conversation:
		row.Damaged = row.Damaged || unreadable
	case *ClaimableConversation:
		row.Damaged = row.Damaged || unreadable
	case *ListedConversation:
		row.Damaged = row.Damaged || unreadable
	case *OutboxReply:
		salvageReply(row, unreadable)
	case *UndeliveredReply:
		salvageReply(&row.OutboxReply, unreadable)
	case *assistant.Job:
		salvageJob(row, unreadable)
	case *DueJob:
		salvageJob(&row.Job, unreadable)
	case *Operation:
		salvageOperation(row, unreadable)
	case *InboxItem:
		open := row.State == Waiting || row.State == Taken // an erased item has no message, and is not damaged
		row.Damaged = unreadable || (open && row.Message.ID == "")
	case *Approval:
		row.Damaged = unreadable || len(row.Cards) == 0
	case *KnowledgeBase: // the next sync writes it anew
	case *Task:
		row.Damaged = unreadable
	case *Question:
		row.Damaged = unreadable || row.Text == ""
	case *AccessRecord, *ModelWait, *Delegation: // what decides is in columns of text, which can always be read
	default:
		if unreadable {
			return fmt.Errorf("unreadable row: %w", scanErr)
		}
	}
	return nil
}

func salvageEntry(e *transcript.Entry, unreadable bool) {
	if unreadable || !e.WellFormed() {
		*e = transcript.StandIn(e.ID, e.Turn, e.At)
	}
}

// salvageReply leaves a damaged reply with no parts.
func salvageReply(o *OutboxReply, unreadable bool) {
	isEmpty := func(p chat.Part) bool { return p.Key == "" && p.Text == "" && p.File == nil && p.To == chat.Address{} }
	if unreadable || len(o.Parts) == 0 || slices.ContainsFunc(o.Parts, isEmpty) {
		o.Damaged = true
		o.Parts = nil
	}
}

func salvageJob(j *assistant.Job, unreadable bool) {
	if unreadable || !j.Timetable.WellFormed() {
		j.Damaged = true
		j.Timetable = assistant.Timetable{}
	}
}

// salvageOperation leaves a damaged operation settled, and with no id.
func salvageOperation(o *Operation, unreadable bool) {
	if unreadable || o.ID == "" || len(o.Cards) == 0 {
		o.Damaged = true
		o.Operation = connections.Operation{Settled: connections.Stopped}
	}
}

// salvageItem leaves of a damaged item's message who wrote it, where and when.
func (q Queries) salvageItem(i *InboxItem) (err error) {
	i.Command = ""
	i.Request = nil
	scan := func(m *chat.Message) []any { return []any{&m.ID, &m.Chat, &m.Sender.ID, &m.Thread, &m.Direct} }
	i.Message, err = optional(queryOne(q, scan, `SELECT message_id, chat, sender,
			coalesce((SELECT thread FROM conversations WHERE id = i.conversation), ''),
			EXISTS (SELECT 1 FROM inbox WHERE bot = i.bot AND chat = i.chat AND body LIKE '%"direct":true%')
		FROM inbox i WHERE id = $1`, i.ID))
	i.Message.Created = i.Received
	if i.Job != 0 || i.Delegation != 0 || i.Message.Sender.ID.IsOperator() { // the platform knows no message with this id
		i.Message.Anchor = chat.NoAnchor
	}
	return err
}

// salvageApproval leaves a damaged approval with one card, in the chat of its conversation.
func (q Queries) salvageApproval(a *Approval) error {
	to, err := optional(q.AddressOf(a.Conversation))
	a.Cards = []chat.Address{to}
	return err
}

// AddressOf returns where to tell a conversation's people of something that answers no message in particular.
func (q Queries) AddressOf(conversation int64) (chat.Address, error) {
	c, err := q.Conversation(conversation)
	if err != nil {
		return chat.Address{}, err
	}
	latest, err := optional(q.LatestItem(c))
	if err != nil || latest.Message.Chat == "" {
		return chat.Address{Chat: c.Key.Chat, Thread: c.Key.Thread}, err
	}
	return latest.Message.ReplyAddress(), nil
}
