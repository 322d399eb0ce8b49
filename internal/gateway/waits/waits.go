// Package waits is what all reasons for a turn to wait have in common.
//
// A turn waits when its agent returns a deadline, as it does for a pending approval or for a tool that returns a wait,
// or when its model is down. The turn then stays open but gives up its worker and its lease, and the deadline becomes
// its conversation's due time. Any commit that wakes the conversation ends the wait early. Either way
// the turn runs again from its transcript, and whatever made it wait checks whether to wait longer.
//
// A [Kind] adds what is particular to one reason for waiting: it keeps its own state, says what it is
// waiting for, and cleans up. To add a kind, implement it in a package of its own and list it where
// the gateway builds each bot's [Set].
package waits

import (
	"context"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// Kind is one reason for which a bot's turns can wait. Its methods are called with the conversation locked.
type Kind interface {
	// Pending returns the wait of this kind that holds up a conversation's open turn, or nil.
	Pending(tx *store.Tx, c store.Conversation) (*Wait, error)
	// Close ends a conversation's open waits of this kind, because its turn is ending.
	// It does nothing if there are none.
	Close(tx *store.Tx, c store.Conversation) error
}

// PressHandler is a [Kind] whose waits show cards with buttons.
type PressHandler interface {
	// HandlePress acts on a press and returns a few words for the person who pressed. It returns
	// [store.ErrNotFound], having written nothing, if the button is not one of its own or has no meaning any more.
	HandlePress(tx *store.Tx, p chat.Press) (toast string, err error)
}

// CardPoster is a [Kind] that posts its card only when the turn begins to wait, so that the card stands below the turn's text.
type CardPoster interface {
	// PostCard posts the card of a conversation's wait. It is called each time that the turn gives up its
	// worker, and does nothing if there is no wait, or its card is up to date.
	PostCard(tx *store.Tx, c store.Conversation, place Place) error
}

// Wait describes an open wait to the people whose messages queue behind it.
type Wait struct {
	Since time.Time
	// HoldsUpEveryone is set if other people's requests could not be answered meanwhile either.
	// Those that come during any other wait move to side conversations.
	HoldsUpEveryone bool
	// Reminder returns the Markdown that tells a person why their message must wait, and what they can do about it.
	// It returns "" for a person who knows already.
	Reminder func(person chat.UserID, language chat.Language) string
}

// Turn is a running turn, as seen by code that may make it wait.
type Turn interface {
	// CanWait is false for a stateless turn, which has no chat to ask in and cannot be resumed.
	CanWait() bool
	Conversation() store.Conversation
	// Request returns the latest of the messages that the turn answers.
	Request() chat.Message
	Language() chat.Language
	// Place returns where the turn's cards go.
	Place() Place
	Read(ctx context.Context) store.Queries
	// WriteUnlessStopped runs fn in a transaction that is fenced by the turn's lease. It fails if the turn has been stopped.
	WriteUnlessStopped(ctx context.Context, fn func(*store.Tx) error) error
}
