package slack

import (
	"cmp"
	"slices"
	"strconv"
)

// maxPage is smaller than the page that the adapter asks for, because Slack may return fewer messages too.
const maxPage = 100

func (s *Server) openDirect(c *call) (object, error) {
	name, known := s.people[c.Get("users")]
	if !known {
		return nil, apiError("user_not_found")
	}
	return object{"channel": object{"id": c.app.directChat(name).ID}}, nil
}

func (s *Server) chatInfo(c *call) (object, error) {
	chat, err := s.chatOf(c, "channel")
	if err != nil {
		return nil, err
	}
	return object{"channel": object{"id": chat.ID, "name": chat.Name, "is_im": chat.direct, "is_channel": !chat.direct}}, nil
}

func (s *Server) readableChat(c *call) (*Chat, error) {
	chat, err := s.chatOf(c, "channel")
	if err == nil && !c.app.hasScope(chat.historyScope()) {
		return nil, apiError("missing_scope")
	}
	return chat, err
}

// history lists the messages outside threads, newest first.
func (s *Server) history(c *call) (object, error) {
	chat, err := s.readableChat(c)
	if err != nil {
		return nil, err
	}
	found := chat.inRange(c, "")
	slices.Reverse(found)
	return page(c, found)
}

// replies lists a thread, oldest first. Its first message is always included, whatever the range.
func (s *Server) replies(c *call) (object, error) {
	chat, err := s.readableChat(c)
	if err != nil {
		return nil, err
	}
	m := chat.find(c.Get("ts"))
	if m == nil {
		return nil, apiError("thread_not_found")
	}
	return page(c, append([]*message{m}, chat.inRange(c, m.ID)...))
}

func (c *Chat) inRange(q *call, thread string) (found []*message) {
	oldest, latest := micros(q.Get("oldest")), micros(cmp.Or(q.Get("latest"), "9999999999"))
	for _, m := range c.messages {
		at := micros(m.ID)
		between := oldest < at && at < latest
		atAnEnd := q.flag("inclusive") && (at == oldest || at == latest)
		if m.ThreadID == thread && (between || atAnEnd) {
			found = append(found, m)
		}
	}
	return found
}

func micros(ts string) int64 {
	seconds, _ := strconv.ParseFloat(ts, 64) // zero if ts is empty
	return int64(seconds*1e6 + 0.5)
}

func page(c *call, all []*message) (object, error) {
	limit, err := strconv.Atoi(cmp.Or(c.Get("limit"), "100"))
	if err != nil || limit < 1 || limit > 999 {
		return nil, apiError("invalid_limit")
	}
	start, err := strconv.Atoi(cmp.Or(c.Get("cursor"), "0"))
	if err != nil || start < 0 || start > len(all) {
		return nil, apiError("invalid_cursor")
	}
	end := min(start+min(limit, maxPage), len(all))
	messages := []object{}
	for _, m := range all[start:end] {
		messages = append(messages, m.toJSON(c.flag("include_all_metadata")))
	}
	answer := object{"messages": messages, "has_more": end < len(all)}
	if end < len(all) {
		answer["response_metadata"] = object{"next_cursor": strconv.Itoa(end)}
	}
	return answer, nil
}
