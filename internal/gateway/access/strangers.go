package access

import (
	"cmp"
	"crypto/rand"
	"errors"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// These limits keep strangers from flooding a chat, their own or an admin's.
const (
	// refusalInterval is how often one stranger is told that they have no access.
	refusalInterval = 24 * time.Hour
	// maxAskedPerHour bounds the strangers whom a bot's admins are asked about.
	maxAskedPerHour = 20
	// maxAdminsAsked bounds the admins who get a card about one stranger.
	maxAdminsAsked = 10
)

var (
	refusal = i18n.Phrase{
		English: "Sorry, you are not on this bot's allow-list. To be let in, give its operator your id: `%s`",
		Chinese: "抱歉，你不在这个机器人的使用名单中。如需开通，请把你的 ID 发给管理员：`%s`",
	}
	welcome = i18n.Phrase{
		English: "You have been let in. What can I do for you?",
		Chinese: "你已获得使用权限。有什么可以帮你？",
	}
)

// RefuseStranger answers a direct message from someone without access, at most once a day, and
// asks the admins whether to let them in. Once an admin has said no, no admin is asked again.
func RefuseStranger(tx *store.Tx, bot *bots.Bot, m chat.Message, language chat.Language) error {
	record, err := lockRecord(tx, bot, m.Sender.ID)
	if err != nil {
		return err
	}
	if tx.Now().Sub(record.RefusalSentAt).Abs() < refusalInterval {
		return nil
	}
	record.Name = cmp.Or(m.Sender.Name, record.Name)
	record.RefusalSentAt = tx.Now()
	if record.State == store.Stranger {
		if err := askAdmins(tx, bot, &record); err != nil {
			return err
		}
	}
	if err := tx.SaveAccessRecord(record); err != nil {
		return err
	}
	if err := tx.Audit(store.AuditRecord{Bot: bot.Name, Action: "admission.refused", Subject: string(record.Person)}); err != nil {
		return err
	}
	return bot.Outbox.Post(tx, 0, chat.Reply{To: m.ReplyAddress(), Language: language, Text: refusal.In(language, record.Person)})
}

// askAdmins sends the admins a card about a stranger and notes that in the record, unless the hour's limit is reached.
func askAdmins(tx *store.Tx, bot *bots.Bot, record *store.AccessRecord) error {
	asked, err := tx.CountAccessRequests(bot.Name, tx.Now().Add(-time.Hour))
	if err != nil || asked >= maxAskedPerHour {
		return err
	}
	record.AdminsAskedAt = tx.Now()
	record.Cards = nil
	admins := bot.Config.Admins
	for _, admin := range admins[:min(len(admins), maxAdminsAsked)] {
		record.Cards = append(record.Cards, chat.UserID(admin))
	}
	return postCards(tx, bot, *record)
}

// Decide lets a person in, or keeps them out from now on, on behalf of an admin. Keeping them
// out also ends their open work. Neither has any effect on someone whom the configuration lets in.
func Decide(tx *store.Tx, bot *bots.Bot, person chat.UserID, allow bool, by chat.UserID) error {
	if allow {
		return saveDecision(tx, bot, person, store.Admitted, by)
	}
	if err := saveDecision(tx, bot, person, store.Declined, by); err != nil {
		return err
	}
	return endWorkOf(tx, bot, person)
}

// saveDecision stores a person's new state and shows it on the admins' cards. It does nothing if the state is the same.
func saveDecision(tx *store.Tx, bot *bots.Bot, person chat.UserID, state store.AccessState, by chat.UserID) error {
	record, err := lockRecord(tx, bot, person)
	if err != nil || record.State == state {
		return err
	}
	record.State = state
	record.DecidedBy = by
	if state == store.Admitted && !record.RefusalSentAt.IsZero() { // they were refused, so they are waiting to hear
		record.RefusalSentAt = time.Time{}
		language, err := bot.LanguageFor(tx.Queries, person, "")
		if err != nil {
			return err
		}
		reply := chat.Reply{To: chat.Address{User: person, Direct: true}, Language: language, Text: welcome.In(language)}
		if err := bot.Outbox.Post(tx, 0, reply); err != nil {
			return err
		}
	}
	if err := tx.SaveAccessRecord(record); err != nil {
		return err
	}
	if err := postCards(tx, bot, record); err != nil {
		return err
	}
	return tx.Audit(store.AuditRecord{Bot: bot.Name, Person: by, Action: "admission." + string(state), Subject: string(person)})
}

// lockRecord locks and returns a person's access record. Someone who has none gets a new one, not yet saved, as a stranger.
func lockRecord(tx *store.Tx, bot *bots.Bot, person chat.UserID) (store.AccessRecord, error) {
	record, err := tx.LockAccessRecord(bot.Name, person)
	if errors.Is(err, store.ErrNotFound) {
		return store.AccessRecord{Bot: bot.Name, Person: person, ID: rand.Text(), State: store.Stranger}, nil
	}
	return record, err
}
