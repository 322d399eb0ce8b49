package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/tracing"
	"gatewayd/internal/transcript"
)

// OutboxReply is a reply in the outbox, which has not been fully delivered yet.
type OutboxReply struct {
	Lease
	Bot chat.BotID
	// Lane identifies the chat or topic that the reply goes to. A lane's replies are sent one at a time, in order.
	Lane         string
	Key          string
	Conversation int64
	Turn         transcript.ID // the turn that wrote the reply, or zero for one of the gateway's own
	Language     chat.Language
	Parts        []chat.Part // the parts that remain to be sent
	Attempts     int         // how often the first of Parts has been tried
	Error        string      // why the last attempt failed
	Created      time.Time
	// UnsureSince, if set, is the time of an attempt at the first part that may have succeeded without confirmation.
	UnsureSince time.Time
	// Damaged means that the stored reply cannot be read. It then has no Parts.
	Damaged bool
	// Urgent marks a control reply, or a reply that is ahead of one in its lane. It is claimed before all others.
	Urgent bool
	// Stopped means that a person has stopped the reply, so its droppable parts are not to be sent.
	Stopped bool
	// Trace is the span under which the reply was first queued. [Tx.Enqueue] sets it.
	Trace tracing.Parent
}

const outgoingColumns = `id, epoch, bot, lane, reply_key, conversation, turn, language,
	parts, attempts, error, created_at, unsure_since, urgent, stopped, trace_parent`

func scanOutgoing(o *OutboxReply) []any {
	return []any{&o.ID, &o.Epoch, &o.Bot, &o.Lane, &o.Key, &o.Conversation, &o.Turn, &o.Language,
		jsonColumn{&o.Parts}, &o.Attempts, &o.Error, (*millis)(&o.Created), (*millis)(&o.UnsureSince), &o.Urgent, &o.Stopped, &o.Trace}
}

// Enqueue puts a reply at the end of its lane. It ignores a reply with no parts.
// Committing the reply can start its delivery: see [Store.Intercept].
func (tx *Tx) Enqueue(o OutboxReply) error {
	if len(o.Parts) == 0 {
		return nil
	}
	if err := tx.lockLane(o); err != nil {
		return err
	}
	if err := tx.keepBlobsOf(o); err != nil {
		return err
	}
	if o.Urgent {
		if err := tx.makeLaneUrgent(o); err != nil {
			return err
		}
	}
	tx.notify(Notice{Outbox: o.Bot, Lane: o.Lane})
	return tx.exec(`INSERT INTO outbox (bot, lane, reply_key, conversation, language, parts, created_at, urgent, turn, trace_parent, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10,
			CASE WHEN NOT EXISTS (SELECT 1 FROM outbox WHERE bot = $1 AND lane = $2 AND failed_at IS NULL) THEN CAST($7 AS BIGINT) END)`,
		o.Bot, o.Lane, o.Key, o.Conversation, o.Language, jsonColumn{o.Parts}, millis(tx.now), o.Urgent, o.Turn, cmp.Or(o.Trace, tx.span.AsParent()))
}

// AdvanceReply stores o.Parts as the parts that remain, and keeps the lease. If none remains,
// it deletes the reply and makes the next one in its lane due.
func (tx *Tx) AdvanceReply(o OutboxReply) error {
	if err := tx.lockLane(o); err != nil {
		return err
	}
	if len(o.Parts) > 0 {
		return requireLease(tx.execChanged(`UPDATE outbox SET parts = $3, attempts = 0, error = '', unsure_since = NULL
			WHERE id = $1 AND epoch = $2`, o.ID, o.Epoch, jsonColumn{o.Parts}))
	}
	if err := requireLease(tx.execChanged(`DELETE FROM outbox WHERE id = $1 AND epoch = $2`, o.ID, o.Epoch)); err != nil {
		return err
	}
	promoted, err := tx.execChanged(`UPDATE outbox SET due_at = $3
		WHERE id = (SELECT id FROM outbox WHERE bot = $1 AND lane = $2 AND failed_at IS NULL ORDER BY id LIMIT 1)`,
		o.Bot, o.Lane, millis(tx.now))
	if err != nil {
		return err
	}
	if promoted {
		tx.notify(Notice{Outbox: o.Bot, Lane: o.Lane})
	}
	return nil
}

