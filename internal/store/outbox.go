package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gatewayd/internal/chat"
)

// Outgoing is a reply that is not yet delivered.
type Outgoing struct {
	Lease
	Bot chat.BotID
	// Lane names the place that it goes to. A lane's replies go out one at a time, in order.
	Lane         string
	Key          string
	Conversation int64
	Language     chat.Language
	Parts        []chat.Part // those still to send
	Attempts     int         // at the first of them
	Error        string      // of the last attempt
	Created      time.Time
	// UnsureSince, if set, is when an attempt at the first part was made that may have been applied.
	UnsureSince time.Time
}

const outgoingColumns = `id, epoch, bot, lane, reply_key, conversation, language, parts, attempts, error, created_at, unsure_since`

func scanOutgoing(o *Outgoing) []any {
	return []any{&o.ID, &o.Epoch, &o.Bot, &o.Lane, &o.Key, &o.Conversation, &o.Language,
		document{&o.Parts}, &o.Attempts, &o.Error, (*millis)(&o.Created), (*millis)(&o.UnsureSince)}
}

// Enqueue puts a reply at the end of its lane, unless it has no parts.
func (tx *Tx) Enqueue(o Outgoing) error {
	if len(o.Parts) == 0 {
		return nil
	}
	if err := tx.lockLane(o); err != nil {
		return err
	}
	tx.notify(Notice{Outbox: o.Bot, Lane: o.Lane})
	return tx.exec(`INSERT INTO outbox (bot, lane, reply_key, conversation, language, parts, created_at, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7,
			CASE WHEN NOT EXISTS (SELECT 1 FROM outbox WHERE bot = $1 AND lane = $2 AND failed_at IS NULL) THEN CAST($7 AS BIGINT) END)`,
		o.Bot, o.Lane, o.Key, o.Conversation, o.Language, document{o.Parts}, millis(tx.now))
}

// Advance records o's remaining parts while its holder goes on sending them.
// With none left, it leaves the outbox and the next reply in its lane falls due.
func (tx *Tx) Advance(o Outgoing) error {
	if len(o.Parts) > 0 {
		return fenced(tx.changes(`UPDATE outbox SET parts = $3, attempts = 0, error = '', unsure_since = NULL WHERE id = $1 AND epoch = $2`,
			o.ID, o.Epoch, document{o.Parts}))
	}
	if err := tx.lockLane(o); err != nil {
		return err
	}
	if err := fenced(tx.changes(`DELETE FROM outbox WHERE id = $1 AND epoch = $2`, o.ID, o.Epoch)); err != nil {
		return err
	}
	promoted, err := tx.changes(`UPDATE outbox SET due_at = $3
		WHERE id = (SELECT id FROM outbox WHERE bot = $1 AND lane = $2 AND failed_at IS NULL ORDER BY id LIMIT 1)`,
		o.Bot, o.Lane, millis(tx.now))
	if promoted {
		tx.notify(Notice{Outbox: o.Bot, Lane: o.Lane})
	}
	return err
}

// Postpone releases a reply for another attempt after a pause. Its lane waits with it.
func (tx *Tx) Postpone(o Outgoing, pause time.Duration) error {
	tx.notify(Notice{Outbox: o.Bot})
	return fenced(tx.changes(`UPDATE outbox SET owner = NULL, due_at = $3, attempts = $4, error = $5, unsure_since = $6
		WHERE id = $1 AND epoch = $2`,
		o.ID, o.Epoch, millis(tx.now.Add(pause)), o.Attempts, storable(o.Error), millis(o.UnsureSince)))
}

