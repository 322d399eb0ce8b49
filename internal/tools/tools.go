// Package tools defines what an agent can do. Each family of tools is a subpackage.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// Tool is one thing that an agent can do. It is safe for concurrent use.
type Tool interface {
	Spec() Spec
	// Run returns promptly once ctx ends. A failure is a Result like any other,
	// worded so that the model can act on it.
	Run(ctx context.Context, call Call) Result
}

// Source supplies tools that can appear and disappear, such as an MCP server's. It is safe for concurrent use.
type Source interface {
	// Tools returns the tools that are available now. It waits, briefly, only for a server that is just starting.
	Tools(ctx context.Context, scope Scope) []Tool
	// Await waits, for a bounded time, for a tool that is not available now. It returns
	// false at once if the name cannot belong to this source.
	Await(ctx context.Context, scope Scope, name string) (Tool, bool)
}

// Spec describes a tool to the model and to the agent.
type Spec struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments object
	Traits      Traits
	// Index lists, for the system prompt, the things that the tool can open by name.
	Index []IndexItem
	// Server is set for a tool that is not built in.
	Server Server
	// Approval means that a person must approve each call.
	Approval bool
	// AskerApproves means that the approval is given by the person who asked, and not by one of the bot's approvers.
	AskerApproves bool
	// Describe, if set, says in plain words what a call would do, for the card that asks for approval. It changes nothing.
	// If it returns a Result instead, nobody is asked: a failure ends the call, and after a [Wait] Describe is called again.
	Describe func(ctx context.Context, call Call) (Description, *Result)
	// NotForTasks keeps the tool from every turn that is a task.
	NotForTasks bool
	// ServesBot, if set, reports whether the tool can work for a bot. The turns of other bots are not offered it.
	ServesBot func(bot string) bool
	// Exempt, if set, reports whether a call needs no approval even though Approval is set.
	Exempt func(arguments json.RawMessage) bool
	// OnlyReads, if set, reports whether a call changes nothing even though the tool is not ReadOnly.
	OnlyReads func(arguments json.RawMessage) bool
	// Target returns the destination of a call, for a tool with the Sends trait. Nil means the current chat.
	Target func(arguments json.RawMessage) string
}

// Server describes the MCP server that offers a tool.
type Server struct {
	Name string
	// Description is the operator's. The description of each of the server's tools begins with it.
	Description string
	// Instructions are the server's own advice on using its tools.
	Instructions string
}

// NeedsApproval reports whether a person must approve the call with these arguments.
func (s Spec) NeedsApproval(arguments json.RawMessage) bool {
	return s.Approval && (s.Exempt == nil || !s.Exempt(arguments))
}

// Traits are what a tool declares about itself. The zero value is the most cautious.
type Traits struct {
	// ReadOnly tools change nothing.
	ReadOnly bool
	// Idempotent tools may run again when a crash left their outcome unknown.
	Idempotent bool
	// Recovers is set for tools that run again after a crash, with [Call.Interrupted] set, and work out for themselves what is left to do.
	Recovers bool
	// Poller tools are meant to be called again with the same arguments until something changes.
	Poller bool
	// Sends is set for tools that send a message to people.
	Sends bool
	// Stores is set for tools that leave something where the chat's later turns can read it, such as a file in the workspace.
	Stores bool
}

// Call is one use of a tool.
type Call struct {
	// Key is unique among all calls, and the same when a call runs again after a crash.
	Key       string
	Arguments json.RawMessage // a JSON object
	Scope     Scope
	// Resumed is the ID of the [Wait] that this call last returned, and empty at first.
	Resumed string
	// Interrupted means that an earlier run of this call was cut off, and may have had its effect.
	Interrupted bool
	// Started is when the call first ran. It is set only if that was an earlier run.
	Started time.Time
	// Mask, if set, removes personal data. The toolbox applies it to the result, before a cut could split a number.
	Mask func(string) string
	// Memory is empty when the call begins. A tool that reads a large input grows it as it reads. The toolbox sets and releases it.
	Memory *memlimit.Share
}

