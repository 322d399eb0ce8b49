// Package tools defines what an agent can do. Each family of tools is a subpackage.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"gatewayd/internal/transcript"
)

// Tool is one thing that an agent can do. It is safe for concurrent use.
type Tool interface {
	Spec() Spec
	// Run returns promptly once ctx ends. A failure is a Result like any other,
	// worded so that the model can act on it.
	Run(ctx context.Context, call Call) Result
}

// Source supplies tools that come and go. It is safe for concurrent use.
type Source interface {
	// Tools returns those that are there now. It waits only, and briefly, for what is just starting.
	Tools(ctx context.Context, scope Scope) []Tool
	// Await waits, for a bounded time, for a tool that is not there now. It returns
	// false at once if the name could never be one of its own.
	Await(ctx context.Context, scope Scope, name string) (Tool, bool)
}

// Spec describes a tool to the model and to the agent.
type Spec struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments object
	Traits      Traits
	// Index, if any, is listed in the system prompt.
	Index []Offer
	// Approval means that a person must approve each call.
	Approval bool
	// Exempt, if set, picks out the calls that need no approval after all.
	Exempt func(arguments json.RawMessage) bool
	// Target says where a call of a tool that Sends goes. Nil means this chat.
	Target func(arguments json.RawMessage) string
}

// NeedsApproval reports whether a person must approve the call with these arguments.
func (s Spec) NeedsApproval(arguments json.RawMessage) bool {
	return s.Approval && (s.Exempt == nil || !s.Exempt(arguments))
}

// Traits are what a tool declares about itself. The zero value is the most cautious.
type Traits struct {
	// ReadOnly tools change nothing.
	ReadOnly bool
	// Idempotent tools may run again when a crash hid their outcome.
	Idempotent bool
	// Poller tools are meant to be called again with the same arguments until something changes.
	Poller bool
	// Sends is set for tools that put a message in front of people.
	Sends bool
}

// Call is one use of a tool.
type Call struct {
	// Key is unique among all calls, and the same when a call runs again after a crash.
	Key       string
	Arguments json.RawMessage // a JSON object
	Scope     Scope
	// Resumed is the ID of the [Wait] that this call last returned, and empty at first.
	Resumed string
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
	Message      string // that the turn answers, if the platform knows one
	Admin        bool   // User administers the bot
	Guest        bool   // User asks from outside, in a chat that is other people's
	Unattended   bool   // no person started the turn or is watching it
	// Workspace is the absolute path of the conversation's folder. It may not exist yet.
	Workspace string
}

// Result is what the model is told of a call.
type Result struct {
	Text string
	// Failed means that the tool could not do what was asked. An unwelcome answer,
	// such as a non-zero exit or no match, is not a failure.
	Failed bool
	// Throttled means that the other side asked for a pause, so the same call may work later.
	Throttled bool
	Images    []transcript.Image
	// Send names files, relative to the workspace, that the gateway delivers to the chat.
	// They are queued in the same commit as the result.
	Send []string
	// Provenance names the people whom Text quotes and the files that were saved for this result, so that erasure finds them.
	Provenance transcript.Provenance
	// Wait, if set, means that the call has no result yet.
	Wait *Wait
}

// Wait makes a turn give up its worker until it is woken or the deadline passes. The agent
// then runs the call again, with the same Key and with Resumed set to ID.
type Wait struct {
	ID       string
	Deadline time.Time
}

// Failure is a failed Result.
func Failure(format string, args ...any) Result {
	return Result{Text: fmt.Sprintf(format, args...), Failed: true}
}
