package store

import (
	"time"

	"gatewayd/internal/chat"
)

// Decision is the state of an approval. Every decision but Pending is final.
type Decision string

// The decisions.
const (
	Pending   Decision = "pending"
	Approved  Decision = "approved"
	Denied    Decision = "denied"
	Expired   Decision = "expired"
	Withdrawn Decision = "withdrawn" // its turn ended first
)

// An Approval is a request that a person allow or deny one tool call.
type Approval struct {
	ID           string      `json:"-"` // random
	CallKey      string      `json:"-"`
	Bot          chat.BotID  `json:"-"`
	Conversation int64       `json:"-"`
	Requester    chat.UserID `json:"-"`
	Decision     Decision    `json:"-"`
	DecidedBy    chat.UserID `json:"-"`
	Created      time.Time   `json:"-"`
	Expires      time.Time   `json:"-"`
	// Damaged means that the stored approval cannot be read in full.
	Damaged bool `json:"-"`

	RequesterName string        `json:"requester_name,omitempty"`
	Tool          string        `json:"tool"`
	Arguments     string        `json:"arguments"`
	Language      chat.Language `json:"language"`
	// ByAsker means that the requester decides, and no approver.
	ByAsker bool `json:"by_asker,omitempty"`
	// Title, which is plain text, and Details, which is Markdown, say in the tool's own words what the call would do.
	// If Title is empty, the card shows the arguments.
	Title   string `json:"title,omitempty"`
	Details string `json:"details,omitempty"`
	// Discloses means that the call could leave something private where a group can read it.
	Discloses bool `json:"discloses,omitempty"`
	// Task is the Markdown that names the task that made the call, if a task did.
	Task string `json:"task,omitempty"`
	// Cards says where the approval is shown: first to the requester, then in any approvers' direct chats.
	Cards []chat.Address `json:"cards"`
}

const approvalColumns = `id, call_key, bot, conversation, requester, state, decided_by, created_at, expires_at, body`

func scanApproval(a *Approval) []any {
	return []any{&a.ID, &a.CallKey, &a.Bot, &a.Conversation, &a.Requester, &a.Decision, &a.DecidedBy,
		(*millis)(&a.Created), (*millis)(&a.Expires), jsonColumn{a}}
}

// AddApproval stores a new approval.
func (tx *Tx) AddApproval(a Approval) error {
	return tx.exec(`INSERT INTO approvals (`+approvalColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		a.ID, sanitizeText(a.CallKey), a.Bot, a.Conversation, a.Requester, a.Decision, a.DecidedBy,
		millis(a.Created), millis(a.Expires), jsonColumn{a})
}

// Approval returns the approval with this id.
func (q Queries) Approval(id string) (Approval, error) {
	return queryOne(q, scanApproval, `SELECT `+approvalColumns+` FROM approvals WHERE id = $1`, sanitizeText(id))
}

// ApprovalOf returns the approval of a tool call.
func (q Queries) ApprovalOf(callKey string) (Approval, error) {
	return queryOne(q, scanApproval, `SELECT `+approvalColumns+` FROM approvals WHERE call_key = $1`, sanitizeText(callKey))
}

// PendingApprovals lists a bot's open approvals, oldest first.
func (q Queries) PendingApprovals(bot chat.BotID) ([]Approval, error) {
	return queryAll(q, scanApproval, `SELECT `+approvalColumns+` FROM approvals
		WHERE state = 'pending' AND bot = $1 ORDER BY created_at`, bot)
}

// PendingApprovalsIn lists a conversation's open approvals.
func (q Queries) PendingApprovalsIn(c Conversation) ([]Approval, error) {
	return queryAll(q, scanApproval, `SELECT `+approvalColumns+` FROM approvals
		WHERE state = 'pending' AND bot = $1 AND conversation = $2`, c.Key.Bot, c.ID)
}

// Decide stores a's decision if the approval is still pending, and reports whether it was.
func (tx *Tx) Decide(a Approval) (bool, error) {
	return tx.execChanged(`UPDATE approvals SET state = $2, decided_by = $3 WHERE id = $1 AND state = 'pending'`,
		a.ID, a.Decision, a.DecidedBy)
}
