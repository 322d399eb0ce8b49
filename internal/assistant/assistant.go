// Package assistant defines what outlasts a turn: remembered facts, searches of earlier messages, and
// scheduled jobs. The store holds them and decides who may see them. Tools and commands use them through it.
package assistant

import (
	"errors"
	"time"
)

var (
	// ErrNotFound means that the fact or job does not exist, or the caller may not see it.
	ErrNotFound = errors.New("not found")
	// ErrForbidden means that the caller may not change this scope from this chat.
	ErrForbidden = errors.New("not allowed")
	// ErrFull means that a fact or job must be removed before another is added.
	ErrFull = errors.New("the limit is reached")
	// ErrJobGone means that a call has added its job already, and the job has since run or been removed.
	ErrJobGone = errors.New("the job has run or been removed")
)

// Caller is who asks, and where. Everyone in that chat sees whatever is returned to the caller.
type Caller struct {
	Bot          string
	Conversation int64
	Epoch        int64 // of the turn's lease on Conversation; zero outside a leased turn
	Chat         string
	Direct       bool // only one person and the bot are in the chat
	Person       string
	Name         string // of Person, if it is known
	Admin        bool
	Guest        bool // Person is not a member of the chat, as when the operator posts to it
}

// InOwnDirectChat reports whether the caller is in their own direct chat, the only place where their personal facts may be shown.
func (c Caller) InOwnDirectChat() bool { return c.Direct && !c.Guest }

// Scope says in which chats the model is shown a fact.
type Scope string

// The scopes.
const (
	ScopePerson   Scope = "person"   // in one person's direct chats; it can be written only from there
	ScopeChat     Scope = "chat"     // in one chat, with all its topics
	ScopeEveryone Scope = "everyone" // in all of a bot's chats; only admins write it
)

// Fact is a short text that the assistant was asked to remember.
type Fact struct {
	ID     int64
	Scope  Scope
	Text   string
	Person string // the id of whoever wrote it
	Author string // that person's name, or their id if the name is unknown
	At     time.Time
}

// Search asks for the messages that contain every one of Words, ignoring case.
type Search struct {
	Words  []string
	Before time.Time // zero for no bound
	Limit  int
	// WithSideConversations includes what other people were answered beside the conversation that their group shares.
	WithSideConversations bool
}

// SearchResult is the outcome of a [Search].
type SearchResult struct {
	Messages []Message // newest first
	// Partial means that the chat has older messages than a search reads.
	Partial bool
}

// Message is an earlier request or answer that a [Search] found.
type Message struct {
	At      time.Time
	ByBot   bool
	Person  string // the id of whoever wrote it; empty if ByBot
	Speaker string // empty in a direct chat
	Text    string
	// Forwarded lists the ids of the people whose messages Text repeats.
	Forwarded []string
}
