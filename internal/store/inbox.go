package store

import (
	"errors"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/tracing"
	"gatewayd/internal/transcript"
)

// ErrDuplicate means that the bot has accepted this message before.
var ErrDuplicate = errors.New("duplicate message")

// InboxState says what has become of an inbox item.
type InboxState string

// An item is open while it is Waiting or Taken. The other states are final.
const (
	Waiting InboxState = "waiting"
	Taken   InboxState = "taken" // by the open turn
	Done    InboxState = "done"
	Refused InboxState = "refused"
	Ignored InboxState = "ignored"
	// Cancelled items were withdrawn before a turn took them.
	Cancelled InboxState = "cancelled"
)

// An InboxItem is a message as the inbox stores it.
type InboxItem struct {
	ID           int64      `json:"-"`
	Bot          chat.BotID `json:"-"`
	Conversation int64      `json:"-"`
	State        InboxState `json:"-"`
	Reason       string     `json:"-"` // why it has its final state
	Received     time.Time  `json:"-"`
	Job          int64      `json:"-"` // the scheduled job that this is a run of, if any
	// Delegation is set on the goal of a task, and on the report of background tasks.
	Delegation int64 `json:"-"`
	// Damaged means that the stored item cannot be read. Message then has no content.
	Damaged bool `json:"-"`

	Message chat.Message `json:"message"`
	Mode    BusyMode     `json:"mode,omitempty"`
	// Command, if set, is the command that the message invokes. Message.Text is then the command's argument.
	Command string `json:"command,omitempty"`
	// Advised means that the advisor models are to answer before the agent's own model does.
	Advised bool `json:"advised,omitempty"`
	// AnswersInChat means that the sender wants the answer in the group, even if it uses their own access.
	AnswersInChat bool `json:"answers_in_chat,omitempty"`
	// ToldQueued means that the sender has been told that the message waits behind a long turn.
	ToldQueued bool `json:"told_queued,omitempty"`
	// Privacy is the level with which the turn begins. It is set on a message that the gateway made from a personal result.
	Privacy transcript.Privacy `json:"privacy,omitempty"`
	// Language is the language that the sender was known to write in at the time, if any.
	Language chat.Language `json:"language,omitempty"`
	// Request, if set, is the transcript's entry for a message that the gateway made up. Nothing is fetched for it.
	Request *transcript.User `json:"request,omitempty"`
	// Trace is the span under which a Waiting item was stored. [Tx.Accept] sets it.
	Trace tracing.Parent `json:"trace,omitempty"`
}

// BusyMode says how a message affects a turn that its sender already has running.
type BusyMode string

// The modes.
const (
	Interrupt BusyMode = "interrupt" // cancel the model call and join the turn
	Steer     BusyMode = "steer"     // join the turn at its next step
	Queue     BusyMode = "queue"     // wait for a turn of its own
)

// Some statements write bot || '' for bot. That stops the query planner from choosing an
// index that begins with the bot, which would make it read every message of that bot.

const itemColumns = `id, bot, conversation, state, reason, received_at, job, delegation, body`

func scanItem(i *InboxItem) []any {
	return []any{&i.ID, &i.Bot, &i.Conversation, &i.State, &i.Reason, (*millis)(&i.Received), &i.Job, &i.Delegation, jsonColumn{i}}
}

// scanItemWithIDs also scans message_id, chat and sender, which outlast the body of an item.
func scanItemWithIDs(i *InboxItem) []any {
	return append(scanItem(i), &i.Message.ID, &i.Message.Chat, &i.Message.Sender.ID)
}

// Accept adds an item to the inbox, or returns ErrDuplicate. A Waiting item wakes its conversation,
// which the transaction must have locked, so committing it can start a turn: see [Store.Intercept].
func (tx *Tx) Accept(i InboxItem) error {
	m := i.Message
	settled := tx.now
	if i.State == Waiting {
		settled = time.Time{}
		i.Trace = tx.span.AsParent()
	}
	added, err := tx.execChanged(`
		INSERT INTO inbox (bot, message_id, chat, sender, conversation, state, reason, created_at, received_at, settled_at, job, delegation, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT (bot, message_id) DO NOTHING`,
		i.Bot, m.ID, m.Chat, m.Sender.ID, i.Conversation, i.State, i.Reason,
		m.Created.UnixMilli(), millis(tx.now), millis(settled), i.Job, i.Delegation, jsonColumn{i})
	switch {
	case err != nil:
		return err
	case !added:
		return ErrDuplicate
	case i.State == Waiting:
		tx.wakeAtEnd(i.Conversation)
	}
	return nil
}

// Items lists a conversation's items in one state, Waiting or Taken, by the time their messages were written.
func (q Queries) Items(conversation int64, state InboxState) ([]InboxItem, error) {
	return queryAll(q, scanItem, `SELECT `+itemColumns+` FROM inbox
		WHERE conversation = $1 AND settled_at IS NULL AND state = $2 ORDER BY created_at, id`, conversation, state)
}

// OpenItemsOf lists a person's Waiting and Taken messages to a bot, by conversation and then by their time of creation.
func (q Queries) OpenItemsOf(bot chat.BotID, person chat.UserID) ([]InboxItem, error) {
	return queryAll(q, scanItem, `SELECT `+itemColumns+` FROM inbox
		WHERE settled_at IS NULL AND bot || '' = $1 AND sender = $2 ORDER BY conversation, created_at, id`, bot, person)
}

