package access

import (
	"fmt"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// The kinds of action on the admins' card. The id of each is that of an access record.
const (
	AllowAction = "admit"
	DenyAction  = "decline"
)

var (
	questionTitle = i18n.Phrase{English: "Let this person in?", Chinese: "是否允许此人使用？"}
	strangerWrote = i18n.Phrase{
		English: "%s wrote to the bot, and is not on its allow-list.",
		Chinese: "%s 给机器人发了消息，但不在使用名单中。",
	}
	orType       = i18n.Phrase{English: "You can also type `/admit %s`.", Chinese: "也可以发送 `/admit %s`。"}
	allowLabel   = i18n.Phrase{English: "Approve", Chinese: "批准"}
	denyLabel    = i18n.Phrase{English: "Deny", Chinese: "拒绝"}
	revokeLabel  = i18n.Phrase{English: "Revoke", Chinese: "撤销"}
	allowedTitle = i18n.Phrase{English: "Let in", Chinese: "已允许"}
	deniedTitle  = i18n.Phrase{English: "Kept out", Chinese: "已拒绝"}
	allowedBy    = i18n.Phrase{English: "%s was let in by %s.", Chinese: "%s 已由 %s 允许使用。"}
	deniedBy     = i18n.Phrase{English: "%s is kept out, by %s.", Chinese: "%s 已由 %s 拒绝使用。"}
)

// postCards sends each admin in the record a card about its person. Once there is a decision, it overwrites those cards instead.
// An admin who has never written to the bot gets the card in the language of the person whom it is about.
func postCards(tx *store.Tx, bot *bots.Bot, record store.AccessRecord) error {
	strangersLanguage, err := tx.LanguageOf(bot.Name, record.Person)
	if err != nil {
		return err
	}
	decider, err := deciderOf(tx.Queries, record)
	if err != nil {
		return err
	}
	for _, admin := range record.Cards {
		language, err := bot.LanguageFor(tx.Queries, admin, strangersLanguage)
		if err != nil {
			return err
		}
		reply := chat.Reply{To: chat.Address{User: admin, Direct: true}, Language: language, Card: card(record, decider, language)}
		key := fmt.Sprintf("admission/%s/%d/%s", record.ID, record.AdminsAskedAt.UnixMilli(), admin)
		if record.State == store.Stranger {
			reply.Key = key
		} else {
			reply.Replaces = key
		}
		if err := bot.Outbox.Post(tx, 0, reply); err != nil {
			return err
		}
	}
	return nil
}

// deciderOf returns who decided about a record, with their name if that is stored.
func deciderOf(q store.Queries, record store.AccessRecord) (chat.Person, error) {
	bot := record.Bot
	if record.DecidedBy.IsOperator() { // the names of operators are in the web chat's directory
		bot = chat.Web
	}
	name, err := q.Name(bot, string(record.DecidedBy))
	return chat.Person{ID: record.DecidedBy, Name: name.Text}, err
}

func card(record store.AccessRecord, decider chat.Person, language chat.Language) *chat.Card {
	who := i18n.Who(chat.Person{ID: record.Person, Name: record.Name})
	button := func(label i18n.Phrase, tone chat.Tone, kind string) chat.Button {
		return chat.Button{Label: label.In(language), Tone: tone, Action: kind + ":" + record.ID}
	}
	switch record.State {
	case store.Admitted:
		return &chat.Card{
			Title:   allowedTitle.In(language),
			Tone:    chat.Good,
			Text:    allowedBy.In(language, who, i18n.Who(decider)),
			Buttons: []chat.Button{button(revokeLabel, chat.Bad, DenyAction)},
		}
	case store.Declined:
		return &chat.Card{
			Title: deniedTitle.In(language),
			Tone:  chat.Bad,
			Text:  deniedBy.In(language, who, i18n.Who(decider)),
		}
	}
	return &chat.Card{
		Title:   questionTitle.In(language),
		Tone:    chat.Attention,
		Text:    i18n.Paragraphs(strangerWrote.In(language, who), orType.In(language, record.Person)),
		Buttons: []chat.Button{button(allowLabel, chat.Good, AllowAction), button(denyLabel, chat.Bad, DenyAction)},
	}
}
