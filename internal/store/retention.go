package store

import (
	"context"
	"slices"
	"time"
)

// Each Expire method removes what is older than a time, in small transactions, and returns
// how many rows it changed. Several replicas may run the methods at the same time.

// ExpireMessages deletes settled inbox items and sent messages, after which a redelivery is no longer seen as a duplicate.
// It keeps the items that [Queries.LastMessagesOf] needs, and a sent message for as long as it has a reaction.
func (s *Store) ExpireMessages(ctx context.Context, before time.Time) (int, error) {
	return s.expire(ctx, before, expiry{
		table: "inbox", timeColumn: "received_at", change: deleteFrom("inbox"),
		condition: `settled_at < $2 AND (sender = '' OR EXISTS (SELECT 1 FROM inbox later
			WHERE later.bot = t.bot AND later.sender = t.sender AND later.chat = t.chat
				AND later.conversation = t.conversation AND later.id > t.id)
		OR conversation <> 0 AND NOT EXISTS (SELECT 1 FROM conversations WHERE id = t.conversation) AND EXISTS (SELECT 1 FROM inbox later
			WHERE later.bot = t.bot AND later.sender = t.sender AND later.chat = t.chat AND later.id > t.id))`,
	}, expiry{
		table: "sent", timeColumn: "sent_at", change: deleteFrom("sent"),
		condition: `NOT EXISTS (SELECT 1 FROM feedback WHERE sent = t.id)`,
	})
}

// ExpireTextCopies removes the copies of conversation text that are outside transcripts: the content of
// settled inbox items and of sent messages, undeliverable replies, decided approvals, and the records of damaged rows.
func (s *Store) ExpireTextCopies(ctx context.Context, before time.Time) (int, error) {
	emptied, err := s.expire(ctx, before,
		expiry{table: "inbox", timeColumn: "received_at", condition: `settled_at < $2 AND emptied_at IS NULL`, change: (*Tx).emptyItem},
		expiry{table: "sent", timeColumn: "sent_at", condition: `text <> ''`, change: byID(`UPDATE sent SET text = '' WHERE id = $1`)},
		expiry{table: "outbox", timeColumn: "created_at", condition: `failed_at < $2`, change: (*Tx).dropUndelivered})
	if err != nil {
		return emptied, err
	}
	deleted, err := s.eachInBatches(ctx,
		statement(`DELETE FROM damaged_rows WHERE found_at < $1`, millis(before)),
		statement(`DELETE FROM approvals WHERE id IN (SELECT id FROM approvals a
		WHERE expires_at < $1 AND state <> 'pending'
		AND NOT EXISTS (SELECT 1 FROM conversations WHERE id = a.conversation AND turn <> 0)`+batchLimit+`)`, millis(before)))
	return emptied + deleted, err
}

// ExpirePosts deletes the posts of the web chats, with their files.
func (s *Store) ExpirePosts(ctx context.Context, before time.Time) (int, error) {
	return s.expire(ctx, before, expiry{table: "posts", timeColumn: "at", condition: `TRUE`, change: (*Tx).deletePost})
}

// ExpireArguments empties the details of audit rows, which quote tool calls. The row of an erasure keeps its counts.
func (s *Store) ExpireArguments(ctx context.Context, before time.Time) (int, error) {
	return s.expire(ctx, before,
		expiry{
			table: "audit", timeColumn: "at", condition: `detail <> '' AND action <> 'person.erased'`,
			change: byID(`UPDATE audit SET detail = '' WHERE id = $1`),
		})
}

