package store

import (
	"math"
	"slices"
	"time"

	"gatewayd/internal/chat"
)

// AccessState says whether a person whom the config does not list may talk to a bot.
type AccessState string

// The access states.
const (
	Stranger AccessState = "stranger" // no admin has decided
	Admitted AccessState = "admitted"
	Declined AccessState = "declined" // also when access was given and later revoked
)

// An AccessRecord is what is stored about a person whom the config does not list.
type AccessRecord struct {
	Bot           chat.BotID
	Person        chat.UserID
	ID            string // random
	Name          string
	State         AccessState
	DecidedBy     chat.UserID
	RefusalSentAt time.Time     // when the person was last told that they have no access
	AdminsAskedAt time.Time     // when the admins last got a card
	Cards         []chat.UserID // the admins who got that card
}

const accessColumns = `bot, person, id, name, state, decided_by, told_at, asked_at, cards`

func scanAccessRecord(a *AccessRecord) []any {
	return []any{&a.Bot, &a.Person, &a.ID, &a.Name, &a.State, &a.DecidedBy,
		(*millis)(&a.RefusalSentAt), (*millis)(&a.AdminsAskedAt), jsonColumn{&a.Cards}}
}

// AccessRecord returns a person's access record, or ErrNotFound.
func (q Queries) AccessRecord(bot chat.BotID, person chat.UserID) (AccessRecord, error) {
	return queryOne(q, scanAccessRecord, `SELECT `+accessColumns+` FROM admissions WHERE bot = $1 AND person = $2`, bot, person)
}

// LockAccessRecord is [Queries.AccessRecord], and also locks the record, even a missing one, until the transaction ends.
func (tx *Tx) LockAccessRecord(bot chat.BotID, person chat.UserID) (AccessRecord, error) {
	if err := tx.serialize("admission " + string(bot) + " " + string(person)); err != nil {
		return AccessRecord{}, err
	}
	return tx.AccessRecord(bot, person)
}

// AccessRecordByID returns the access record that a card's button refers to.
func (q Queries) AccessRecordByID(bot chat.BotID, id string) (AccessRecord, error) {
	return queryOne(q, scanAccessRecord, `SELECT `+accessColumns+` FROM admissions WHERE bot = $1 AND id = $2`, bot, sanitizeText(id))
}

// AccessRecords lists up to limit of a bot's access records in one state, those refused most recently first.
func (q Queries) AccessRecords(bot chat.BotID, state AccessState, limit int) ([]AccessRecord, error) {
	return queryAll(q, scanAccessRecord, `SELECT `+accessColumns+` FROM admissions WHERE bot = $1 AND state = $2
		ORDER BY coalesce(told_at, 0) DESC, name, person LIMIT $3`, bot, state, limit)
}

// FindAccessRecords is [Queries.AccessRecords] for the people whose id is text, or whose name contains it in any letter case.
func (q Queries) FindAccessRecords(bot chat.BotID, state AccessState, text string, limit int) ([]AccessRecord, error) {
	if text == "" {
		return q.AccessRecords(bot, state, limit)
	}
	names, err := q.FindNames(chat.BotFilter{bot}, PersonName, text, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	named := map[chat.UserID]bool{chat.UserID(text): true}
	for _, name := range names {
		named[chat.UserID(name.ID)] = true
	}
	records, err := q.AccessRecords(bot, state, math.MaxInt32)
	records = slices.DeleteFunc(records, func(a AccessRecord) bool { return !named[a.Person] && !containsFolded(a.Name, text) })
	return records[:min(len(records), limit)], err
}

// CountStrangers counts the people about whom no admin of a bot has decided.
func (q Queries) CountStrangers(bot chat.BotID) (int, error) {
	return queryOne(q, scanValue[int], `SELECT count(*) FROM admissions WHERE bot = $1 AND state = $2`, bot, Stranger)
}

// CountAccessRequests counts the people about whom a bot's admins have been sent a card since a time.
func (q Queries) CountAccessRequests(bot chat.BotID, since time.Time) (int, error) {
	return queryOne(q, scanValue[int], `SELECT count(*) FROM admissions WHERE bot = $1 AND asked_at BETWEEN $2 AND $3`,
		bot, millis(since), millis(q.now.Add(ClockTolerance)))
}

// SaveAccessRecord creates or replaces an access record.
func (tx *Tx) SaveAccessRecord(a AccessRecord) error {
	return tx.exec(`INSERT INTO admissions (`+accessColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (bot, person) DO UPDATE SET name = excluded.name, state = excluded.state, decided_by = excluded.decided_by,
			told_at = excluded.told_at, asked_at = excluded.asked_at, cards = excluded.cards`,
		a.Bot, a.Person, a.ID, sanitizeText(a.Name), a.State, a.DecidedBy, millis(a.RefusalSentAt), millis(a.AdminsAskedAt), jsonColumn{a.Cards})
}
