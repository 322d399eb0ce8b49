package approvals

import (
	"errors"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// Answer is a person's decision on an approval, given in a chat.
type Answer struct {
	// ID is the approval's. Empty means the only approval that is pending in that chat.
	ID      string
	Approve bool
	// Pressed means that the answer is a press of a button.
	Pressed bool
	// Message gives the person and the chat. For a press, its ID is that of the card.
	Message chat.Message
}

// HandleAnswer acts on an answer and returns what to tell the person. Buttons and commands both go through it.
func HandleAnswer(tx *store.Tx, bot *bots.Bot, answer Answer, language chat.Language) (string, error) {
	found, err := candidates(tx, bot, answer)
	if err != nil {
		return "", err
	}
	if len(found) == 1 && !found[0].Damaged {
		language = found[0].Language
	}
	person := answer.Message.Sender
	own := decidedBy(bot, found, person)
	switch {
	case len(own) > 1:
		return ambiguous.In(language), nil
	case len(own) == 1:
	case len(found) > 0 && found[0].ByAsker:
		return notAsker.In(language), nil
	case person.IsBot || !bot.IsApprover(person.ID):
		return notApprover.In(language), nil
	default:
		return noSuchApproval.In(language), nil
	}
	a := own[0]
	err = Decide(tx, bot, a, answer.Approve, person)
	switch {
	case errors.Is(err, ErrSettled):
		return alreadySettled.In(language), nil
	case err != nil:
		return "", err
	case a.Damaged:
		return approvalDamaged.In(language), nil
	case answer.Approve:
		return wordingOf(a).approved.In(language), nil
	}
	return wordingOf(a).denied.In(language), nil
}

// decidedBy returns those of the approvals that a person may decide.
func decidedBy(bot *bots.Bot, all []store.Approval, person chat.Person) []store.Approval {
	return slices.DeleteFunc(slices.Clone(all), func(a store.Approval) bool { return person.IsBot || !mayDecide(bot, a, person.ID) })
}

// AwaitsConfirmation reports whether a call waits for this person, as its asker, to confirm it.
func AwaitsConfirmation(tx *store.Tx, bot *bots.Bot, person chat.UserID) (bool, error) {
	pending, err := tx.PendingApprovals(bot.Name)
	return slices.ContainsFunc(pending, func(a store.Approval) bool { return a.ByAsker && a.Requester == person }), err
}

// candidates returns the approvals that an answer can refer to.
func candidates(tx *store.Tx, bot *bots.Bot, answer Answer) ([]store.Approval, error) {
	var found []store.Approval
	var err error
	if answer.ID == "" {
		found, err = pendingBefore(tx, bot, answer.Message)
	} else {
		found, err = findByID(tx, bot, answer.ID)
	}
	if err != nil {
		return nil, err
	}
	var pressedKey string
	if answer.Pressed && len(found) == 1 {
		pressedKey, err = pressedCardKey(tx, bot, found[0], answer.Message)
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(found, func(a store.Approval) bool {
		return !isAnsweredWhereShown(a, answer.Message, pressedKey)
	}), nil
}

// pressedCardKey returns the reply key of the card that was pressed, or "". A card can be pressed before
// the outbox has recorded that it was sent, so an unknown card counts as the person's own while that is still queued.
func pressedCardKey(tx *store.Tx, bot *bots.Bot, a store.Approval, press chat.Message) (string, error) {
	// The queue is read first, so that a card which is recorded between the two reads is found by one of them.
	var queuedKey string
	if n := ownCard(a, press.Sender.ID); n >= 0 {
		queued, err := tx.IsQueued(bot.Outbox.Pack(a.Conversation, chat.Reply{Key: cardKey(a, n), To: a.Cards[n]}))
		if err != nil {
			return "", err
		}
		if queued {
			queuedKey = cardKey(a, n)
		}
	}
	sent, err := tx.SentMessage(bot.Name, press.ID)
	if errors.Is(err, store.ErrNotFound) {
		return queuedKey, nil
	}
	return sent.ReplyKey, err
}

// ownCard returns the index of the card in a person's direct chat, or -1.
func ownCard(a store.Approval, person chat.UserID) int {
	return slices.IndexFunc(a.Cards, func(to chat.Address) bool { return to.User == person })
}

// pendingBefore returns the pending approvals that a message without an id can mean. It cannot mean
// one that was requested after it was written, or one in another topic of the same chat.
func pendingBefore(tx *store.Tx, bot *bots.Bot, m chat.Message) ([]store.Approval, error) {
	pending, err := tx.PendingApprovals(bot.Name)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pending, func(a store.Approval) bool {
		inOtherTopic := m.Chat == a.Cards[0].Chat && m.Thread != a.Cards[0].Thread
		return a.Created.After(m.Created) || inOtherTopic
	}), nil
}

// findByID returns the bot's approval with this id, or none.
func findByID(tx *store.Tx, bot *bots.Bot, id string) ([]store.Approval, error) {
	a, err := tx.Approval(strings.ToLower(id))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case a.Bot != bot.Name:
		return nil, nil
	}
	return []store.Approval{a}, nil
}

// isAnsweredWhereShown reports whether an answer comes from the chat of the request, or from the direct chat
// of a person who was sent a card. A press does not say whether its chat is direct, so it must be on that card.
func isAnsweredWhereShown(a store.Approval, m chat.Message, pressedKey string) bool {
	if m.Chat == a.Cards[0].Chat {
		return true
	}
	n := ownCard(a, m.Sender.ID)
	if n < 0 {
		return false
	}
	return m.Direct || pressedKey == cardKey(a, n)
}
