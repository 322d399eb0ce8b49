package turns

import (
	"slices"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/damage"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// causeDamaged is the cause of a turn that is set aside, and the reason of a message that is refused, because a row is damaged.
const causeDamaged = "damaged"

var (
	conversationDamaged = i18n.Phrase{
		English: "My record of this conversation was damaged, and I have repaired it. If a request of yours gets no answer, please send it again.",
		Chinese: "这个对话的存储记录已损坏，我已将其修复。如果你的某个请求没有得到回复，请再发一次。",
	}
	messageDamaged = i18n.Phrase{
		English: "My stored copy of a message of yours is damaged, so I have set it aside. Please send it again.",
		Chinese: "你的一条消息在存储中已损坏，我已将其搁置。请再发一次。",
	}
	historyDamaged = i18n.Phrase{
		English: "Part of our earlier conversation is damaged in my storage. I have set it aside and go on without it.",
		Chinese: "我们之前的部分对话在存储中已损坏。我已将其搁置，并在没有这部分内容的情况下继续。",
	}
	turnDamaged = i18n.Phrase{
		English: "My stored record of this request is damaged, so I could not finish it. What tools did stays done.",
		Chinese: "这个请求的存储记录已损坏，我无法完成它。工具已经做过的事不会回退。",
	}
)

// repairConversation repairs the conversation's own row, and releases the conversation to be claimed again at once.
func (t *turn) repairConversation() error {
	return t.commit(func(tx *store.Tx) error {
		// The row is read again under its lock: on PostgreSQL the claim may have compared it with older versions of other rows.
		c, err := tx.Conversation(t.conversation.ID)
		if err != nil {
			return err
		}
		if c.Damaged {
			if err := t.storeRepair(tx, c); err != nil {
				return err
			}
		}
		return tx.Release(c.ID, tx.Now())
	})
}

func (t *turn) storeRepair(tx *store.Tx, c store.Conversation) error {
	d, err := tx.RepairConversation(c)
	if err != nil {
		return err
	}
	repaired, err := tx.Conversation(c.ID)
	if err != nil {
		return err
	}
	if repaired.Turn == 0 {
		if err := t.bot.Waits.CloseAll(tx, repaired); err != nil {
			return err
		}
	}
	to, err := tx.AddressOf(c.ID)
	if err != nil {
		return err
	}
	return damage.Report(tx, t.bot.Log, t.bot.Outbox, d, t.damageNotice(to, conversationDamaged))
}

// refuseDamaged sets a damaged, waiting message aside, and releases the conversation.
func (t *turn) refuseDamaged(item store.InboxItem) error {
	return t.commit(func(tx *store.Tx) error {
		if _, err := tx.Settle(item.ID, store.Refused, causeDamaged); err != nil {
			return err
		}
		notice := t.damageNotice(item.Message.ReplyAddress(), messageDamaged)
		if err := damage.Report(tx, t.bot.Log, t.bot.Outbox, t.damageOf(store.MessageRow, item.ID), notice); err != nil {
			return err
		}
		return t.releaseWithoutTurn(tx)
	})
}

// isDamaged reports whether one of the open turn's own rows is damaged. Such a turn
// cannot go on, since it may have lost its request or the record that a tool has run.
func (t *turn) isDamaged() bool {
	return transcript.OpenTurn(t.entries).Damaged() || slices.ContainsFunc(t.taken, func(item store.InboxItem) bool { return item.Damaged })
}

func damagedEnding() agent.Ending {
	return agent.Ending{End: transcript.End{Outcome: transcript.SetAside, Cause: causeDamaged}}
}

// reportDamage records the damaged rows that the turn has loaded. If one is news, it tells
// the person, unless the turn itself is damaged and will say so when it ends.
func (t *turn) reportDamage() error {
	found := t.loadedDamage()
	if len(found) == 0 {
		return nil
	}
	return t.commit(func(tx *store.Tx) error {
		news := false
		for _, d := range found {
			first, err := damage.Record(tx, t.bot.Log, d)
			if err != nil {
				return err
			}
			news = news || first
		}
		if !news || t.isDamaged() {
			return nil
		}
		return t.bot.Outbox.Post(tx, t.conversation.ID, t.damageNotice(t.Request().ReplyAddress(), historyDamaged))
	})
}

func (t *turn) loadedDamage() []store.Damage {
	var found []store.Damage
	for _, e := range t.entries {
		if e.Damaged {
			found = append(found, t.damageOf(store.EntryRow, int64(e.ID)))
		}
	}
	for _, item := range t.taken {
		if item.Damaged {
			found = append(found, t.damageOf(store.MessageRow, item.ID))
		}
	}
	return found
}

func (t *turn) damageOf(kind store.RowKind, id int64) store.Damage {
	return store.NewDamage(kind, t.bot.Name, t.conversation.ID, id)
}

func (t *turn) damageNotice(to chat.Address, phrase i18n.Phrase) chat.Reply {
	language := t.bot.Language(t.conversation.Language)
	return chat.Reply{To: to, Language: language, Text: phrase.In(language)}
}
