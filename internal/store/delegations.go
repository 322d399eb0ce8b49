package store

import (
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// A Delegation is the tasks that one call or command has started. Its parent's lock guards it and its tasks' rows.
// A transaction that locks both a task's conversation and the parent locks the parent first.
type Delegation struct {
	ID int64
	// CallKey identifies the call or command across restarts.
	CallKey string
	Bot     chat.BotID
	Asker   chat.Person
	Parent  int64
	// Turn is the parent's turn that made the call, or zero for a command.
	Turn transcript.ID
	// Tree is the message that the work goes back to. The tasks that a report's turn starts stay in the report's tree.
	Tree chat.MessageID
	// To is where the asker's message was answered.
	To         chat.Address
	Language   chat.Language
	Background bool
	// Unattended means that the tree began with a scheduled run.
	Unattended bool
	// Privacy is that of the turn that wrote the goals.
	Privacy transcript.Privacy
	// CardVersion is that of the card that was posted last, or zero.
	CardVersion int
	Started     time.Time
	// Closed is when the results were handed over, or ceased to be wanted. It is zero until then.
	Closed time.Time
}

const delegationColumns = `id, call_key, bot, person, name, parent, turn, tree, chat, thread, direct, anchor,
	language, background, unattended, privacy, cards, started_at, closed_at`

func scanDelegation(d *Delegation) []any {
	return []any{&d.ID, &d.CallKey, &d.Bot, &d.Asker.ID, &d.Asker.Name, &d.Parent, &d.Turn, &d.Tree,
		&d.To.Chat, &d.To.Thread, &d.To.Direct, &d.To.ReplyTo,
		&d.Language, &d.Background, &d.Unattended, &d.Privacy, &d.CardVersion, (*millis)(&d.Started), (*millis)(&d.Closed)}
}

// AddDelegation stores a delegation that starts now, and returns it with its id.
func (tx *Tx) AddDelegation(d Delegation) (Delegation, error) {
	return queryOne(tx.Queries, scanDelegation, `INSERT INTO delegations (call_key, bot, person, name, parent, turn, tree,
			chat, thread, direct, anchor, language, background, unattended, privacy, started_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) RETURNING `+delegationColumns,
		d.CallKey, d.Bot, d.Asker.ID, d.Asker.Name, d.Parent, d.Turn, d.Tree,
		d.To.Chat, d.To.Thread, d.To.Direct, d.To.ReplyTo, d.Language, d.Background, d.Unattended, d.Privacy, millis(tx.now))
}

// Delegation returns the delegation with this id.
func (q Queries) Delegation(id int64) (Delegation, error) {
	return queryOne(q, scanDelegation, `SELECT `+delegationColumns+` FROM delegations WHERE id = $1`, id)
}

// DelegationOf returns the delegation that a call has made.
func (q Queries) DelegationOf(callKey string) (Delegation, error) {
	return queryOne(q, scanDelegation, `SELECT `+delegationColumns+` FROM delegations WHERE call_key = $1`, callKey)
}

// DelegationsIn lists the delegations that a conversation has made, oldest first.
func (q Queries) DelegationsIn(parent int64) ([]Delegation, error) {
	return queryAll(q, scanDelegation, `SELECT `+delegationColumns+` FROM delegations WHERE parent = $1 ORDER BY id`, parent)
}

// ForegroundDelegations lists the open delegations whose results go to a conversation's open turn.
func (q Queries) ForegroundDelegations(parent int64) ([]Delegation, error) {
	return queryAll(q, scanDelegation, `SELECT `+delegationColumns+` FROM delegations
		WHERE parent = $1 AND closed_at IS NULL AND NOT background ORDER BY id`, parent)
}

// OpenDelegations lists a bot's delegations that are not closed, oldest first.
func (q Queries) OpenDelegations(bot chat.BotID) ([]Delegation, error) {
	return queryAll(q, scanDelegation, `SELECT `+delegationColumns+` FROM delegations WHERE bot = $1 AND closed_at IS NULL ORDER BY started_at, id`, bot)
}

// OpenDelegationsOf lists a person's delegations that are not closed, in the order in which their parents may be locked.
func (q Queries) OpenDelegationsOf(bot chat.BotID, person chat.UserID) ([]Delegation, error) {
	return queryAll(q, scanDelegation, `SELECT `+delegationColumns+` FROM delegations
		WHERE bot = $1 AND person = $2 AND closed_at IS NULL ORDER BY parent, id`, bot, person)
}

// SaveCardVersion stores d's CardVersion.
func (tx *Tx) SaveCardVersion(d Delegation) error {
	return tx.exec(`UPDATE delegations SET cards = $2 WHERE id = $1`, d.ID, d.CardVersion)
}

// CloseDelegation stops those of a delegation's tasks that have not ended, and deletes the results of the others.
// Nothing of it reaches the parent afterwards. The parent must be locked.
func (tx *Tx) CloseDelegation(id int64) error {
	running, err := queryAll(tx.Queries, scanValue[int64], `SELECT conversation FROM tasks
		WHERE delegation = $1 AND ended_at IS NULL ORDER BY conversation`, id)
	if err != nil {
		return err
	}
	for _, task := range running {
		if err := tx.StopTask(task); err != nil {
			return err
		}
	}
	if err := tx.exec(`UPDATE tasks SET result = '{}' WHERE delegation = $1`, id); err != nil {
		return err
	}
	return tx.exec(`UPDATE delegations SET closed_at = $2 WHERE id = $1 AND closed_at IS NULL`, id, millis(tx.now))
}

// restartDelegations gives the tasks that were started in the future their usual time from now.
func (tx *Tx) restartDelegations() error {
	return tx.exec(`UPDATE delegations SET started_at = $1
		WHERE id IN (SELECT id FROM delegations WHERE closed_at IS NULL AND started_at > $1 {skip})`, millis(tx.now))
}
