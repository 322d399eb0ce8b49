package feishu

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var errNotMember = refusal(400, 232011, "Operator can NOT be out of the chat.")

// AddColleague puts a person in the company's directory, where they are shown under displayName.
func (s *Server) AddColleague(user, displayName string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.colleagues[user] = displayName
}

// SetName names a group.
func (c *Chat) SetName(name string) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.name = name
}

// Join adds people to a chat, without an event.
func (c *Chat) Join(users ...string) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.users = append(c.users, users...)
}

func (s *Server) displayName(user string) string { return cmp.Or(s.colleagues[user], user) }

func (s *Server) peopleRoutes() map[string]userRoute {
	return map[string]userRoute{
		"GET /search/v1/user":                {"contact:user:search", s.searchColleagues},
		"POST /contact/v3/users/basic_batch": {"contact:user.basic_profile:readonly", s.colleagueNames},
		"GET /contact/v3/departments/batch":  {"contact:contact.base:readonly", departmentNames},
		"GET /im/v1/chats/search":            {"im:chat:read", s.searchGroups},
		"POST /im/v1/chats/batch_query":      {"im:chat:read", s.chatsOfPerson},
		"GET /im/v1/chats/{id}/members":      {"im:chat.members:read", s.membersForPerson},
	}
}

// pageOf answers with the page of a list that a call asks for. The items are under key.
func pageOf(c *call, key string, items []object, maxSize int) (any, *apiError) {
	query := c.URL.Query()
	size, err := strconv.Atoi(cmp.Or(query.Get("page_size"), "20"))
	if err != nil || size < 1 || size > maxSize {
		return nil, invalidField("page_size")
	}
	start, err := strconv.Atoi(cmp.Or(query.Get("page_token"), "0"))
	if err != nil || start < 0 || start > len(items) {
		return nil, invalidField("page_token")
	}
	end := min(start+size, len(items))
	return object{key: items[start:end], "has_more": end < len(items), "page_token": strconv.Itoa(end)}, nil
}

func containsFolded(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func (s *Server) searchColleagues(c *call) (any, *apiError) {
	query := c.URL.Query().Get("query")
	if query == "" {
		return nil, invalidField("query")
	}
	var found []object
	for _, user := range slices.Sorted(maps.Keys(s.colleagues)) {
		if containsFolded(s.colleagues[user], query) {
			found = append(found, object{"open_id": OpenID(user), "name": s.colleagues[user], "department_ids": s.departments[user]})
		}
	}
	return pageOf(c, "users", found, 200)
}

func (s *Server) colleagueNames(c *call) (any, *apiError) {
	var req struct {
		IDs []string `json:"user_ids"`
	}
	if c.decode(&req) != nil || len(req.IDs) == 0 || len(req.IDs) > 10 {
		return nil, invalidField("user_ids")
	}
	var users []object
	for _, id := range req.IDs {
		if name, known := s.colleagues[UserOf(id)]; known {
			users = append(users, object{"user_id": id, "name": name})
		}
	}
	return object{"users": users}, nil
}

// departmentNames names each department after its id, without "od-". The name needs a scope of its own.
func departmentNames(c *call) (any, *apiError) {
	ids := c.URL.Query()["department_ids"]
	if len(ids) == 0 || len(ids) > 50 {
		return nil, invalidField("department_ids")
	}
	var items []object
	for _, id := range ids {
		item := object{"open_department_id": id}
		if c.require("contact:department.base:readonly") == nil {
			item["name"] = strings.TrimPrefix(id, "od-")
		}
		items = append(items, item)
	}
	return object{"items": items}, nil
}

func (s *Server) searchGroups(c *call) (any, *apiError) {
	var found []object
	for _, id := range slices.Sorted(maps.Keys(s.chats)) {
		chat := s.chats[id]
		if chat.mode != modeDirect && slices.Contains(chat.users, c.user) && containsFolded(chat.name, c.URL.Query().Get("query")) {
			found = append(found, object{"chat_id": id, "name": chat.name})
		}
	}
	return pageOf(c, "items", found, 100)
}

// chatsOfPerson leaves out any chat that the caller is not in.
func (s *Server) chatsOfPerson(c *call) (any, *apiError) {
	var req struct {
		IDs []string `json:"chat_ids"`
	}
	if c.decode(&req) != nil || len(req.IDs) == 0 || len(req.IDs) > 50 {
		return nil, invalidField("chat_ids")
	}
	var items []object
	for _, id := range req.IDs {
		chat := s.chats[id]
		if chat == nil || !slices.Contains(chat.users, c.user) {
			continue
		}
		item := object{"chat_id": id, "name": chat.name, "chat_mode": chat.mode}
		if other := slices.IndexFunc(chat.users, func(user string) bool { return user != c.user }); chat.mode == modeDirect && other >= 0 {
			item["p2p_target_id"] = OpenID(chat.users[other])
		}
		items = append(items, item)
	}
	return object{"items": items}, nil
}

func (s *Server) membersForPerson(c *call) (any, *apiError) {
	chat := s.chats[c.PathValue("id")]
	if chat == nil || !slices.Contains(chat.users, c.user) {
		return nil, errNotMember
	}
	var members []object
	for _, user := range chat.users {
		members = append(members, object{"member_id": OpenID(user), "member_id_type": "open_id", "name": s.displayName(user)})
	}
	return pageOf(c, "items", members, 100)
}