// UpdateItem stores the fields that make up the body of a Waiting item.
func (tx *Tx) UpdateItem(i InboxItem) error {
	return tx.exec(`UPDATE inbox SET body = $2 WHERE id = $1 AND state = $3`, i.ID, jsonColumn{i}, Waiting)
}

// CountWaiting counts a conversation's Waiting messages.
func (q Queries) CountWaiting(conversation int64) (int, error) {
	return queryOne(q, scanValue[int], `SELECT count(*) FROM inbox
		WHERE conversation = $1 AND settled_at IS NULL AND state = $2`, conversation, Waiting)
}

// HasWaiting reports whether a conversation has a Waiting message from a person that arrived since a time.
func (q Queries) HasWaiting(conversation int64, person chat.UserID, since time.Time) (bool, error) {
	return queryOne(q, scanValue[bool], `SELECT count(*) > 0 FROM inbox
		WHERE conversation = $1 AND settled_at IS NULL AND state = $2 AND sender = $3 AND received_at >= $4`,
		conversation, Waiting, person, millis(since))
}

// CountOpen counts a bot's messages that are Waiting or Taken.
func (q Queries) CountOpen(bot chat.BotID) (int, error) {
	return queryOne(q, scanValue[int], `SELECT count(*) FROM inbox WHERE settled_at IS NULL AND bot || '' = $1`, bot)
}

// Take assigns a Waiting item to a turn, and reports whether it was still waiting.
func (tx *Tx) Take(item int64, turn transcript.ID) (bool, error) {
	return tx.execChanged(`UPDATE inbox SET state = $2, turn = $3 WHERE id = $1 AND state = $4`, item, Taken, turn, Waiting)
}

// Item returns the inbox item of a message.
func (q Queries) Item(bot chat.BotID, message chat.MessageID) (InboxItem, error) {
	return queryOne(q, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE bot = $1 AND message_id = $2`, bot, message)
}

// LatestItem returns the item of a conversation's newest message.
func (q Queries) LatestItem(c Conversation) (InboxItem, error) {
	return queryOne(q, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE bot = $1 AND chat = $2 AND conversation = $3
		ORDER BY created_at DESC LIMIT 1`, c.Key.Bot, c.Key.Chat, c.ID)
}

// ItemsIn returns up to limit of a chat's messages that were created within a period, newest first. It leaves out those about tasks.
func (q Queries) ItemsIn(bot chat.BotID, in chat.ChatID, from, to time.Time, limit int) ([]InboxItem, error) {
	return queryAll(q, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE bot = $1 AND chat = $2 AND created_at >= $3 AND created_at <= $4
		AND delegation = 0 ORDER BY created_at DESC, id DESC LIMIT $5`, bot, in, from.UnixMilli(), to.UnixMilli(), limit)
}

// LatestPerConversation returns the last message that each of a bot's
// conversations received from the platform within a period, the most recent first.
func (q Queries) LatestPerConversation(bot chat.BotID, from, until time.Time, limit int) ([]InboxItem, error) {
	return queryAll(q, scanItem, `SELECT `+itemColumns+` FROM inbox WHERE id IN (
		SELECT max(id) FROM inbox WHERE received_at >= $2 AND received_at < $3
			AND bot || '' = $1 AND conversation <> 0 AND job = 0 AND delegation = 0 AND sender NOT LIKE $5
		GROUP BY conversation) ORDER BY id DESC LIMIT $4`, bot, millis(from), millis(until), limit, operatorPattern)
}

// Settle gives a Waiting item its final state, and reports whether it was still waiting.
func (tx *Tx) Settle(item int64, state InboxState, reason string) (bool, error) {
	return tx.execChanged(`UPDATE inbox SET state = $2, reason = $3, settled_at = $4 WHERE id = $1 AND state = $5`,
		item, state, reason, millis(tx.now), Waiting)
}

// CancelOverheard cancels an Ignored item, one that was not addressed to the bot, and deletes its text and attachments.
func (tx *Tx) CancelOverheard(i InboxItem, reason string) error {
	i.Message.Text = ""
	i.Message.Attachments = nil
	return tx.exec(`UPDATE inbox SET state = $2, reason = $3, body = $4 WHERE id = $1 AND state = $5`,
		i.ID, Cancelled, reason, jsonColumn{i}, Ignored)
}

// WaitingBacklogs returns the backlog of Waiting messages of each bot that has one.
func (q Queries) WaitingBacklogs() ([]Backlog, error) {
	return queryAll(q, scanBacklog, `SELECT bot || '', count(*), min(received_at) FROM inbox
		WHERE settled_at IS NULL AND state = $1 AND delegation = 0 GROUP BY bot || ''`, Waiting)
}

// A Backlog is how many rows one bot has in a queue, and the time of the oldest.
type Backlog struct {
	Bot    chat.BotID
	Count  int
	Oldest time.Time
}

func scanBacklog(b *Backlog) []any { return []any{&b.Bot, &b.Count, (*millis)(&b.Oldest)} }