// PostponeReply releases a reply for another attempt after a pause. The later replies of its lane wait too.
// There is no pause if the reply has been stopped since o was read.
func (tx *Tx) PostponeReply(o OutboxReply, pause time.Duration) error {
	tx.notify(Notice{Outbox: o.Bot})
	return requireLease(tx.execChanged(`UPDATE outbox SET owner = NULL, attempts = $4, error = $5, unsure_since = $6,
			due_at = CASE WHEN stopped = $7 THEN CAST($3 AS BIGINT) ELSE CAST($8 AS BIGINT) END
		WHERE id = $1 AND epoch = $2`,
		o.ID, o.Epoch, millis(tx.now.Add(pause)), o.Attempts, sanitizeText(o.Error), millis(o.UnsureSince), o.Stopped, millis(tx.now)))
}

// KeepUndelivered stores a copy of o as undeliverable. The copy does not block its lane.
func (tx *Tx) KeepUndelivered(o OutboxReply) error {
	if err := tx.markUndelivered(o); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO outbox (bot, lane, reply_key, conversation, language, parts, error, created_at, failed_at, turn, trace_parent)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
		o.Bot, o.Lane, o.Key, o.Conversation, o.Language, jsonColumn{o.Parts}, sanitizeText(o.Error), millis(o.Created), millis(tx.now), o.Turn, o.Trace)
}

// lockLane stops other transactions from changing which reply is first in o's lane.
func (tx *Tx) lockLane(o OutboxReply) error {
	return tx.serialize("lane " + string(o.Bot) + " " + o.Lane)
}

// Unsent returns each bot's backlog of replies that are still being tried.
func (q Queries) Unsent() ([]Backlog, error) {
	return queryAll(q, scanBacklog, `SELECT bot, count(*), min(created_at) FROM outbox WHERE failed_at IS NULL GROUP BY bot`)
}

// Undelivered returns each bot's backlog of undeliverable replies.
func (q Queries) Undelivered() ([]Backlog, error) {
	return queryAll(q, scanBacklog, `SELECT bot, count(*), min(failed_at) FROM outbox WHERE failed_at IS NOT NULL AND `+isNoNotice+` GROUP BY bot`)
}

// IsUndelivered reports whether the reply with this key has been stored as undeliverable since a time.
func (q Queries) IsUndelivered(bot chat.BotID, replyKey string, since time.Time) (bool, error) {
	count, err := queryOne(q, scanValue[int], `SELECT count(*) FROM outbox WHERE bot = $1 AND failed_at >= $2 AND reply_key = $3`,
		bot, millis(since), replyKey)
	return count > 0, err
}

// Resend moves an undeliverable reply to the end of its lane, or all of a bot's if id is zero.
// It takes only replies that failed since the given time, and returns how many it moved.
func (tx *Tx) Resend(bot chat.BotID, id int64, since time.Time) (int, error) {
	replies, err := queryAll(tx.Queries, scanOutgoing, `DELETE FROM outbox
		WHERE bot = $1 AND failed_at >= $3 AND CAST($2 AS BIGINT) IN (0, id) AND error <> $4 AND `+isNoNotice+` RETURNING `+outgoingColumns,
		bot, id, since.UnixMilli(), damagedReplyError)
	if err != nil {
		return 0, err
	}
	slices.SortFunc(replies, func(a, b OutboxReply) int { return cmp.Compare(a.ID, b.ID) })
	for _, o := range replies {
		if err := tx.unmarkUndelivered(o); err != nil {
			return 0, err
		}
		if err := tx.Enqueue(o); err != nil {
			return 0, err
		}
	}
	return len(replies), nil
}

