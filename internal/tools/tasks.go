package tools

import "context"

// Goal is what one task is to do.
type Goal struct {
	Goal    string   `json:"goal"`
	Context string   `json:"context,omitempty"`
	Agent   string   `json:"agent,omitempty"`
	Files   []string `json:"files,omitempty"`
}

// Delegator starts tasks for a turn.
type Delegator interface {
	// Delegate starts a task for each goal, unless the same call has started them already. In the
	// foreground it returns a [Wait] until all have ended, and then their results.
	Delegate(ctx context.Context, call Call, goals []Goal, background bool) Result
}

// CanAsk reports whether a card for User can be shown in a chat. A task is unattended, but asks in the chat that it came from.
func (s Scope) CanAsk() bool { return s.Chat != "" && (!s.Unattended || s.Task) }
