package accounts

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/damage"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var operationDamaged = i18n.Phrase{
	English: "My stored record of an earlier connection card is damaged, so its links and buttons no longer work.",
	Chinese: "之前一张连接卡片的存储记录已损坏，其中的链接和按钮已失效。",
}

// setAside removes a damaged operation from its locked conversation, and says so there.
func setAside(tx *store.Tx, bot *bots.Bot, o store.Operation) error {
	d, err := tx.SetAsideOperation(o)
	if err != nil {
		return err
	}
	c, err := tx.Conversation(o.Conversation)
	if err != nil {
		return err
	}
	to, err := tx.AddressOf(c.ID)
	if err != nil {
		return err
	}
	language := bot.Language(c.Language)
	return damage.Report(tx, bot.Log, bot.Outbox, d, chat.Reply{To: to, Language: language, Text: operationDamaged.In(language)})
}
