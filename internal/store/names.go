package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"gatewayd/internal/chat"
)

// NameKind says whether a name is a person's or a group's.
type NameKind string

// The kinds of name.
const (
	PersonName NameKind = "person"
	GroupName  NameKind = "group"
)

// A Name is what a person or a group is called, as one bot knows them.
type Name struct {
	Bot  chat.BotID
	ID   string
	Kind NameKind
	// Text is empty if the platform gave no name.
	Text string
	// LookedUp is when the platform was last asked for an operator's sake. It is zero for a name from the directory.
	LookedUp time.Time
}

// knownNames has one row for each person and group. A name in the directory
// is the one that the model is told, so it wins over one in the table names.
const knownNames = `(SELECT bot, person AS id, 'person' AS kind, name, CAST(NULL AS BIGINT) AS looked_up_at FROM people WHERE name <> ''
	UNION ALL SELECT bot, id, kind, name, looked_up_at FROM names
		WHERE NOT EXISTS (SELECT 1 FROM people p WHERE p.bot = names.bot AND p.person = names.id AND p.name <> '')) known`

func scanName(n *Name) []any { return []any{&n.Bot, &n.ID, &n.Kind, &n.Text, (*millis)(&n.LookedUp)} }

// Name returns the stored name of a person or group, which is the zero value if there is none.
func (q Queries) Name(bot chat.BotID, id string) (Name, error) {
	return optional(queryOne(q, scanName, `SELECT * FROM `+knownNames+` WHERE bot = $1 AND id = $2`, bot, sanitizeText(id)))
}

// FindNames lists up to limit people or groups whose id is text, or whose name contains it in any letter case. The shortest names come first.
func (q Queries) FindNames(bots chat.BotFilter, kind NameKind, text string, limit int) ([]Name, error) {
	names, err := queryAll(q, scanName, `SELECT * FROM `+knownNames+`
		WHERE `+matchesBots+` AND kind = $2 AND (id = $3 OR (name <> '' AND lower(name) LIKE $4 ESCAPE '!'))`,
		botList(bots), kind, text, likePattern(text))
	names = slices.DeleteFunc(names, func(n Name) bool { return n.ID != text && !containsFolded(n.Text, text) })
	slices.SortFunc(names, func(a, b Name) int {
		return cmp.Or(cmp.Compare(len(a.Text), len(b.Text)), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Bot, b.Bot), cmp.Compare(a.ID, b.ID))
	})
	return names[:min(len(names), limit)], err
}

// conversationsNamed returns the ids of the conversations whose group, or one of whose senders, has text in its name.
func (q Queries) conversationsNamed(bots chat.BotFilter, text string) (map[int64]bool, error) {
	type match struct {
		conversation int64
		name         string
	}
	matches, err := queryAll(q, func(m *match) []any { return []any{&m.conversation, &m.name} },
		`WITH named AS MATERIALIZED (SELECT bot, id, name FROM `+knownNames+` WHERE `+matchesBots+` AND lower(name) LIKE $2 ESCAPE '!')
		SELECT i.conversation, named.name FROM named CROSS JOIN inbox i WHERE i.bot = named.bot AND i.sender = named.id
		UNION SELECT c.id, named.name FROM named CROSS JOIN conversations c WHERE c.bot = named.bot AND c.chat = named.id`,
		botList(bots), likePattern(text))
	ids := map[int64]bool{}
	for _, m := range matches {
		if containsFolded(m.name, text) {
			ids[m.conversation] = true
		}
	}
	return ids, err
}

// likePattern returns a LIKE pattern, with ! as its escape, that matches a lower-cased column containing text. The engines agree
// only on the case of ASCII letters, so any other letter that has a case becomes a wildcard, and the caller must check each match.
func likePattern(text string) string {
	pattern := []rune{'%'}
	for _, r := range text {
		switch {
		case r == '%' || r == '_' || r == '!':
			pattern = append(pattern, '!', r)
		case r > unicode.MaxASCII && (unicode.SimpleFold(r) != r || unicode.ToLower(r) != r):
			pattern = append(pattern, '_')
		default:
			pattern = append(pattern, unicode.ToLower(r))
		}
	}
	return string(pattern) + "%"
}

func containsFolded(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// LatestPerSender returns, in order, each sender's last message in each chat, among a bot's items with ids above after.
// It reads no more than limit items.
func (q Queries) LatestPerSender(bot chat.BotID, after int64, limit int) ([]InboxItem, error) {
	return queryAll(q, scanItemWithIDs, `SELECT `+itemColumns+`, message_id, chat, sender FROM inbox WHERE id IN (
		SELECT max(id) FROM (SELECT id, sender, chat FROM inbox WHERE id > $2 AND bot || '' = $1 ORDER BY id LIMIT $3) page
		GROUP BY sender, chat) ORDER BY id`, bot, after, limit)
}

// RatingsAfter returns, in order, up to limit of a bot's ratings with ids above after.
func (q Queries) RatingsAfter(bot chat.BotID, after int64, limit int) ([]Rating, error) {
	return queryAll(q, scanRating, `SELECT `+ratingColumns+` FROM ratings WHERE id > $2 AND bot || '' = $1 ORDER BY id LIMIT $3`, bot, after, limit)
}

// SaveLookedUpName records the outcome of looking up a name for operators. An empty name leaves the stored one as it is.
// It stores nothing about a person who has neither a message nor a rating, so that it cannot bring back the name of one who was erased.
func (tx *Tx) SaveLookedUpName(n Name) error {
	return tx.exec(`INSERT INTO names (bot, id, kind, name, looked_up_at)
		SELECT CAST($1 AS TEXT), CAST($2 AS TEXT), CAST($3 AS TEXT), CAST($4 AS TEXT), CAST($5 AS BIGINT)
		WHERE $3 = 'group' OR EXISTS (SELECT 1 FROM inbox WHERE bot = $1 AND sender = $2)
			OR EXISTS (SELECT 1 FROM ratings WHERE bot = $1 AND person = $2)
		ON CONFLICT (bot, id) DO UPDATE SET name = coalesce(nullif(excluded.name, ''), names.name), looked_up_at = excluded.looked_up_at`,
		n.Bot, n.ID, n.Kind, sanitizeText(n.Text), millis(tx.now))
}

// SaveApproverName stores the name of a person who has pressed a button, and may never write a message.
func (tx *Tx) SaveApproverName(bot chat.BotID, person chat.Person) error {
	return tx.exec(`INSERT INTO names (bot, id, kind, name, looked_up_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (bot, id) DO UPDATE SET name = excluded.name, looked_up_at = excluded.looked_up_at`,
		bot, person.ID, PersonName, sanitizeText(person.Name), millis(tx.now))
}

// ExpireNames removes the names that were last looked up for operators before a time.
func (s *Store) ExpireNames(ctx context.Context, before time.Time) (int, error) {
	return s.execInBatches(ctx, `DELETE FROM names WHERE (bot, id) IN (
		SELECT bot, id FROM names WHERE looked_up_at < $1`+batchLimit+`)`, millis(before))
}
