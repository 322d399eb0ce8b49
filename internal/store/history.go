package store

import (
	"context"
	"slices"
	"strings"

	"gatewayd/internal/assistant"
	"gatewayd/internal/transcript"
)

// A search reads the transcripts and not an index. It therefore needs no word boundaries, which Chinese
// lacks, and leaves no second copy to erase. These constants limit what it reads, starting from the newest.
const (
	searchConversations = 200
	searchEntries       = 20_000
	searchBytes         = 16 << 20
	searchPage          = 128
)

// SearchHistory searches what people and the bot have said in the caller's chat, in all its topics and branches.
// It leaves out tasks, other people's own conversations unless the search includes them, and the caller's open turn.
func (s *Store) SearchHistory(ctx context.Context, caller assistant.Caller, search assistant.Search) (assistant.SearchResult, error) {
	q := s.Read(ctx)
	conversations, err := queryAll(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE bot = $1 AND chat = $2 AND (person IN ('', $3) OR ($5 AND parent = 0)) ORDER BY active_at DESC LIMIT $4`,
		caller.Bot, caller.Chat, caller.Person, searchConversations+1, search.WithSideConversations)
	if err != nil {
		return assistant.SearchResult{}, err
	}
	tooMany := len(conversations) > searchConversations
	if tooMany {
		conversations = conversations[:searchConversations]
	}
	searcher := historySearcher{Search: search}
	var messages []assistant.Message
	for _, c := range conversations {
		head := c.LastEntry
		if c.ID == caller.Conversation && c.Turn != 0 {
			head = c.Turn - 1
		}
		matches, err := searcher.searchConversation(q, c.ID, head)
		if err != nil {
			return assistant.SearchResult{}, err
		}
		messages = append(messages, matches...)
	}
	slices.SortStableFunc(messages, func(a, b assistant.Message) int { return b.At.Compare(a.At) })
	return assistant.SearchResult{
		Messages: messages[:min(len(messages), search.Limit)],
		Partial:  tooMany || searcher.reachedLimit(),
	}, nil
}

// A historySearcher runs one search, and counts how much it has read.
type historySearcher struct {
	assistant.Search
	entries int
	bytes   int
}

func (s *historySearcher) reachedLimit() bool {
	return s.entries >= searchEntries || s.bytes >= searchBytes
}

// searchConversation returns the matches among a conversation's entries up to head, newest first.
func (s *historySearcher) searchConversation(q Queries, conversation int64, head transcript.ID) ([]assistant.Message, error) {
	var matches []assistant.Message
	for head > 0 && len(matches) < s.Limit && !s.reachedLimit() {
		below := max(0, head-searchPage)
		// Tool results are most of a transcript and are never searched, so the query leaves them out.
		// Text cannot match the patterns, since its quotes are escaped, but an answer may embed a provider's own JSON.
		page, err := queryAll(q, scanEntry, `SELECT id, turn, at, body FROM entries WHERE conversation = $1 AND id <= $2 AND id > $3
			AND (body NOT LIKE '%"result":{%' OR body LIKE '%"assistant":{%') ORDER BY id DESC`, conversation, head, below)
		if err != nil {
			return nil, err
		}
		s.entries += int(head - below)
		for _, e := range page {
			if e.ID > head {
				continue
			}
			message, ok := s.match(e)
			if ok {
				matches = append(matches, message)
			}
			head = previousToSearch(e)
		}
		head = min(head, below)
	}
	return matches, nil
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
		message = assistant.Message{At: e.At, Person: e.User.Writer(), Speaker: e.User.Speaker, Text: e.User.Text}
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
