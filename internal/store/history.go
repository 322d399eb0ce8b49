package store

import (
	"context"
	"slices"
	"strings"

	"gatewayd/internal/assistant"
	"gatewayd/internal/transcript"
)

// A search reads the transcripts themselves, so that it needs no word boundaries, which Chinese
// lacks, and leaves no second copy to erase. These bound what it reads, from the newest on.
const (
	searchConversations = 200
	searchEntries       = 20_000
	searchBytes         = 16 << 20
	searchPage          = 128
)

// SearchHistory looks through what people and the bot have said in the asker's chat: in all its
// topics and branches, but not in other people's own conversations there, nor in the asker's open turn.
func (s *Store) SearchHistory(ctx context.Context, a assistant.Caller, search assistant.Search) (assistant.Found, error) {
	q := s.Read(ctx)
	conversations, err := all(q, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE bot = $1 AND chat = $2 AND person IN ('', $3) ORDER BY active_at DESC LIMIT $4`, a.Bot, a.Chat, a.Person, searchConversations+1)
	if err != nil {
		return assistant.Found{}, err
	}
	var found assistant.Found
	if found.Partial = len(conversations) > searchConversations; found.Partial {
		conversations = conversations[:searchConversations]
	}
	seeker := seeker{Search: search}
	for _, c := range conversations {
		head := c.LastEntry
		if c.ID == a.Conversation && c.Turn != 0 {
			head = c.Turn - 1
		}
		said, err := seeker.through(q, c.ID, head)
		if err != nil {
			return assistant.Found{}, err
		}
		found.Messages = append(found.Messages, said...)
	}
	slices.SortStableFunc(found.Messages, func(a, b assistant.Message) int { return b.At.Compare(a.At) })
	found.Messages, found.Partial = found.Messages[:min(len(found.Messages), search.Limit)], found.Partial || seeker.spent()
	return found, nil
}

// A seeker is a search and what it has read so far.
type seeker struct {
	assistant.Search
	entries, bytes int
}

func (s *seeker) spent() bool { return s.entries >= searchEntries || s.bytes >= searchBytes }

// through returns the matches in one conversation from head back, newest first.
func (s *seeker) through(q Queries, conversation int64, head transcript.ID) (found []assistant.Message, err error) {
	for head > 0 && len(found) < s.Limit && !s.spent() {
		below := max(0, head-searchPage)
		// An entry's kind is named at the start of its JSON. Tools' output, the bulk of a transcript, stays where it is.
		page, err := all(q, scanEntry, `SELECT id, turn, at, body FROM entries WHERE conversation = $1 AND id <= $2 AND id > $3
			AND substr(body, 1, 40) NOT LIKE '%"result":%' ORDER BY id DESC`, conversation, head, below)
		if err != nil {
			return nil, err
		}
		s.entries += int(head - below)
		for _, e := range page {
			if e.ID > head {
				continue
			}
			if said, ok := s.match(e); ok {
				found = append(found, said)
			}
			head = earlierTalk(e)
		}
		head = min(head, below)
	}
	return found, nil
}

// earlierTalk returns the entry to read after e, passing over what e takes back.
// A branch that was only left, as by /new, is still earlier talk.
func earlierTalk(e transcript.Entry) transcript.ID {
	switch {
	case e.Jump != nil && slices.Contains([]string{"undo", "retry", "truncate"}, e.Jump.Reason):
		return e.Jump.To
	case e.End != nil && e.Revises():
		return e.Turn - 1
	}
	return e.ID - 1
}

func (s *seeker) match(e transcript.Entry) (said assistant.Message, ok bool) {
	switch {
	case e.User != nil && !e.User.Compress:
		said = assistant.Message{At: e.At, Person: e.User.Writer(), Speaker: e.User.Speaker, Text: e.User.Text}
	case e.Assistant != nil:
		said = assistant.Message{At: e.At, ByBot: true, Text: e.Assistant.Text}
	}
	s.bytes += len(said.Text)
	text := strings.ToLower(said.Text)
	lacks := func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }
	return said, text != "" && (s.Before.IsZero() || e.At.Before(s.Before)) && !slices.ContainsFunc(s.Words, lacks)
}
