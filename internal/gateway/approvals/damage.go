package approvals

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/damage"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// damagedRefusal is what the model is told of a call whose approval was set aside.
const damagedRefusal = "the stored request for approval was damaged, so this call was not run. " +
	"Tell the person, and do not try again unless they ask."

var approvalDamaged = i18n.Phrase{
	English: "My stored request for approval is damaged, so I have withdrawn it and the call will not run.",
	Chinese: "这个审批请求的存储记录已损坏，我已将其撤回，该调用不会执行。",
}

// setAside withdraws a pending approval that is damaged, because nobody can see any more what it would allow.
// A notice takes the place of its card. It returns ErrSettled if a decision came first.
func setAside(tx *store.Tx, bot *bots.Bot, a store.Approval) (store.Approval, error) {
	a.Decision = store.Withdrawn
	first, err := tx.Decide(a)
	if err != nil {
		return a, err
	}
	if !first {
		return a, ErrSettled
	}
	if err := audit(tx, a, ""); err != nil {
		return a, err
	}
	c, err := tx.Conversation(a.Conversation)
	if err != nil {
		return a, err
	}
	language := bot.Language(c.Language)
	notice := chat.Reply{
		To:       a.Cards[0],
		Language: language,
		Replaces: cardKey(a, 0),
		Card:     &chat.Card{Title: notRun.In(language), Text: approvalDamaged.In(language)},
	}
	d := store.Damage{Kind: store.ApprovalRow, Key: a.ID, Bot: a.Bot, Conversation: a.Conversation}
	return a, damage.Report(tx, bot.Log, bot.Outbox, d, notice)
}
