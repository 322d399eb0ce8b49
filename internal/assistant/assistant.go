// Package assistant describes what an assistant keeps beyond one turn: facts, earlier talk and
// scheduled jobs. The store holds them and decides who sees them; tools and commands ask it.
package assistant

import (
	"errors"
	"time"
)

var (
	// ErrNotFound means that there is no such thing, or none that the asker may know of.
	ErrNotFound = errors.New("not found")
	// ErrForbidden means that the asker may not change this scope from where they are.
	ErrForbidden = errors.New("not allowed")
	// ErrFull means that something must be removed before more is kept.
	ErrFull = errors.New("the limit is reached")
)

// Caller is who asks, and where. Whatever they are given is seen by everyone in that chat.
type Caller struct {
	Bot          string
	Conversation int64
	Epoch        int64 // of the turn's lease on Conversation; zero outside a leased turn
	Chat         string
	Direct       bool // only one person and the bot are in the chat
	Person       string
	Name         string // of Person, if it is known
	Admin        bool
	Guest        bool // Person asks from outside, in a chat that is other people's
}

// InOwnDirectChat reports whether the asker is in a direct chat of their own, where what is theirs alone may be shown.
func (a Caller) InOwnDirectChat() bool { return a.Direct && !a.Guest }

// Scope says where a fact is known.
type Scope string

// The scopes.
const (
	Personal Scope = "person"   // in one person's direct chats, and only there is it written
	InChat   Scope = "chat"     // in one chat, with all its topics
	Shared   Scope = "everyone" // in all of a bot's chats; only admins write it
)

// Fact is one thing remembered.
type Fact struct {
	ID     int64
	Scope  Scope
	Text   string
	Person string // who wrote it
	Author string // their name or, failing that, their id
	At     time.Time
}

// Search asks for the messages that hold all of some words, in any letter case.
type Search struct {
	Words  []string
	Before time.Time // zero for no bound
	Limit  int
}

// Found is the outcome of a [Search].
type Found struct {
	Messages []Message // newest first
	// Partial means that the chat has older talk than a search looks through.
	Partial bool
}

// Message is one message of earlier talk.
type Message struct {
	At      time.Time
	ByBot   bool
	Person  string // the id of whoever wrote it; empty if ByBot
	Speaker string // empty in a direct chat
	Text    string
}
