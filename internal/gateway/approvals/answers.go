package approvals

import (
	"errors"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// Answer is a person's word on an approval, given in a chat.
type Answer struct {
	ID      string // empty for the only one that is open there
	Approve bool
	// Message has the person and the chat. For a click, its ID is the card's.
	Message chat.Message
}

// HandleAnswer acts on an answer by button or by command, under one rule for both, and returns what to tell the person.
func HandleAnswer(tx *store.Tx, bot *bots.Bot, answer Answer, language chat.Language) (string, error) {
	person := answer.Message.Sender
	found, err := candidates(tx, bot, answer)
	if len(found) == 1 {
		language = found[0].Language
	}
	switch {
	case err != nil:
		return "", err
	case person.IsBot || !bot.IsApprover(person.ID):
		return notApprover.In(language), nil
	case len(found) == 0:
		return notHere.In(language), nil
	case len(found) > 1:
		return ambiguous.In(language), nil
	}
	switch err := Decide(tx, bot, found[0], answer.Approve, person); {
	case errors.Is(err, ErrSettled):
		return alreadySettled.In(language), nil
	case answer.Approve:
		return approved.In(language), err
	default:
		return denied.In(language), err
	}
}

// candidates returns the approvals that an answer can mean. One without an id
// cannot mean a request that was made after it was written.
func candidates(tx *store.Tx, bot *bots.Bot, answer Answer) (found []store.Approval, err error) {
	m := answer.Message
	if answer.ID == "" {
		found, err = tx.PendingApprovals(bot.Name)
		found = slices.DeleteFunc(found, func(a store.Approval) bool {
			return a.Created.After(m.Created) || m.Chat == a.Cards[0].Chat && m.Thread != a.Cards[0].Thread
		})
	} else if a, err := tx.Approval(strings.ToLower(answer.ID)); err == nil && a.Bot == bot.Name {
		found = append(found, a)
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}

	card, cardErr := tx.SentMessage(bot.Name, m.ID)
	if cardErr != nil && !errors.Is(cardErr, store.ErrNotFound) {
		return nil, cardErr
	}
	return slices.DeleteFunc(found, func(a store.Approval) bool {
		own := slices.IndexFunc(a.Cards, func(to chat.Address) bool { return to.User == m.Sender.ID })
		return m.Chat != a.Cards[0].Chat && (own < 0 || !m.Direct && card.ReplyKey != cardKey(a, own))
	}), err
}

// Remind tells the sender of a message that is about to join c's queue if an approval
// holds that queue up. Each person is told once for each approval.
func Remind(tx *store.Tx, bot *bots.Bot, c store.Conversation, m chat.Message) error {
	pending, err := tx.PendingApprovalsIn(c)
	if err != nil || len(pending) == 0 {
		return err
	}
	a := pending[0]
	if told, err := tx.HasWaiting(c.ID, m.Sender.ID, a.Created); err != nil || told {
		return err
	}
	language := bot.Language(c.Language)
	said := []string{heldUp.In(language, a.Tool, i18n.FormatTime(a.Expires))}
	if bot.IsApprover(m.Sender.ID) {
		said = append(said, youMayAnswer.In(language, a.ID, a.ID))
	}
	if m.Sender.ID == a.Requester {
		said = append(said, youMayStop.In(language))
	}
	return bot.Outbox.Post(tx, c.ID, chat.Reply{To: m.ReplyAddress(), Language: language, Text: i18n.Lines(said...)})
}
