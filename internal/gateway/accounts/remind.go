package accounts

import (
	"errors"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// Remind tells the sender of a message that is about to join c's queue if an operation
// holds that queue up. Each person is told once for each operation.
func Remind(tx *store.Tx, bot *bots.Bot, c store.Conversation, m chat.Message) error {
	if !slices.Contains(bot.Agent(c.Key.Chat).Config().Tools, connections.Tool) {
		return nil
	}
	o, err := tx.OperationIn(c.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil || !o.Listening() || o.Cards[0].Digest == "" {
		return err
	}
	if told, err := tx.HasWaiting(c.ID, m.Sender.ID, o.Created); err != nil || told {
		return err
	}
	language := bot.Language(c.Language)
	return bot.Outbox.Post(tx, c.ID, chat.Reply{To: m.ReplyAddress(), Language: language, Text: heldUp.In(language, i18n.FormatTime(o.Deadline))})
}