// Scope says on whose behalf, and where, a turn runs.
type Scope struct {
	Bot          string
	Conversation int64
	Epoch        int64 // of the turn's lease, which fences what a tool stores; zero if it has none
	Chat         string
	Thread       string
	Direct       bool   // only one person and the bot are in the chat
	User         string // whose turn it is
	UserName     string // empty if it is not known
	Message      string // the id of the platform's message that the turn answers, if any
	Admin        bool   // User administers the bot
	Guest        bool   // User is not a member of the chat, as when the operator posts to it
	Unattended   bool   // no person started the turn or is watching it
	// Task means that the turn is a task: it works for User, and its answer goes to the conversation that started it.
	Task bool
	// ParentAccess is set in a task that runs as another agent. It holds the rules of the agent that started it, which apply too.
	ParentAccess AccessRules
	// Delegator is nil in a turn that cannot start tasks.
	Delegator Delegator
	// Zone is User's time zone: the one that they chose, or else the gateway's. The gateway always sets it.
	Zone *time.Location
	// ZoneChosen means that User chose Zone.
	ZoneChosen bool
	// LookUpDepartments serves [Scope.Departments]. If it is nil, User is in none.
	LookUpDepartments func(context.Context) ([]string, error)
	// Language is the one in which the gateway speaks to User.
	Language chat.Language
	// SharedGroup means that the chat is a group whose members share one conversation.
	SharedGroup bool
	// AnswersInChat means that User wants the answer in the group, even if it uses what was read with their own rights.
	AnswersInChat bool
	// Workspace is the absolute path of the conversation's folder. It may not exist yet.
	Workspace string
	// Disk holds the limits on writing to the workspace. Open the workspace through it in order to write there.
	Disk *workspace.Disk
	// Documents decodes PDF and Office files. If it is nil, they count as binary.
	Documents DocumentReader
	// SavedFiles lists the files that the gateway has saved for this conversation. It is nil unless the workspace is shared.
	SavedFiles func(context.Context) ([]string, error)
}

// OpenWorkspace opens the workspace without the attachments and outputs of other conversations.
// Use it for every path that a model names. The caller closes the result.
func (s Scope) OpenWorkspace(ctx context.Context) (workspace.Dir, error) {
	dir, err := s.Disk.Open(s.Workspace)
	return s.Restrict(ctx, dir), err
}

// Restrict leaves the attachments and outputs of other conversations out of the open workspace.
func (s Scope) Restrict(ctx context.Context, dir workspace.Dir) workspace.Dir {
	if s.SavedFiles == nil {
		return dir
	}
	return dir.Restrict(func() ([]string, error) { return s.SavedFiles(ctx) })
}

// Departments returns the ids of User's departments and of those above them. It may wait for the platform,
// so call it only where a right depends on the answer. After an error they are unknown, which is not the same as none.
func (s Scope) Departments(ctx context.Context) ([]string, error) {
	if s.LookUpDepartments == nil {
		return nil, nil
	}
	return s.LookUpDepartments(ctx)
}

// Caller returns who asks, and where, in the form that the store takes.
func (s Scope) Caller() assistant.Caller {
	return assistant.Caller{
		Bot: s.Bot, Conversation: s.Conversation, Epoch: s.Epoch, Chat: s.Chat, Direct: s.Direct,
		Person: s.User, Name: s.UserName, Admin: s.Admin, Guest: s.Guest,
	}
}

// Result is the outcome of a call, as the model will see it.
type Result struct {
	Text string
	// Failed means that the tool could not do what was asked. An unwelcome answer,
	// such as a non-zero exit or no match, is not a failure.
	Failed bool
	// Throttled means that the remote service limited the rate of calls, so the same call may work later.
	Throttled bool
	Images    []transcript.Image
	// Send names files, relative to the workspace, that the gateway delivers to the chat.
	// They are queued in the same commit as the result.
	Send []string
	// Provenance names the people whom Text quotes and the files that were saved for this result, so that erasure finds them.
	Provenance transcript.Provenance
	// Personal means that Text was read with the asker's own rights. In a group, no later turn is shown it,
	// the files in Provenance are deleted when the turn ends,
	// and the turn's answer goes to the asker's direct chat unless ChatMaySee is set.
	Personal bool
	// ChatMaySee means that everyone in the chat could read the same for themselves, as with the chat's own history.
	ChatMaySee bool
	// Loaded names the tools that the call took from the agent's index.
	Loaded []string
	// Wait, if set, means that the call has no result yet.
	Wait *Wait
	// WaitOver means that a resumed call is about to change something. The agent records that the wait has
	// ended and runs the call again without Resumed, so that a later crash is not taken for more waiting.
	WaitOver bool
}

// Wait makes a turn give up its worker until it is woken or the deadline passes. The agent
// then runs the call again, with the same Key and with Resumed set to ID.
type Wait struct {
	ID       string
	Deadline time.Time
}

// Failure returns a failed Result with a formatted text.
func Failure(format string, args ...any) Result {
	return Result{Text: fmt.Sprintf(format, args...), Failed: true}
}
