package bots

import (
	"context"
	"errors"
	"time"

	"gatewayd/internal/chat"
)

// membersTimeout bounds asking the platform who is in a group.
const membersTimeout = 10 * time.Second

// CanAnswerCards reports whether a sender is a person in the chat, and so can press a card's buttons.
func (b *Bot) CanAnswerCards(sender chat.Person) bool { return !sender.IsBot && !b.IsGuest(sender.ID) }

// HasAnyMember reports whether the platform confirms that one of the people is in a group. It returns false with any error.
// It calls the platform, so it must not run inside a transaction.
func (b *Bot) HasAnyMember(ctx context.Context, group chat.ChatID, people ...chat.UserID) (bool, error) {
	finder, ok := b.Adapter.(chat.MemberFinder)
	if !ok {
		return false, errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(ctx, membersTimeout)
	defer cancel()
	members, err := finder.FindMembers(ctx, group, people...)
	return err == nil && len(members) > 0, err
}
