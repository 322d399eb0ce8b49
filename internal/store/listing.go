package store

import (
	"encoding/json"
	"iter"
	"math"
	"strings"
	"time"
	"unicode"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// ListedConversation is a conversation in a list, with how it matches the search.
type ListedConversation struct {
	Conversation
	Active time.Time
	// MatchesID means that the search text is the id of the conversation's chat, or of someone who wrote in it.
	MatchesID bool
	// MayMatchText means that [Queries.Mentions] yields at least one entry for the search text.
	MayMatchText bool
}

// ConversationFilter selects the conversations to list. An empty field matches all.
type ConversationFilter struct {
	Bots   chat.BotFilter
	Chat   chat.ChatID
	Search string
	// Before is the last conversation of the previous page. Only its ID and Active are used.
	Before ListedConversation
}

func scanListed(l *ListedConversation) []any {
	return append(scanConversation(&l.Conversation), (*millis)(&l.Active), &l.MatchesID, &l.MayMatchText)
}

// ListedConversation returns one conversation in the form that Browse gives.
func (q Queries) ListedConversation(id int64) (ListedConversation, error) {
	return queryOne(q, scanListed, `SELECT `+conversationColumns+`, active_at, FALSE, FALSE FROM conversations WHERE id = $1`, id)
}

// ListConversations iterates over conversations, the most recently active first. A search marks the matches but
// still yields every conversation, so that a caller who runs out of time knows where to continue.
func (q Queries) ListConversations(b ConversationFilter) iter.Seq2[ListedConversation, error] {
	return paged(func(last ListedConversation) ([]ListedConversation, error) {
		if last.ID == 0 {
			last = b.Before
		}
		before := int64(math.MaxInt64)
		if last.ID != 0 {
			before = last.Active.UnixMilli()
		}
		return queryAll(q, scanListed, `SELECT `+conversationColumns+`, active_at,
				CASE WHEN $5 = '' THEN FALSE ELSE chat = $5 OR EXISTS (SELECT 1 FROM inbox i
					WHERE i.bot = conversations.bot AND i.sender = $5 AND i.chat = conversations.chat AND i.conversation = conversations.id) END,
				CASE WHEN $5 = '' THEN FALSE ELSE (SELECT count(*) > 0 FROM (SELECT 1 FROM entries e
					WHERE e.conversation = conversations.id AND lower(e.body) LIKE $6 ESCAPE '!' LIMIT 1) hit) END
			FROM (SELECT * FROM conversations WHERE (active_at, id) < ($1, $2) AND `+matchesBot("$3")+` AND $4 IN ('', chat)
				ORDER BY active_at DESC, id DESC LIMIT 64) conversations
			ORDER BY active_at DESC, id DESC`, before, last.ID, botList(b.Bots), b.Chat, b.Search, containsPattern(b.Search))
	})
}

// SearchEntries iterates over a conversation's entries that may contain text, ignoring case, newest first. It compares
// characters and not words, so it misses no entry in any language, but the caller must check each one.
func (q Queries) SearchEntries(conversation int64, text string) iter.Seq2[transcript.Entry, error] {
	return paged(func(last transcript.Entry) ([]transcript.Entry, error) {
		if last.ID == 0 {
			last.ID = math.MaxInt64
		}
		return queryAll(q, scanEntry, `SELECT id, turn, at, body FROM entries
			WHERE conversation = $1 AND id < $2 AND lower(body) LIKE $3 ESCAPE '!' ORDER BY id DESC LIMIT 8`,
			conversation, last.ID, containsPattern(text))
	})
}

// containsPattern returns a LIKE pattern that matches lower-cased JSON containing text. The engines
// agree only on the case of ASCII letters, so any other letter that has a case becomes a wildcard.
func containsPattern(text string) string {
	encoded, _ := json.Marshal(text) // encoding a string cannot fail
	pattern := []rune{'%'}
	for _, r := range strings.ToLower(string(encoded[1 : len(encoded)-1])) {
		switch {
		case r == '%' || r == '_' || r == '!':
			pattern = append(pattern, '!', r)
		case r > unicode.MaxASCII && unicode.SimpleFold(r) != r:
			pattern = append(pattern, '_')
		default:
			pattern = append(pattern, r)
		}
	}
	return string(pattern) + "%"
}
