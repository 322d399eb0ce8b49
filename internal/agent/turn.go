package agent

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/agent/moderator"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// Turn is everything that [Agent.Run] needs to run one turn.
type Turn struct {
	Journal
	Account  Account
	Approver Approver
	Progress Progress
	// Moderator, if set, cleans every prompt and checks tool results and answers. The caller has it check the requests.
	Moderator *moderator.Moderator

	// Texts, if set, may hold texts of the conversation's earlier prompts. Otherwise each run begins with an empty cache.
	Texts *llm.TextCache

	Scope tools.Scope
	// KeyPrefix keeps the keys of tool calls unique in a turn that belongs to no conversation.
	KeyPrefix string
	// Prompt is added to the agent's system prompt.
	Prompt string
	// Model names the model that was chosen for the conversation. Empty means the agent's default.
	Model string
	// TimeLeft, if set, ends the turn as out of time sooner than the agent's own timeout would.
	TimeLeft *time.Duration
	// Watched means that a person follows each step as it happens.
	Watched bool
	// WaitsForModel means that the caller can make the turn wait after an [Ending] with an Outage.
	WaitsForModel bool
	Log           *zap.Logger
}

// Journal reads and extends the transcript of a turn's conversation.
type Journal interface {
	// Entries returns the recent transcript, which ends with the open turn.
	Entries() []transcript.Entry
	// WholeText returns the text of the result with this id, including any part that was trimmed from it.
	WholeText(ctx context.Context, id transcript.ID, result *transcript.Result) string
	// Append commits entries to the transcript.
	Append(ctx context.Context, entries ...transcript.Entry) error
	// Collect appends the messages that have arrived for this turn. The returned context, which
	// may be nil, ends when a later message arrives that should interrupt the model call.
	Collect(ctx context.Context) (interrupt context.Context, err error)
	// KeepShownText appends what a person has read of a model call that will not finish, if they have read any.
	KeepShownText(ctx context.Context, cut transcript.Cut) error
}

// Account counts a turn's tokens, and refuses a model call with an [OverBudget].
type Account interface {
	llm.Account
	// ForClosing returns the account of the call for a closing answer, which may go a little beyond the budgets.
	ForClosing() Account
}

// Approver asks a person whether a tool call may run.
type Approver interface {
	// Approve requests approval the first time that it sees a key. Later calls report the state of that request.
	Approve(ctx context.Context, request ApprovalRequest) (Approval, error)
	// HasAsked reports whether Approve has seen a key, and so needs no description.
	HasAsked(ctx context.Context, key string) (bool, error)
}

// ApprovalRequest is a tool call that needs approval.
type ApprovalRequest struct {
	// Key identifies the call across restarts.
	Key  string
	Call transcript.Call
	// ByAsker means that the person who asked decides, and not an approver.
	ByAsker bool
	// Description is nil if the tool gives none.
	Description *tools.Description
	// Discloses means that the call could leave something private where a group can read it.
	Discloses bool
}

// Approval is the state of a request for approval. Exactly one of its fields is set.
type Approval struct {
	// ApprovedBy is the person who approved the call.
	ApprovedBy string
	// PendingUntil is the deadline of a request that nobody has answered yet.
	PendingUntil time.Time
	// Refusal tells the model why the call may not run.
	Refusal string
}

// Progress is told what a turn is doing. Its methods must not block.
type Progress interface {
	// SetText receives all that the model has written so far of its current answer.
	SetText(text string)
	// SetTool receives the name of the tool that is running, or "" when none is.
	SetTool(tool string)
}

// Ending says why [Agent.Run] returned: the turn is over, or it must wait. If the turn
// is over, the caller commits Answer and End together with the reply.
type Ending struct {
	// WaitUntil, if set, means that the turn is still open and must be run again by that time at the latest.
	WaitUntil time.Time

	// Answer is the model's final answer. Its Assistant is nil if the model gave none, or wrote all of it in earlier rounds.
	Answer  transcript.Entry
	End     transcript.End
	Remarks []Remark
	// Blocked is set if moderation has dropped the model's last answer, or refused the whole turn.
	Blocked *transcript.Moderation
	// Outage is set if the turn failed because its model is down. The caller may then run it again later instead of ending it.
	Outage *llm.Outage
}

// Remark is something that the person should know about how an answer came about.
type Remark int

// The remarks.
const (
	ImagesUnseen     Remark = iota + 1 // no model could look at the turn's images
	HistoryShortened                   // older messages did not fit and had no summary
	HistorySetAside                    // the model refused an earlier turn, which it is no longer shown
	NothingAdded                       // the model ended the turn without an answer, even when it was asked for one
)

// The causes of a turn that ends as [transcript.Compressed] with no new summary.
const (
	NothingToCompress = "nothing_to_gain"
	CompressionFailed = "no_summary"
)