// KeepUndelivered stores a copy of o outside its lane, as one that cannot be delivered.
func (tx *Tx) KeepUndelivered(o Outgoing) error {
	return tx.exec(`INSERT INTO outbox (bot, lane, reply_key, conversation, language, parts, error, created_at, failed_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		o.Bot, o.Lane, o.Key, o.Conversation, o.Language, document{o.Parts}, storable(o.Error), millis(o.Created), millis(tx.now))
}

func (tx *Tx) lockLane(o Outgoing) error {
	return tx.serialize("lane " + string(o.Bot) + " " + o.Lane)
}

// Unsent describes each bot's replies that are still being tried.
func (q Queries) Unsent() ([]Backlog, error) {
	return all(q, scanBacklog, `SELECT bot, count(*), min(created_at) FROM outbox WHERE failed_at IS NULL GROUP BY bot`)
}

// Undelivered describes each bot's replies that have been given up.
func (q Queries) Undelivered() ([]Backlog, error) {
	return all(q, scanBacklog, `SELECT bot, count(*), min(failed_at) FROM outbox WHERE failed_at IS NOT NULL GROUP BY bot`)
}

// Resend puts replies that were given up at the end of their lanes again, and
// returns how many. With an id of zero it does so for all of a bot's since the given time.
func (tx *Tx) Resend(bot chat.BotID, id int64, since time.Time) (int, error) {
	replies, err := all(tx.Queries, scanOutgoing, `DELETE FROM outbox
		WHERE bot = $1 AND failed_at >= $3 AND CAST($2 AS BIGINT) IN (0, id) RETURNING `+outgoingColumns, bot, id, since.UnixMilli())
	if err != nil {
		return 0, err
	}
	slices.SortFunc(replies, func(a, b Outgoing) int { return cmp.Compare(a.ID, b.ID) })
	for _, o := range replies {
		if err := tx.Enqueue(o); err != nil {
			return 0, err
		}
	}
	return len(replies), nil
}

// CountUnsent counts a bot's replies that are still being tried and were enqueued by then.
func (q Queries) CountUnsent(bot chat.BotID, by time.Time) (int, error) {
	return one(q, scanValue[int], `SELECT count(*) FROM outbox WHERE bot = $1 AND failed_at IS NULL AND created_at <= $2`, bot, millis(by))
}

// ClaimReply leases the first reply of a lane if it is due and free, and otherwise returns ErrNotFound.
func (tx *Tx) ClaimReply(bot chat.BotID, lane string) (Outgoing, error) {
	return one(tx.Queries, scanOutgoing, `UPDATE outbox SET owner = $3, epoch = epoch + 1, due_at = $4
		WHERE id = (SELECT id FROM outbox WHERE bot = $1 AND lane = $2 AND failed_at IS NULL ORDER BY id LIMIT 1)
			AND owner IS NULL AND due_at <= $5 RETURNING `+outgoingColumns, bot, lane, tx.store.owner, tx.leaseEnd(), millis(tx.now))
}

// ReplyQueue hands out one bot's replies that are due.
type ReplyQueue struct {
	store *Store
	bot   chat.BotID
}

// Replies returns a bot's queue of replies.
func (s *Store) Replies(bot chat.BotID) ReplyQueue { return ReplyQueue{s, bot} }

// UntilDue returns the time until a reply can be claimed, if there is any to wait for.
func (r ReplyQueue) UntilDue(ctx context.Context) (time.Duration, bool, error) {
	return r.store.Read(ctx).untilDue(`SELECT due_at FROM outbox WHERE bot = $1 AND due_at IS NOT NULL ORDER BY due_at LIMIT 1`, r.bot)
}

// Claim leases up to limit replies, each the first of its lane. One that was
// not released may have been sent.
func (r ReplyQueue) Claim(ctx context.Context, limit int) (claimed []Outgoing, err error) {
	err = r.store.Write(ctx, func(tx *Tx) (err error) {
		claimed, err = all(tx.Queries, scanOutgoing, `
			UPDATE outbox SET owner = $1, epoch = epoch + 1, due_at = $2,
				unsure_since = coalesce(unsure_since, CASE WHEN owner IS NOT NULL THEN created_at END)
			WHERE id IN (WITH due AS MATERIALIZED (SELECT id FROM outbox WHERE bot = $3 AND due_at <= $4 ORDER BY due_at LIMIT $5 {skip}) SELECT id FROM due)
			RETURNING `+outgoingColumns,
			r.store.owner, tx.leaseEnd(), r.bot, millis(tx.now), limit)
		return err
	})
	return claimed, err
}

// Renew extends leases and returns those that are still held.
func (r ReplyQueue) Renew(ctx context.Context, leases []Lease) ([]Lease, error) {
	return r.store.renew(ctx, "outbox", leases)
}
