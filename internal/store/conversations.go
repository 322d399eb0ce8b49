package store

import (
	"context"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// Conversation is the state of one conversation, apart from its transcript.
// Its Lease is valid only if it came from a claim.
type Conversation struct {
	Lease
	Key chat.ConversationKey
	// Parent is set for a task, and is the conversation that started it.
	Parent int64
	// MustEnd is set for a task that has been stopped, or has run out of time without a worker. Its next claim only ends it.
	MustEnd  bool
	Language chat.Language // the language that a person last wrote in
	// BusyMode and Model were chosen by command. When one is empty, the agent's setting applies.
	BusyMode BusyMode
	Model    string
	Branch   int
	// FirstEntry is the oldest entry that has not expired, or LastEntry+1 if there is none.
	FirstEntry transcript.ID
	LastEntry  transcript.ID
	// PromptBytes is about how much memory the recent transcript takes.
	PromptBytes int64

	// These describe the open turn.
	Turn     transcript.ID // zero if there is none
	Stopping bool
	Spent    int // tokens
	Preview  chat.PreviewState
	Crashes  int // how many lease holders have died since a turn last ended

	// Damaged means that a column cannot be read, or contradicts the conversation's other rows. See [Tx.RepairConversation].
	Damaged bool
}

const conversationColumns = `id, epoch, bot, chat, thread, person, agent, parent, parent <> 0 AND NOT low_priority,
	language, busy_mode, model, branch, last_entry, prompt_bytes, turn, stopping, spent, preview, crashes,
	coalesce((SELECT min(e.id) FROM entries e WHERE e.conversation = conversations.id), last_entry + 1), ` + contradictsItsRows

func scanConversation(c *Conversation) []any {
	return []any{&c.ID, &c.Epoch, &c.Key.Bot, &c.Key.Chat, &c.Key.Thread, &c.Key.User, &c.Key.Agent, &c.Parent, &c.MustEnd,
		&c.Language, &c.BusyMode, &c.Model, &c.Branch, &c.LastEntry, &c.PromptBytes,
		&c.Turn, &c.Stopping, &c.Spent, &c.Preview, &c.Crashes,
		&c.FirstEntry, &c.Damaged}
}

// Conversation returns the conversation with this id.
func (q Queries) Conversation(id int64) (Conversation, error) {
	return queryOne(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations WHERE id = $1`, id)
}

// OpenConversation finds or creates a conversation, and locks it until the transaction ends.
// If language is not empty, it becomes the conversation's language.
func (tx *Tx) OpenConversation(key chat.ConversationKey, language chat.Language) (Conversation, error) {
	args := []any{key.Bot, key.Chat, key.Thread, key.User, language, millis(tx.now)}
	// The INSERT alone would do, but it is slower, and uses up an id even if the row exists.
	found, err := tx.execChanged(`UPDATE conversations SET active_at = $6, language = coalesce(nullif($5, ''), language)
		WHERE bot = $1 AND chat = $2 AND thread = $3 AND person = $4`, args...)
	if err == nil && !found {
		err = tx.exec(`INSERT INTO conversations (bot, chat, thread, person, language, active_at) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (bot, chat, thread, person) DO UPDATE SET active_at = excluded.active_at,
				language = coalesce(nullif(excluded.language, ''), conversations.language)`, args...)
	}
	if err != nil {
		return Conversation{}, err
	}
	return tx.ConversationByKey(key)
}

// LockConversation returns a conversation, and locks it until the transaction ends.
func (tx *Tx) LockConversation(id int64) (Conversation, error) {
	return queryOne(tx.Queries, scanConversation, `UPDATE conversations SET active_at = $2 WHERE id = $1 RETURNING `+conversationColumns,
		id, millis(tx.now))
}

// SaveChoices stores c's BusyMode and Model.
func (tx *Tx) SaveChoices(c Conversation) error {
	return tx.exec(`UPDATE conversations SET busy_mode = $2, model = $3 WHERE id = $1`, c.ID, c.BusyMode, c.Model)
}

// SavePreview stores the state of the open turn's preview.
func (tx *Tx) SavePreview(conversation int64, state chat.PreviewState) error {
	return tx.exec(`UPDATE conversations SET preview = $2 WHERE id = $1`, conversation, state)
}

// StopTurn marks the open turn as stopped. Whoever holds the conversation now, or claims it next, ends the turn.
func (tx *Tx) StopTurn(conversation int64) error {
	if err := tx.exec(`UPDATE conversations SET stopping = (turn <> 0), low_priority = FALSE WHERE id = $1`, conversation); err != nil {
		return err
	}
	return tx.Wake(conversation)
}

// Stopping reports whether the open turn has been stopped.
func (q Queries) Stopping(conversation int64) (bool, error) {
	return queryOne(q, scanValue[bool], `SELECT stopping FROM conversations WHERE id = $1`, conversation)
}

// Wake makes a conversation due now, so that the commit starts work on it (see [Store.Intercept]).
// If the conversation is leased, it becomes due when it is released, so no wake-up is lost.
func (tx *Tx) Wake(conversation int64) error {
	tx.notify(Notice{Conversation: conversation})
	return tx.makeDue(conversation)
}

func (tx *Tx) makeDue(conversation int64) error {
	return tx.exec(`UPDATE conversations SET poked = TRUE,
		due_at = coalesce(CASE WHEN owner IS NOT NULL OR due_at < $2 THEN due_at END, $2) WHERE id = $1`,
		conversation, millis(tx.now))
}

// Fenced is [Store.Write] for the holder of a conversation's lease. It returns ErrLeaseLost,
// and writes nothing, if the conversation has been released or claimed again.
func (s *Store) Fenced(ctx context.Context, l Lease, fn func(*Tx) error) error {
	return s.Write(ctx, func(tx *Tx) error { return tx.fenced(l, fn) })
}

// FencedTask is [Store.Fenced] for a task. It locks the task's parent first, so that fn may change the parent too.
func (s *Store) FencedTask(ctx context.Context, task Conversation, fn func(*Tx) error) error {
	return s.Write(ctx, func(tx *Tx) error {
		if err := tx.LockParent(task.Parent); err != nil {
			return err
		}
		return tx.fenced(task.Lease, fn)
	})
}

func (tx *Tx) fenced(l Lease, fn func(*Tx) error) error {
	err := requireLease(tx.execChanged(`UPDATE conversations SET active_at = $3 WHERE id = $1 AND epoch = $2 AND owner IS NOT NULL`,
		l.ID, l.Epoch, millis(tx.now)))
	if err != nil {
		return err
	}
	return fn(tx)
}

// WriteForTool is the write of a tool. It is fenced by the lease of the turn that called the tool, because a process
// that took the turn over may have finished the call already. An epoch of zero means no turn, and no fence.
func (s *Store) WriteForTool(ctx context.Context, conversation, epoch int64, fn func(*Tx) error) error {
	if epoch == 0 {
		return s.Write(ctx, fn)
	}
	return s.Fenced(ctx, Lease{ID: conversation, Epoch: epoch}, fn)
}

// Release ends the lease on a conversation. The conversation is next due at the given time,
// or never if that is zero. If it was woken while leased, it is due at once.
func (tx *Tx) Release(conversation int64, due time.Time) error {
	next, err := queryOne(tx.Queries, scanTime, `UPDATE conversations SET owner = NULL,
		due_at = CASE WHEN poked THEN CAST($2 AS BIGINT) ELSE $3 END WHERE id = $1 RETURNING due_at`,
		conversation, millis(tx.now), millis(due))
	if err != nil {
		return err
	}
	if !next.IsZero() {
		tx.notify(Notice{Conversation: conversation})
	}
	return nil
}

// ReleaseAfterWork ends the lease on a conversation. The conversation is due at once if it was
// woken while leased or has a waiting message, and otherwise is not due at all.
func (tx *Tx) ReleaseAfterWork(conversation int64) error {
	idle, err := tx.execChanged(`UPDATE conversations SET owner = NULL, due_at = NULL WHERE id = $1 AND NOT poked
		AND NOT EXISTS (SELECT 1 FROM inbox WHERE conversation = $1 AND settled_at IS NULL AND state = $2)`, conversation, Waiting)
	if err != nil || idle {
		return err
	}
	return tx.Release(conversation, tx.now)
}

// CountCrash adds one to a conversation's Crashes, for a failure that its holder could not recover from.
func (tx *Tx) CountCrash(conversation int64) error {
	return tx.exec(`UPDATE conversations SET crashes = crashes + 1 WHERE id = $1`, conversation)
}

// Idle reports whether a conversation has no open turn, no holder and nothing waiting.
func (q Queries) Idle(conversation int64) (bool, error) {
	return queryOne(q, scanValue[bool], `SELECT turn = 0 AND owner IS NULL
		AND NOT EXISTS (SELECT 1 FROM inbox WHERE conversation = $1 AND settled_at IS NULL) FROM conversations WHERE id = $1`, conversation)
}

// ConversationQueue hands out the conversations that have work.
type ConversationQueue struct {
	store       *Store
	lowPriority bool
}

// Conversations returns the queue of all bots' conversations, apart from those in [Store.Tasks].
func (s *Store) Conversations() ConversationQueue { return ConversationQueue{store: s} }

// Tasks returns the queue of the tasks that may still work.
func (s *Store) Tasks() ConversationQueue { return ConversationQueue{store: s, lowPriority: true} }

// UntilDue returns the time until the next conversation can be claimed, and false if none is due at any time.
func (c ConversationQueue) UntilDue(ctx context.Context) (time.Duration, bool, error) {
	return c.store.Read(ctx).untilDue(`SELECT due_at FROM conversations
		WHERE low_priority = $1 AND due_at IS NOT NULL ORDER BY due_at LIMIT 1`, c.lowPriority)
}

// Claim leases up to limit due conversations, those that have waited longest first.
// Taking over another process's expired lease counts as a crash. Suspects that must wait are left out.
func (c ConversationQueue) Claim(ctx context.Context, limit int) ([]Conversation, error) {
	return writeAndReturn(ctx, c.store, func(tx *Tx) ([]Conversation, error) {
		claimed, err := queryAll(tx.Queries, scanConversation, `
			UPDATE conversations SET owner = $1, epoch = epoch + 1, due_at = $2, poked = FALSE,
				crashes = crashes + CASE WHEN owner <> $1 THEN 1 ELSE 0 END
			WHERE id IN (WITH due AS MATERIALIZED (
				SELECT id FROM conversations WHERE low_priority = $5 AND due_at <= $3 ORDER BY due_at LIMIT $4 {skip}) SELECT id FROM due)
			RETURNING `+conversationColumns,
			c.store.owner, tx.leaseEnd(), millis(tx.now), limit, c.lowPriority)
		if err != nil {
			return nil, err
		}
		return tx.holdBackSuspects(claimed)
	})
}

// Renew extends leases and returns those that are still held.
func (c ConversationQueue) Renew(ctx context.Context, leases []Lease) ([]Lease, error) {
	return c.store.renew(ctx, "conversations", leases)
}
