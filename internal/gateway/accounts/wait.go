package accounts

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/store"
)

// WaitKind is the wait of a bot's turns for a person to answer a connection card.
// It implements [waits.Kind] and [waits.PressHandler].
type WaitKind struct{ Bot *bots.Bot }

// Pending returns the wait for a conversation's operation, if its card is shown and can still be answered.
func (k WaitKind) Pending(tx *store.Tx, c store.Conversation) (*waits.Wait, error) {
	o, err := openOperationIn(tx, k.Bot, c.ID)
	if err != nil || o == nil {
		return nil, err
	}
	if !o.AcceptsInput() || !isPosted(o.Cards[0]) {
		return nil, nil
	}
	reminder := func(_ chat.UserID, language chat.Language) string {
		return queuedBehindOperation.In(language, i18n.FormatTime(o.Deadline))
	}
	return &waits.Wait{Since: o.Created, Reminder: reminder}, nil
}

// Close settles a conversation's open operation as stopped.
func (k WaitKind) Close(tx *store.Tx, c store.Conversation) error {
	o, err := openOperationIn(tx, k.Bot, c.ID)
	if err != nil || o == nil {
		return err
	}
	o.Settle(connections.Stopped)
	return saveAndShow(tx, k.Bot, o)
}
