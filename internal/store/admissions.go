package store

import (
	"time"

	"gatewayd/internal/chat"
)

// AccessState says where a person whom the configuration does not list stands with a bot.
type AccessState string

// The standings.
const (
	Stranger AccessState = "stranger"
	Admitted AccessState = "admitted"
	Declined AccessState = "declined" // or admitted once and then no longer
)

// AccessRecord is what is known of such a person.
type AccessRecord struct {
	Bot       chat.BotID
	Person    chat.UserID
	ID        string // random
	Name      string
	State     AccessState
	DecidedBy chat.UserID
	Told      time.Time     // of their refusal
	Asked     time.Time     // when the admins last got a card
	Cards     []chat.UserID // who got that card
}

const admissionColumns = `bot, person, id, name, state, decided_by, told_at, asked_at, cards`

func scanAdmission(a *AccessRecord) []any {
	return []any{&a.Bot, &a.Person, &a.ID, &a.Name, &a.State, &a.DecidedBy, (*millis)(&a.Told), (*millis)(&a.Asked), document{&a.Cards}}
}

// AccessRecord returns what is known of a person.
func (q Queries) AccessRecord(bot chat.BotID, person chat.UserID) (AccessRecord, error) {
	return one(q, scanAdmission, `SELECT `+admissionColumns+` FROM admissions WHERE bot = $1 AND person = $2`, bot, person)
}

// LockAccessRecord is Admission, for a transaction that goes on to save it.
func (tx *Tx) LockAccessRecord(bot chat.BotID, person chat.UserID) (AccessRecord, error) {
	if err := tx.serialize("admission " + string(bot) + " " + string(person)); err != nil {
		return AccessRecord{}, err
	}
	return tx.AccessRecord(bot, person)
}

// AccessRecordByID returns the admission that a button refers to.
func (q Queries) AccessRecordByID(bot chat.BotID, id string) (AccessRecord, error) {
	return one(q, scanAdmission, `SELECT `+admissionColumns+` FROM admissions WHERE bot = $1 AND id = $2`, bot, storable(id))
}

// AccessRecords lists up to limit of a bot's people with one standing, those asked about last first.
func (q Queries) AccessRecords(bot chat.BotID, standing AccessState, limit int) ([]AccessRecord, error) {
	return all(q, scanAdmission, `SELECT `+admissionColumns+` FROM admissions WHERE bot = $1 AND state = $2
		ORDER BY coalesce(told_at, 0) DESC, person LIMIT $3`, bot, standing, limit)
}

// CountAsked counts the people whom a bot's admins have been asked about since then.
func (q Queries) CountAsked(bot chat.BotID, since time.Time) (int, error) {
	return one(q, scanValue[int], `SELECT count(*) FROM admissions WHERE bot = $1 AND asked_at >= $2`, bot, millis(since))
}

// SaveAccessRecord creates or replaces an admission.
func (tx *Tx) SaveAccessRecord(a AccessRecord) error {
	return tx.exec(`INSERT INTO admissions (`+admissionColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (bot, person) DO UPDATE SET name = excluded.name, state = excluded.state, decided_by = excluded.decided_by,
			told_at = excluded.told_at, asked_at = excluded.asked_at, cards = excluded.cards`,
		a.Bot, a.Person, a.ID, storable(a.Name), a.State, a.DecidedBy, millis(a.Told), millis(a.Asked), document{a.Cards})
}
