package approvals

import (
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/store"
)

// WaitKind is the wait of a bot's turns for approval. It implements [waits.Kind] and [waits.PressHandler].
type WaitKind struct{ Bot *bots.Bot }

// Pending returns the wait for a conversation's pending approval, or nil.
func (k WaitKind) Pending(tx *store.Tx, c store.Conversation) (*waits.Wait, error) {
	pending, err := tx.PendingApprovalsIn(c)
	if err != nil || len(pending) == 0 {
		return nil, err
	}
	a := pending[0]
	if a.Damaged { // the turn sets it aside when it next runs
		return nil, tx.Wake(c.ID)
	}
	reminder := func(person chat.UserID, language chat.Language) string {
		lines := []string{queuedBehindApproval.In(language, a.Tool, i18n.FormatTime(a.Expires))}
		if mayDecide(k.Bot, a, person) {
			lines = append(lines, youMayAnswer.In(language, a.ID, a.ID))
		}
		if person == a.Requester {
			lines = append(lines, youMayStop.In(language))
		}
		return i18n.Lines(lines...)
	}
	return &waits.Wait{Since: a.Created, Reminder: reminder}, nil
}

// Close withdraws a conversation's pending approvals.
func (k WaitKind) Close(tx *store.Tx, c store.Conversation) error { return withdrawAll(tx, k.Bot, c) }

// HandlePress acts on a press of a card's Approve or Deny button.
func (k WaitKind) HandlePress(tx *store.Tx, p chat.Press) (toast string, err error) {
	action, id, _ := strings.Cut(p.Action, ":")
	if id == "" || (action != approveAction && action != denyAction) {
		return "", store.ErrNotFound
	}
	answer := Answer{
		ID:      id,
		Approve: action == approveAction,
		Pressed: true,
		Message: chat.Message{ID: p.Message, Chat: p.Chat, Sender: p.Person},
	}
	return HandleAnswer(tx, k.Bot, answer, k.Bot.Language(""))
}
