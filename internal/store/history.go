package store

import (
	"context"
	"slices"
	"strings"

	"gatewayd/internal/assistant"
	"gatewayd/internal/fulltext"
	"gatewayd/internal/transcript"
)

// These constants limit what a search reads, starting from the newest. What the history index rules out does not count.
const (
	searchConversations = 200
	searchEntries       = 20_000
	searchBytes         = 16 << 20
	searchPage          = 128
	// searchListed is the most conversations of a chat that a search considers at all.
	searchListed = 10_000
)

// SearchHistory searches what people and the bot have said in the caller's chat, in all its topics and branches.
// It leaves out tasks, other people's own conversations unless the search includes them, and the caller's open turn.
func (s *Store) SearchHistory(ctx context.Context, caller assistant.Caller, search assistant.Search) (assistant.SearchResult, error) {
	q := s.Read(ctx)
	conversations, err := queryAll(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE bot = $1 AND chat = $2 AND (person IN ('', $3) OR ($5 AND parent = 0)) ORDER BY active_at DESC LIMIT $4`,
		caller.Bot, caller.Chat, caller.Person, searchListed, search.WithSideConversations)
	if err != nil {
		return assistant.SearchResult{}, err
	}
	searcher := historySearcher{Search: search, caller: caller, partial: len(conversations) == searchListed}
	searcher.filter, err = s.filterFor(ctx, conversations, search.Words)
	if err != nil {
		return assistant.SearchResult{}, err
	}
	for group := range slices.Chunk(conversations, listingPage) {
		if err := searcher.searchGroup(q, group); err != nil {
			return assistant.SearchResult{}, err
		}
	}
	messages := searcher.messages
	slices.SortStableFunc(messages, func(a, b assistant.Message) int { return b.At.Compare(a.At) })
	return assistant.SearchResult{Messages: messages[:min(len(messages), search.Limit)], Partial: searcher.partial}, nil
}

// filterFor returns the filter for a search of conversations, and has any damaged segment built again.
// If they hold so few entries that reading all is quicker than asking the index, the filter rules out none.
func (s *Store) filterFor(ctx context.Context, conversations []Conversation, words []string) (fulltext.Filter, error) {
	var entries transcript.ID
	for _, c := range conversations {
		entries += c.LastEntry
	}
	if entries <= searchPage {
		return fulltext.Filter{}, nil
	}
	filter, err := s.Read(ctx).historyFilter(strings.Join(words, " "))
	for _, id := range filter.Damaged {
		// The search is complete without the segment, and the next one marks it if this fails.
		_ = s.Write(ctx, func(tx *Tx) error { return tx.MarkSegmentDamaged(id) })
	}
	return filter, err
}

// A historySearcher runs one search, and counts how much it has read.
type historySearcher struct {
	assistant.Search
	caller assistant.Caller
	filter fulltext.Filter

	messages []assistant.Message
	// partial means that a limit has kept it from reading something.
	partial                       bool
	conversations, entries, bytes int
}

func (s *historySearcher) reachedLimit() bool {
	return s.conversations >= searchConversations || s.entries >= searchEntries || s.bytes >= searchBytes
}

func (s *historySearcher) searchGroup(q Queries, group []Conversation) error {
	if s.reachedLimit() {
		s.partial = true
		return nil
	}
	ids := make([]int64, len(group))
	for i, c := range group {
		ids[i] = c.ID
	}
	candidates, err := q.findCandidates(s.filter, ids)
	if err != nil {
		return err
	}
	for _, c := range group {
		before := s.entries
		if err := s.searchConversation(q, c, candidates[c.ID].newestFirst()); err != nil {
			return err
		}
		if s.entries > before {
			s.conversations++
		}
	}
	return nil
}

// searchConversation collects the newest matches in some ranges of a conversation's entries.
func (s *historySearcher) searchConversation(q Queries, c Conversation, ranges []entryRange) error {
	head := c.LastEntry // the newest entry that is still to be searched
	if c.ID == s.caller.Conversation && c.Turn != 0 {
		head = c.Turn - 1
	}
	enough := len(s.messages) + s.Limit
	for _, r := range ranges {
		head = min(head, r.last)
		for head >= r.first && len(s.messages) < enough {
			if s.reachedLimit() {
				s.partial = true
				return nil
			}
			var err error
			head, err = s.searchRange(q, c.ID, entryRange{max(r.first, head-searchPage+1), head})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// searchRange collects the matches in a range of entries, and returns the id of the entry to search next.
func (s *historySearcher) searchRange(q Queries, conversation int64, r entryRange) (transcript.ID, error) {
	entries, err := q.entriesWithoutResults(conversation, r)
	if err != nil {
		return 0, err
	}
	s.entries += int(r.last - r.first + 1)
	head := r.last
	for _, e := range entries {
		if e.ID > head {
			continue
		}
		message, ok := s.match(e)
		if ok {
			s.messages = append(s.messages, message)
		}
		head = previousToSearch(e)
	}
	return min(head, r.first-1), nil
}

// previousToSearch returns the id of the entry to search after e, going backwards. It skips
// the entries that e undoes. A branch that was only left, as with /new, is still searched.
func previousToSearch(e transcript.Entry) transcript.ID {
	switch {
	case e.Jump != nil && slices.Contains([]string{"undo", "retry", "truncate"}, e.Jump.Reason):
		return e.Jump.To
	case e.End != nil && e.Revises():
		return e.Turn - 1
	}
	return e.ID - 1
}

// match returns the message that e holds, and whether the search matches it.
func (s *historySearcher) match(e transcript.Entry) (assistant.Message, bool) {
	var message assistant.Message
	switch {
	case e.Privacy == transcript.Private, e.Privacy == transcript.Personal && e.User != nil: // the chat never saw it
	case e.User != nil && !e.User.Compress && !e.User.Report:
		message = assistant.Message{At: e.At, Person: e.User.Writer(), Speaker: e.User.Speaker, Text: e.User.Text, Forwarded: e.User.Forwarded}
	case e.Assistant != nil:
		message = assistant.Message{At: e.At, ByBot: true, Text: e.Assistant.Text}
	}
	s.bytes += len(message.Text)
	tooLate := !s.Before.IsZero() && !e.At.Before(s.Before)
	if message.Text == "" || tooLate {
		return message, false
	}
	text := strings.ToLower(message.Text)
	for _, word := range s.Words {
		if !strings.Contains(text, strings.ToLower(word)) {
			return message, false
		}
	}
	return message, true
}
