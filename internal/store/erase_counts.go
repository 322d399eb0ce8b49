package store

import "gatewayd/internal/chat"

// PersonalRows counts what is stored about a person outside transcripts.
type PersonalRows struct {
	Messages int
	Facts    int
	Jobs     int
	// Others is true if a table that an erasure's report does not count has a row about the person.
	Others bool
}

// CountPersonalRows counts a person's rows, and the facts and jobs that others have stored in the person's direct chats.
func (q Queries) CountPersonalRows(bot chat.BotID, person chat.UserID, directChats ...chat.ChatID) (PersonalRows, error) {
	rows, err := queryOne(q, func(r *PersonalRows) []any { return []any{&r.Messages, &r.Facts, &r.Jobs, &r.Others} }, `SELECT
		(SELECT count(*) FROM inbox WHERE bot = $1 AND sender = $2),
		(SELECT count(*) FROM memories WHERE bot = $1 AND person = $2),
		(SELECT count(*) FROM schedules WHERE bot = $1 AND person = $2),
		EXISTS (SELECT 1 FROM people WHERE bot = $1 AND person = $2)
			OR EXISTS (SELECT 1 FROM admissions WHERE bot = $1 AND person = $2)
			OR EXISTS (SELECT 1 FROM opened_chats WHERE bot = $1 AND person = $2)
			OR EXISTS (SELECT 1 FROM connections WHERE bot = $1 AND person = $2)
			OR EXISTS (SELECT 1 FROM usage WHERE bot = $1 AND person = $2)
			OR EXISTS (SELECT 1 FROM audit WHERE bot = $1 AND person = $2 AND `+hasOwnDetail+`)
			OR EXISTS (SELECT 1 FROM names WHERE bot = $1 AND id = $2 AND kind = 'person')
			OR EXISTS (SELECT 1 FROM ratings WHERE bot = $1 AND person = $2)
			OR EXISTS (SELECT 1 FROM connection_operations WHERE bot = $1 AND person = $2)
			OR EXISTS (SELECT 1 FROM feedback f JOIN sent s ON s.id = f.sent WHERE s.bot || '' = $1 AND f.person = $2)
			OR EXISTS (SELECT 1 FROM sessions WHERE $1 = 'web' AND person = $2)`, bot, person)
	if err != nil {
		return PersonalRows{}, err
	}
	for _, in := range directChats {
		others, err := queryOne(q, func(r *PersonalRows) []any { return []any{&r.Facts, &r.Jobs} }, `SELECT
			(SELECT count(*) FROM memories WHERE bot = $1 AND holder = $3 AND scope = 'chat' AND person <> $2),
			(SELECT count(*) FROM schedules WHERE bot = $1 AND chat = $3 AND person <> $2)`, bot, person, in)
		if err != nil {
			return PersonalRows{}, err
		}
		rows.Facts += others.Facts
		rows.Jobs += others.Jobs
	}
	return rows, nil
}
