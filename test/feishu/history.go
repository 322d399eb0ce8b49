package feishu

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"
)

// NewDirectChat creates the one-to-one chat of two people.
func (s *Server) NewDirectChat(user, other string) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	chat := s.newChat(modeDirect, user, nil)
	chat.users = append(chat.users, other)
	return chat
}

// Backdate changes when the message was posted.
func (p *Posted) Backdate(to time.Time) *Posted {
	p.message.chat.server.mu.Lock()
	defer p.message.chat.server.mu.Unlock()
	p.message.Created = to
	return p
}

// historyRoutes are the calls with which a person reads messages.
func (s *Server) historyRoutes() map[string]userRoute {
	return map[string]userRoute{
		"GET /im/v1/messages":              {"im:message:readonly", s.historyForPerson},
		"GET /im/v1/messages/mget":         {"im:message:readonly", s.messagesForPerson},
		"POST /im/v1/messages/search":      {"search:message", s.searchMessages},
		"POST /im/v1/chat_p2p/batch_query": {"", s.directChatsOfPerson},
	}
}

// mayRead refuses a person who is not in the chat, or who lacks the scope for its kind.
func (c *call) mayRead(chat *Chat) *apiError {
	if chat == nil || !slices.Contains(chat.users, c.user) {
		return errNotInChat
	}
	if chat.mode == modeDirect {
		return c.require("im:message.p2p_msg:get_as_user")
	}
	return c.require("im:message.group_msg:get_as_user")
}

// messagesByTime returns all messages, the oldest first.
func (s *Server) messagesByTime() []*message {
	return slices.SortedFunc(maps.Values(s.messages), func(a, b *message) int { return a.Created.Compare(b.Created) })
}

func (s *Server) historyForPerson(c *call) (any, *apiError) {
	query := c.URL.Query()
	container := query.Get("container_id")
	from, _ := strconv.ParseInt(query.Get("start_time"), 10, 64)
	to, _ := strconv.ParseInt(query.Get("end_time"), 10, 64)
	to = cmp.Or(to, time.Now().Unix())
	chat := s.chats[container]
	var items []object
	for _, m := range s.messagesByTime() {
		var listed bool
		if query.Get("container_id_type") == "thread" { // a topic cannot be narrowed by time
			listed = m.ThreadID == container
		} else {
			threadReply := m.ThreadID != "" && m.ReplyTo != ""
			listed = m.chat == chat && (!threadReply || chat.mode == modeTopic) && from <= m.Created.Unix() && m.Created.Unix() <= to
		}
		if listed {
			chat = m.chat
			items = append(items, m.describeFor(c))
		}
	}
	if err := c.mayRead(chat); err != nil {
		return nil, err
	}
	if query.Get("sort_type") == "ByCreateTimeDesc" {
		slices.Reverse(items)
	}
	return pageOf(c, "items", items, 50)
}

func (s *Server) messagesForPerson(c *call) (any, *apiError) {
	ids := c.URL.Query()["message_ids"]
	if len(ids) == 0 || len(ids) > 50 {
		return nil, invalidField("message_ids")
	}
	var items []object
	for _, id := range ids {
		m := s.messages[id]
		if m == nil {
			return nil, errNoMessage
		}
		if err := c.mayRead(m.chat); err != nil {
			return nil, err
		}
		item := m.describeFor(c)
		delete(obj(item["sender"]), "sender_name") // Lark's own tools look the names up after this call
		items = append(items, item)
	}
	return object{"items": items}, nil
}

func (s *Server) searchMessages(c *call) (any, *apiError) {
	var req struct {
		Query  string `json:"query"`
		Filter struct {
			Chats   []string `json:"chat_ids"`
			Senders []string `json:"from_ids"`
			Period  struct {
				Start time.Time `json:"start_time"`
				End   time.Time `json:"end_time"`
			} `json:"time_range"`
		} `json:"filter"`
	}
	if c.decode(&req) != nil || len([]rune(req.Query)) > 50 {
		return nil, errBadField
	}
	filter := req.Filter
	allows := func(list []string, id string) bool { return list == nil || slices.Contains(list, id) }
	var items []object
	for _, m := range slices.Backward(s.messagesByTime()) {
		inPeriod := !m.Created.Before(filter.Period.Start) && (filter.Period.End.IsZero() || m.Created.Before(filter.Period.End))
		chosen := inPeriod && allows(filter.Chats, m.chat.ID) && allows(filter.Senders, OpenID(m.From))
		if chosen && !m.recalled && slices.Contains(m.chat.users, c.user) && containsFolded(m.Text, req.Query) {
			items = append(items, object{
				"display_info": "<h>" + req.Query + "</h>",
				"meta_data":    object{"message_id": m.ID, "chat_id": m.chat.ID, "from_id": OpenID(m.From), "is_p2p_chat": m.chat.mode == modeDirect},
			})
		}
	}
	return pageOf(c, "items", items, 30)
}

func (s *Server) directChatsOfPerson(c *call) (any, *apiError) {
	var req struct {
		IDs []string `json:"chatter_ids"`
	}
	if c.decode(&req) != nil || c.URL.Query().Get("chatter_id_type") != "open_id" {
		return nil, errBadField
	}
	var chats []object
	for _, chat := range s.chats {
		for _, id := range req.IDs {
			if chat.mode == modeDirect && slices.Contains(chat.users, c.user) && slices.Contains(chat.users, UserOf(id)) {
				chats = append(chats, object{"chat_id": chat.ID})
			}
		}
	}
	return object{"p2p_chats": chats}, nil
}