// CountUnsent counts a bot's replies that were enqueued at or before a time and are still being tried.
func (q Queries) CountUnsent(bot chat.BotID, by time.Time) (int, error) {
	return queryOne(q, scanValue[int], `SELECT count(*) FROM outbox
		WHERE bot = $1 AND failed_at IS NULL AND created_at <= $2`, bot, millis(by))
}

// ClaimReply leases the first reply of a lane if it is due and free, and otherwise returns ErrNotFound.
func (tx *Tx) ClaimReply(bot chat.BotID, lane string) (OutboxReply, error) {
	o, err := queryOne(tx.Queries, scanOutgoing, `SELECT `+outgoingColumns+` FROM outbox
		WHERE id = (SELECT min(id) FROM outbox WHERE bot = $1 AND lane = $2 AND failed_at IS NULL) AND owner IS NULL AND due_at <= $3`,
		bot, lane, millis(tx.now))
	if err != nil {
		return OutboxReply{}, err
	}
	claimed, err := tx.execChanged(`UPDATE outbox SET owner = $3, epoch = epoch + 1, due_at = $4 WHERE id = $1 AND epoch = $2`,
		o.ID, o.Epoch, tx.store.owner, tx.leaseEnd())
	if err != nil {
		return OutboxReply{}, err
	}
	if !claimed {
		return OutboxReply{}, ErrNotFound
	}
	o.Epoch++
	return o, nil
}

// ReplyQueue hands out one bot's replies that are due.
type ReplyQueue struct {
	store *Store
	bot   chat.BotID
}

// Replies returns a bot's queue of replies.
func (s *Store) Replies(bot chat.BotID) ReplyQueue { return ReplyQueue{s, bot} }

// UntilDue returns the time until the next reply can be claimed, and false if none is due at any time.
func (r ReplyQueue) UntilDue(ctx context.Context) (time.Duration, bool, error) {
	return r.store.Read(ctx).untilDue(`SELECT due_at FROM outbox
		WHERE bot = $1 AND due_at IS NOT NULL ORDER BY due_at LIMIT 1`, r.bot)
}

// Claim leases up to limit replies, each the first of its lane, and urgent ones before others. A reply whose
// last lease expired without a release may already have been sent, so it gets an UnsureSince.
func (r ReplyQueue) Claim(ctx context.Context, limit int) ([]OutboxReply, error) {
	const claim = `UPDATE outbox SET owner = $1, epoch = epoch + 1, due_at = $2,
			unsure_since = coalesce(unsure_since, CASE WHEN owner IS NOT NULL THEN created_at END)
		WHERE id IN (WITH due AS MATERIALIZED (SELECT id FROM outbox WHERE bot = $3 AND due_at <= $4`
	const earliest = ` ORDER BY due_at LIMIT $5 {skip}) SELECT id FROM due) RETURNING ` + outgoingColumns
	return writeAndReturn(ctx, r.store, func(tx *Tx) ([]OutboxReply, error) {
		urgent, err := queryAll(tx.Queries, scanOutgoing, claim+` AND urgent`+earliest,
			r.store.owner, tx.leaseEnd(), r.bot, millis(tx.now), limit)
		if err != nil || len(urgent) == limit {
			return urgent, err
		}
		others, err := queryAll(tx.Queries, scanOutgoing, claim+earliest,
			r.store.owner, tx.leaseEnd(), r.bot, millis(tx.now), limit-len(urgent))
		return append(urgent, others...), err
	})
}

// Renew extends leases and returns those that are still held.
func (r ReplyQueue) Renew(ctx context.Context, leases []Lease) ([]Lease, error) {
	return r.store.renew(ctx, "outbox", leases)
}

// IsQueued reports whether a reply that was enqueued is still on its way: it has been neither sent nor given up.
func (q Queries) IsQueued(o OutboxReply) (bool, error) {
	return queryOne(q, scanValue[bool], `SELECT count(*) > 0 FROM outbox WHERE bot = $1 AND lane = $2 AND failed_at IS NULL AND reply_key = $3`,
		o.Bot, o.Lane, o.Key)
}
