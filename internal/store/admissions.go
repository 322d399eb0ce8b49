package store

import (
	"time"

	"gatewayd/internal/chat"
)

// Standing says where a person whom the configuration does not list stands with a bot.
type Standing string

// The standings.
const (
	Stranger Standing = "stranger"
	Admitted Standing = "admitted"
	Declined Standing = "declined" // or admitted once and then no longer
)

// Admission is what is known of such a person.
type Admission struct {
	Bot       chat.BotID
	Person    chat.UserID
	ID        string // random
	Name      string
	Standing  Standing
	DecidedBy chat.UserID
	Told      time.Time     // of their refusal
	Asked     time.Time     // when the admins last got a card
	Cards     []chat.UserID // who got that card
}

const admissionColumns = `bot, person, id, name, state, decided_by, told_at, asked_at, cards`

func scanAdmission(a *Admission) []any {
	return []any{&a.Bot, &a.Person, &a.ID, &a.Name, &a.Standing, &a.DecidedBy, (*millis)(&a.Told), (*millis)(&a.Asked), document{&a.Cards}}
}

// Admission returns what is known of a person.
func (q Queries) Admission(bot chat.BotID, person chat.UserID) (Admission, error) {
	return one(q, scanAdmission, `SELECT `+admissionColumns+` FROM admissions WHERE bot = $1 AND person = $2`, bot, person)
}

// LockAdmission is Admission, for a transaction that goes on to save it.
func (tx *Tx) LockAdmission(bot chat.BotID, person chat.UserID) (Admission, error) {
	if err := tx.serialize("admission " + string(bot) + " " + string(person)); err != nil {
		return Admission{}, err
	}
	return tx.Admission(bot, person)
}

// AdmissionByID returns the admission that a button refers to.
func (q Queries) AdmissionByID(bot chat.BotID, id string) (Admission, error) {
	return one(q, scanAdmission, `SELECT `+admissionColumns+` FROM admissions WHERE bot = $1 AND id = $2`, bot, storable(id))
}

// Admissions lists up to limit of a bot's people with one standing, those asked about last first.
func (q Queries) Admissions(bot chat.BotID, standing Standing, limit int) ([]Admission, error) {
	return all(q, scanAdmission, `SELECT `+admissionColumns+` FROM admissions WHERE bot = $1 AND state = $2
		ORDER BY coalesce(told_at, 0) DESC, person LIMIT $3`, bot, standing, limit)
}

// CountAsked counts the people whom a bot's admins have been asked about since then.
func (q Queries) CountAsked(bot chat.BotID, since time.Time) (int, error) {
	return one(q, scanValue[int], `SELECT count(*) FROM admissions WHERE bot = $1 AND asked_at >= $2`, bot, millis(since))
}

// SaveAdmission creates or replaces an admission.
func (tx *Tx) SaveAdmission(a Admission) error {
	return tx.exec(`INSERT INTO admissions (`+admissionColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (bot, person) DO UPDATE SET name = excluded.name, state = excluded.state, decided_by = excluded.decided_by,
			told_at = excluded.told_at, asked_at = excluded.asked_at, cards = excluded.cards`,
		a.Bot, a.Person, a.ID, storable(a.Name), a.Standing, a.DecidedBy, millis(a.Told), millis(a.Asked), document{a.Cards})
}
