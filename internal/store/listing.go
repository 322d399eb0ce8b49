package store

import (
	"encoding/json"
	"iter"
	"math"
	"sync"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/fulltext"
	"gatewayd/internal/transcript"
)

// ListedConversation is a conversation in a list, with how it matches the search.
type ListedConversation struct {
	Conversation
	Active time.Time
	// MatchesID means that the search text is the id of the conversation's chat, or of someone who wrote in it.
	MatchesID bool
	// MatchesName means that the search text is in the name of the group, or of someone who wrote in the conversation.
	MatchesName bool
	// MayMatchText is false if [Queries.SearchEntries] would yield nothing for the search text.
	MayMatchText bool
	candidates   candidates
}

// listingPage is how many conversations are read at once. The statement of [Queries.ListConversations] has the same number.
const listingPage = 64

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
	filter := sync.OnceValues(func() (fulltext.Filter, error) { return q.historyFilter(b.Search) })
	named := sync.OnceValues(func() (map[int64]bool, error) { return q.conversationsNamed(b.Bots, b.Search) })
	return paged(func(last ListedConversation) ([]ListedConversation, error) {
		if last.ID == 0 {
			last = b.Before
		}
		before := int64(math.MaxInt64)
		if last.ID != 0 {
			before = last.Active.UnixMilli()
		}
		page, err := queryAll(q, scanListed, `SELECT `+conversationColumns+`, active_at,
				CASE WHEN $5 = '' THEN FALSE ELSE chat = $5 OR EXISTS (SELECT 1 FROM inbox i
					WHERE i.bot = conversations.bot AND i.sender = $5 AND i.chat = conversations.chat AND i.conversation = conversations.id) END,
				CASE WHEN $5 = '' THEN FALSE ELSE (SELECT count(*) > 0 FROM (SELECT 1 FROM entries e
					WHERE e.conversation = conversations.id AND e.id > `+lastSpanned+`
						AND lower(e.body) LIKE $6 ESCAPE '!' LIMIT 1) hit) END
			FROM (SELECT * FROM conversations WHERE (active_at, id) < ($2, $3) AND `+matchesBots+` AND $4 IN ('', chat)
				ORDER BY active_at DESC, id DESC LIMIT 64) conversations
			ORDER BY active_at DESC, id DESC`, botList(b.Bots), before, last.ID, b.Chat, b.Search, containsPattern(b.Search))
		if err != nil || b.Search == "" {
			return page, err
		}
		matchesName, err := named()
		if err != nil {
			return nil, err
		}
		for i, c := range page {
			page[i].MatchesName = matchesName[c.ID]
		}
		textFilter, err := filter()
		if err != nil {
			return nil, err
		}
		return page, q.markCandidates(textFilter, page)
	})
}

// markCandidates adds what the history index says to a page, whose statement has searched only the entries in no span.
func (q Queries) markCandidates(filter fulltext.Filter, page []ListedConversation) error {
	ids := make([]int64, len(page))
	for i, c := range page {
		ids[i] = c.ID
	}
	candidates, err := q.findCandidates(filter, ids)
	if err != nil {
		return err
	}
	for i := range page {
		c := &page[i]
		c.candidates = candidates[c.ID]
		c.MayMatchText = c.MayMatchText || len(c.candidates.ranges) > 0
	}
	return nil
}

// SearchEntries iterates, newest first, over the entries of c that may contain the text that it was listed for, ignoring
// case. It compares characters and not words, so it misses no entry in any language, but the caller must check each one.
func (q Queries) SearchEntries(c ListedConversation, text string) iter.Seq2[transcript.Entry, error] {
	return func(yield func(transcript.Entry, error) bool) {
		for _, r := range c.candidates.newestFirst() {
			for e, err := range q.entriesLike(c.ID, r, containsPattern(text)) {
				if !yield(e, err) || err != nil {
					return
				}
			}
		}
	}
}

func (q Queries) entriesLike(conversation int64, r entryRange, pattern string) iter.Seq2[transcript.Entry, error] {
	return paged(func(last transcript.Entry) ([]transcript.Entry, error) {
		newest := r.last
		if last.ID != 0 {
			newest = last.ID - 1
		}
		return queryAll(q, scanEntry, `SELECT id, turn, at, body FROM entries
			WHERE conversation = $1 AND id >= $2 AND id <= $3 AND lower(body) LIKE $4 ESCAPE '!' ORDER BY id DESC LIMIT 8`,
			conversation, r.first, newest, pattern)
	})
}

// containsPattern is [likePattern] for a column of JSON.
func containsPattern(text string) string {
	encoded, _ := json.Marshal(text) // encoding a string cannot fail
	return likePattern(string(encoded[1 : len(encoded)-1]))
}
