package store

import (
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// A Rating is what one person last said of the answer of one turn.
type Rating struct {
	ID           int64
	Bot          chat.BotID
	Conversation int64
	Turn         transcript.ID
	Person       chat.UserID
	Value        chat.Rating
	// Emoji is the reaction that gave the rating. It is empty for a button.
	Emoji  string
	Reason string
	// Agent and PromptVersion are those that the turn recorded.
	Agent         string
	PromptVersion string
	At            time.Time
}

const ratingColumns = `id, bot, conversation, turn, person, rating, emoji, reason, agent, prompt_version, at`

func scanRating(r *Rating) []any {
	return []any{&r.ID, &r.Bot, &r.Conversation, &r.Turn, &r.Person, &r.Value, &r.Emoji, &r.Reason, &r.Agent, &r.PromptVersion, (*millis)(&r.At)}
}

// RatingOf returns a person's rating of a turn, or ErrNotFound.
func (q Queries) RatingOf(conversation int64, turn transcript.ID, person chat.UserID) (Rating, error) {
	return queryOne(q, scanRating, `SELECT `+ratingColumns+` FROM ratings WHERE conversation = $1 AND turn = $2 AND person = $3`,
		conversation, turn, person)
}

// LatestRatingBy returns the last rating that a person has given a bot since a time, or ErrNotFound.
func (q Queries) LatestRatingBy(bot chat.BotID, person chat.UserID, since time.Time) (Rating, error) {
	return queryOne(q, scanRating, `SELECT `+ratingColumns+` FROM ratings WHERE bot = $1 AND person = $2 AND at >= $3
		ORDER BY at DESC, id DESC LIMIT 1`, bot, person, millis(since))
}

// SaveRating stores a rating, with the present time, in the place of the person's earlier one of that turn.
func (tx *Tx) SaveRating(r Rating) error {
	return tx.exec(`INSERT INTO ratings (bot, conversation, turn, person, rating, emoji, reason, agent, prompt_version, at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (conversation, turn, person)
		DO UPDATE SET rating = excluded.rating, emoji = excluded.emoji, reason = excluded.reason, at = excluded.at`,
		r.Bot, r.Conversation, r.Turn, r.Person, r.Value, sanitizeText(r.Emoji), sanitizeText(r.Reason), r.Agent, r.PromptVersion, millis(tx.now))
}

// DeleteRating deletes the rating with an id, if there is one.
func (tx *Tx) DeleteRating(id int64) error { return tx.exec(`DELETE FROM ratings WHERE id = $1`, id) }

// blankReasons removes the reasons of the ratings of the turns that hold some entries, which are being deleted.
// A reason may quote its turn.
func (tx *Tx) blankReasons(conversation int64, first, last transcript.ID) error {
	return tx.exec(`UPDATE ratings SET reason = '' WHERE conversation = $1 AND reason <> '' AND turn <= $3
		AND (turn >= $2 OR turn IN (SELECT turn FROM entries WHERE conversation = $1 AND id = $2))`,
		conversation, first, last)
}

// A RatingFilter selects the ratings that were given in a period. An empty Agent or PromptVersion selects all.
type RatingFilter struct {
	Bots          chat.BotFilter
	Period        Period
	Agent         string
	PromptVersion string
}

// matchesRatings is the SQL condition of a [RatingFilter], whose arguments are $1 to $5.
const matchesRatings = matchesBots + ` AND at >= $2 AND at < $3 AND $4 IN ('', agent) AND $5 IN ('', prompt_version)`

func (f RatingFilter) arguments(more ...any) []any {
	start, end := f.Period.bounds()
	return append([]any{botList(f.Bots), start.UnixMilli(), end.UnixMilli(), f.Agent, f.PromptVersion}, more...)
}

// RatingCount counts the ratings of one agent under one version of its prompt.
type RatingCount struct {
	Agent         string
	PromptVersion string
	PromptAdded   time.Time // zero if the prompt is not stored
	Good          int
	Bad           int
}

// CountRatings returns the counts in the order of the agents' names, and for each agent the newest prompt first.
func (q Queries) CountRatings(f RatingFilter) ([]RatingCount, error) {
	scan := func(c *RatingCount) []any {
		return []any{&c.Agent, &c.PromptVersion, (*millis)(&c.PromptAdded), &c.Good, &c.Bad}
	}
	return queryAll(q, scan, `SELECT agent, prompt_version, added_at,
			count(CASE WHEN rating = 'good' THEN 1 END), count(CASE WHEN rating = 'bad' THEN 1 END)
		FROM ratings LEFT JOIN prompts ON version = prompt_version WHERE `+matchesRatings+`
		GROUP BY agent, prompt_version, added_at ORDER BY agent, coalesce(added_at, 0) DESC, prompt_version`, f.arguments()...)
}

// PoorlyRatedTurns returns the latest bad rating of each turn that has one: up to limit with ids below before, newest first.
func (q Queries) PoorlyRatedTurns(f RatingFilter, before int64, limit int) ([]Rating, error) {
	return queryAll(q, scanRating, `SELECT `+ratingColumns+` FROM ratings WHERE id < $6 AND id IN (
			SELECT max(id) FROM ratings WHERE rating = 'bad' AND `+matchesRatings+` GROUP BY conversation, turn)
		ORDER BY id DESC LIMIT $7`, f.arguments(before, limit)...)
}

// RatingsOfTurn returns everyone's rating of a turn, the oldest first.
func (q Queries) RatingsOfTurn(conversation int64, turn transcript.ID) ([]Rating, error) {
	return queryAll(q, scanRating, `SELECT `+ratingColumns+` FROM ratings WHERE conversation = $1 AND turn = $2 ORDER BY id`, conversation, turn)
}
