package store

import (
	"context"
	"strings"
	"time"

	"gatewayd/internal/chat"
)

// Profile is a person's row in a bot's directory. Whatever is not known is empty.
type Profile struct {
	Person chat.UserID
	Name   string
	// Departments holds the names of the person's own departments. They describe the person, and give no right.
	Departments []string
	// Zone names the time zone that the person chose.
	Zone string
	// LookedUp is when the platform was last asked for the name, whether or not it gave one.
	LookedUp time.Time
}

// A profileRow is a [Profile] as it is stored.
type profileRow struct {
	Profile
	departments string
}

const profileColumns = `person, name, departments, zone, looked_up_at`

func scanProfileRow(r *profileRow) []any {
	return []any{&r.Person, &r.Name, &r.departments, &r.Zone, (*millis)(&r.LookedUp)}
}

func (r profileRow) profile() Profile {
	if r.departments != "" {
		r.Departments = strings.Split(r.departments, "\n")
	}
	return r.Profile
}

// Profile returns a person's profile. That of a person who is not in the directory holds only their id.
func (q Queries) Profile(bot chat.BotID, person chat.UserID) (Profile, error) {
	row, err := optional(queryOne(q, scanProfileRow, `SELECT `+profileColumns+` FROM people WHERE bot = $1 AND person = $2`, bot, person))
	row.Person = person
	return row.profile(), err
}

// FindProfiles lists the people whose id is text, or whose name contains it. Exact matches come first.
func (q Queries) FindProfiles(bot chat.BotID, text string, limit int) (profiles []Profile, err error) {
	rows, err := queryAll(q, scanProfileRow, `SELECT `+profileColumns+` FROM people
		WHERE bot = $1 AND (person = $2 OR replace(lower(name), lower($2), '') <> lower(name))
		ORDER BY person = $2 DESC, length(name), person LIMIT $3`, bot, sanitizeText(text), limit)
	for _, row := range rows {
		profiles = append(profiles, row.profile())
	}
	return profiles, err
}

// SaveName records the outcome of looking up a person's name. An empty name leaves the stored one as it is.
func (tx *Tx) SaveName(bot chat.BotID, person chat.UserID, name string) error {
	return tx.exec(`INSERT INTO people (bot, person, name, looked_up_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (bot, person) DO UPDATE SET name = coalesce(nullif(excluded.name, ''), people.name), looked_up_at = excluded.looked_up_at`,
		bot, person, sanitizeText(name), millis(tx.now))
}

// SaveDepartmentNames replaces the names of a person's departments. No name may hold a line break.
func (tx *Tx) SaveDepartmentNames(bot chat.BotID, person chat.UserID, names []string) error {
	return tx.exec(`INSERT INTO people (bot, person, departments) VALUES ($1, $2, $3)
		ON CONFLICT (bot, person) DO UPDATE SET departments = excluded.departments`,
		bot, person, sanitizeText(strings.Join(names, "\n")))
}

// SaveZone records the time zone that a person chose. An empty name withdraws their choice.
func (tx *Tx) SaveZone(bot chat.BotID, person chat.UserID, zone string) error {
	return tx.exec(`INSERT INTO people (bot, person, zone) VALUES ($1, $2, $3)
		ON CONFLICT (bot, person) DO UPDATE SET zone = excluded.zone`, bot, person, zone)
}

// ExpireProfiles removes the names and departments that were last looked up before a time, as those of
// someone who has left. A time zone is the person's own setting, so it stays until they are erased.
// So do a member's groups, on which their schedules depend.
func (s *Store) ExpireProfiles(ctx context.Context, before time.Time) (int, error) {
	return s.eachInBatches(ctx,
		statement(`DELETE FROM people WHERE (bot, person) IN (
			SELECT bot, person FROM people WHERE (looked_up_at < $1 OR looked_up_at IS NULL) AND zone = ''
				AND coalesce(member_groups, '') = ''`+batchLimit+`)`, millis(before)),
		statement(`UPDATE people SET name = '', departments = '', looked_up_at = NULL WHERE (bot, person) IN (
			SELECT bot, person FROM people WHERE looked_up_at < $1`+batchLimit+`)`, millis(before)))
}
