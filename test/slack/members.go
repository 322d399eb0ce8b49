package slack

import "strconv"

// membersPerPage is small, so that a few people already take several pages.
const membersPerPage = 3

// Join adds people to a channel, without an event.
func (c *Chat) Join(users ...string) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.joined = append(c.joined, users...)
}

func (s *Server) members(c *call) (object, error) {
	chat, err := s.chatOf(c, "channel")
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, name := range append([]string{chat.owner}, chat.joined...) {
		ids = append(ids, s.addPerson(name))
	}
	start, _ := strconv.Atoi(c.Get("cursor"))
	if start < 0 || start > len(ids) {
		return nil, apiError("invalid_cursor")
	}
	end := min(start+membersPerPage, len(ids))
	next := ""
	if end < len(ids) {
		next = strconv.Itoa(end)
	}
	return object{"members": ids[start:end], "response_metadata": object{"next_cursor": next}}, nil
}
