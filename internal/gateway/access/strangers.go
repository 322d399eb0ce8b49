package access

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// The kinds of this package's button actions.
const (
	AdmitAction   = "admit"
	DeclineAction = "decline"
)

// Strangers must not be able to flood a chat, their own or an admin's.
const (
	retellAfter     = 24 * time.Hour
	maxAskedPerHour = 20
	maxAdminsAsked  = 10
)

// TurnAway answers a stranger's direct message, once a day, and asks the admins
// whether to let them in. Once an admin has said no, nobody is asked again.
func TurnAway(tx *store.Tx, bot *bots.Bot, m chat.Message) error {
	a, err := load(tx, bot, m.Sender.ID)
	if err != nil || tx.Now().Sub(a.Told) < retellAfter {
		return err
	}
	asked, err := tx.CountAsked(bot.Name, tx.Now().Add(-time.Hour))
	if err != nil {
		return err
	}
	a.Name, a.Told = cmp.Or(m.Sender.Name, a.Name), tx.Now()
	if a.State == store.Stranger && asked < maxAskedPerHour {
		a.Asked, a.Cards = tx.Now(), nil
		for _, admin := range bot.Config.Admins[:min(len(bot.Config.Admins), maxAdminsAsked)] {
			a.Cards = append(a.Cards, chat.UserID(admin))
		}
		err = show(tx, bot, a)
	}
	language := bot.Language(i18n.Detect(m.Text))
	return errors.Join(err, tx.SaveAccessRecord(a),
		tx.Audit(store.Audit{Bot: bot.Name, Action: "admission.refused", Subject: string(a.Person)}),
		bot.Outbox.Post(tx, 0, chat.Reply{To: m.ReplyAddress(), Language: language, Text: notAllowed.In(language, a.Person)}))
}

// Decide lets a person in, or keeps them out from now on, on behalf of an admin.
// Keeping them out also ends their open work. Neither has any bearing on someone whom the configuration admits.
func Decide(tx *store.Tx, bot *bots.Bot, person chat.UserID, admit bool, by chat.UserID) error {
	if err := saveDecision(tx, bot, person, admit, by); err != nil || admit {
		return err
	}
	return endWorkOf(tx, bot, person)
}

func saveDecision(tx *store.Tx, bot *bots.Bot, person chat.UserID, admit bool, by chat.UserID) error {
	a, err := load(tx, bot, person)
	standing := store.Declined
	if admit {
		standing = store.Admitted
	}
	if err != nil || a.State == standing {
		return err
	}
	if a.State, a.DecidedBy = standing, by; admit && !a.Told.IsZero() {
		language := bot.Language("")
		err = bot.Outbox.Post(tx, 0, chat.Reply{To: chat.Address{User: person, Direct: true}, Language: language, Text: welcome.In(language)})
		a.Told = time.Time{}
	}
	return errors.Join(err, tx.SaveAccessRecord(a), show(tx, bot, a),
		tx.Audit(store.Audit{Bot: bot.Name, Person: by, Action: "admission." + string(standing), Subject: string(person)}))
}

func load(tx *store.Tx, bot *bots.Bot, person chat.UserID) (store.AccessRecord, error) {
	a, err := tx.LockAccessRecord(bot.Name, person)
	if errors.Is(err, store.ErrNotFound) {
		return store.AccessRecord{Bot: bot.Name, Person: person, ID: rand.Text(), State: store.Stranger}, nil
	}
	return a, err
}

// show posts the admins' cards, or once there is a decision, overwrites them.
func show(tx *store.Tx, bot *bots.Bot, a store.AccessRecord) error {
	language := bot.Language("")
	for _, admin := range a.Cards {
		key := fmt.Sprintf("admission/%s/%d/%s", a.ID, a.Asked.UnixMilli(), admin)
		reply := chat.Reply{Key: key, To: chat.Address{User: admin, Direct: true}, Language: language, Card: card(a, language)}
		if a.State != store.Stranger {
			reply.Key, reply.Replaces = "", key
		}
		if err := bot.Outbox.Post(tx, 0, reply); err != nil {
			return err
		}
	}
	return nil
}

func card(a store.AccessRecord, language chat.Language) *chat.Card {
	who := i18n.Who(chat.Person{ID: a.Person, Name: a.Name})
	admit := chat.Button{Label: admitLabel.In(language), Tone: chat.Good, Action: AdmitAction + ":" + a.ID}
	decline := chat.Button{Label: declineLabel.In(language), Tone: chat.Bad, Action: DeclineAction + ":" + a.ID}
	switch a.State {
	case store.Admitted:
		decline.Label = revokeLabel.In(language)
		return &chat.Card{Title: admitted.In(language), Tone: chat.Good, Text: admittedBy.In(language, who, a.DecidedBy), Buttons: []chat.Button{decline}}
	case store.Declined:
		return &chat.Card{Title: declined.In(language), Tone: chat.Bad, Text: declinedBy.In(language, who, a.DecidedBy)}
	}
	return &chat.Card{
		Title: knocking.In(language), Tone: chat.Attention, Buttons: []chat.Button{admit, decline},
		Text: i18n.Paragraphs(wrote.In(language, who), orType.In(language, a.Person)),
	}
}