// ExpireRecords deletes audit rows, usage, reactions, ratings, and the access records that no admin has decided.
func (s *Store) ExpireRecords(ctx context.Context, before time.Time) (int, error) {
	audited, err := s.expire(ctx, before, expiry{table: "audit", timeColumn: "at", condition: `TRUE`, change: deleteFrom("audit")})
	if err != nil {
		return audited, err
	}
	others, err := s.eachInBatches(ctx,
		statement(`DELETE FROM usage WHERE (day, agent, bot, person, conversation, model) IN (
			SELECT day, agent, bot, person, conversation, model FROM usage WHERE day < $1`+batchLimit+`)`,
			before.Local().Format(time.DateOnly)),
		statement(`DELETE FROM feedback WHERE (sent, person, emoji) IN (
			SELECT sent, person, emoji FROM feedback WHERE at < $1`+batchLimit+`)`, millis(before)),
		statement(`DELETE FROM ratings WHERE id IN (SELECT id FROM ratings WHERE at < $1`+batchLimit+`)`, millis(before)),
		statement(`DELETE FROM stateless_activity WHERE quarter < $1`, millis(before)),
		statement(`DELETE FROM admissions WHERE id IN (SELECT id FROM admissions
			WHERE state = $2 AND coalesce(told_at, 0) < $1 AND coalesce(asked_at, 0) < $1`+batchLimit+`)`, millis(before), Stranger))
	return audited + others, err
}

// An expiry describes how to change the old rows of a table whose ids increase with time.
type expiry struct {
	table      string
	timeColumn string // holds the time at which the row was added
	condition  string // SQL that must also be true of the row t, in which $2 is the cutoff time
	change     func(tx *Tx, id int64) error
}

func byID(query string) func(*Tx, int64) error {
	return func(tx *Tx, id int64) error { return tx.exec(query, id) }
}

func deleteFrom(table string) func(*Tx, int64) error {
	return byID(`DELETE FROM ` + table + ` WHERE id = $1`)
}

func (s *Store) expire(ctx context.Context, before time.Time, expiries ...expiry) (total int, err error) {
	for _, e := range expiries {
		changed, err := e.run(ctx, s, before)
		total += changed
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// run reads the table in id order until a page has no old row. It thus needs no index on the time,
// which would slow every insert, and it finds the rows to change without blocking a writer.
func (e expiry) run(ctx context.Context, s *Store, before time.Time) (changed int, err error) {
	type row struct {
		id      int64
		old     bool
		expired bool // it is old and meets the condition
	}
	scan := func(r *row) []any { return []any{&r.id, &r.old, &r.expired} }
	isOld := e.timeColumn + ` < $2`
	query := `SELECT id, ` + isOld + `, coalesce(` + isOld + ` AND (` + e.condition + `), FALSE)
		FROM ` + e.table + ` t WHERE id > $1 ORDER BY id LIMIT 200`
	var after int64
	for {
		page, err := queryAll(s.Read(ctx), scan, query, after, millis(before))
		if err != nil {
			return changed, err
		}
		if !slices.ContainsFunc(page, func(r row) bool { return r.old }) {
			return changed, nil
		}
		after = page[len(page)-1].id
		expired := slices.DeleteFunc(page, func(r row) bool { return !r.expired })
		if len(expired) == 0 {
			continue
		}
		err = s.Write(ctx, func(tx *Tx) error {
			for _, r := range expired {
				if err := e.change(tx, r.id); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return changed, err
		}
		changed += len(expired)
	}
}

// emptyItem removes an item's content, and keeps who wrote it, where and when.
// It leaves an item alone if an erasure has emptied it in the meantime.
func (tx *Tx) emptyItem(id int64) error {
	item, err := optional(queryOne(tx.Queries, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE id = $1`, id))
	if err != nil {
		return err
	}
	item.Message = item.Message.Envelope()
	item.Request = nil
	return tx.exec(`UPDATE inbox SET body = $2, emptied_at = $3 WHERE id = $1 AND emptied_at IS NULL`, id, jsonColumn{item}, millis(tx.now))
}

func (tx *Tx) dropUndelivered(id int64) error {
	o, err := optional(queryOne(tx.Queries, scanOutgoing, `DELETE FROM outbox WHERE id = $1 RETURNING `+outgoingColumns, id))
	if err != nil {
		return err
	}
	return tx.deleteBlobsOf(o)
}

// deleteBlobsOf deletes the content of a reply's uploads.
func (tx *Tx) deleteBlobsOf(o OutboxReply) error {
	if o.Damaged {
		return tx.deleteBlobsOfDamaged(o)
	}
	for _, part := range o.Parts {
		if part.File == nil {
			continue
		}
		if err := tx.deleteBlob(part.File.Blob); err != nil {
			return err
		}
	}
	return nil
}
