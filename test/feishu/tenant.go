package feishu

import (
	"slices"
	"strings"
)

// rootDepartment is above all others.
const rootDepartment = "0"

// AddToDepartment puts a person in the last of the departments. They are open_department_ids from the top down, each the parent of the next.
// The department that a person was put in last is their primary one.
func (s *Server) AddToDepartment(user string, departments ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	above := rootDepartment
	for _, id := range departments {
		s.parents[id] = above
		above = id
	}
	s.departments[user] = append(s.departments[user], above)
}

func (s *Server) userInfo(c *call) (any, *apiError) {
	user := describeUser(c.PathValue("id"))
	if c.app.scopes == nil || slices.Contains(c.app.scopes, "contact:user.department:readonly") {
		ids := append([]string{}, s.departments[UserOf(c.PathValue("id"))]...)
		var orders []object
		for i, id := range ids {
			orders = append(orders, object{"department_id": id, "department_order": i, "is_primary_dept": i == len(ids)-1})
		}
		user["department_ids"] = ids
		user["orders"] = orders
	}
	return object{"user": user}, nil
}

// departmentInfo describes a department, whose name is its id without "od-".
func (s *Server) departmentInfo(c *call) (any, *apiError) {
	id := c.PathValue("id")
	parent, known := s.parents[id]
	if !known {
		return nil, errBadField.withDetail("department_id")
	}
	department := object{"open_department_id": id, "parent_department_id": parent}
	if c.app.scopes == nil || slices.Contains(c.app.scopes, "contact:department.base:readonly") {
		department["name"] = strings.TrimPrefix(id, "od-")
	}
	return object{"department": department}, nil
}

// parentDepartments lists a department's parents from the nearest up, without the root.
func (s *Server) parentDepartments(c *call) (any, *apiError) {
	id, known := s.parents[c.URL.Query().Get("department_id")]
	if !known {
		return nil, errBadField.withDetail("department_id")
	}
	items := []object{}
	for ; id != rootDepartment; id = s.parents[id] {
		items = append(items, object{"open_department_id": id, "parent_department_id": s.parents[id]})
	}
	return object{"items": items, "has_more": false}, nil
}

// SetScopes sets the scopes that the app is reported to hold. They decide which fields
// of a person it is shown, but refuse no call: inject a [Refused] fault for that.
func (a *App) SetScopes(scopes ...string) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	a.scopes = slices.Clone(scopes)
}

func appInfo(c *call) (any, *apiError) {
	switch id := c.PathValue("id"); {
	case !slices.Contains(c.app.scopes, "application:application:self_manage"):
		return nil, errNoScope
	case c.URL.Query().Get("lang") == "" || (id != c.app.ID && id != "me"):
		return nil, errBadField.withDetail("lang, app_id")
	}
	var scopes []object
	for _, name := range c.app.scopes {
		scopes = append(scopes, object{"scope": name, "level": 1, "token_types": []string{"tenant"}})
	}
	for _, name := range c.app.userScopes {
		scopes = append(scopes, object{"scope": name, "level": 1, "token_types": []string{"user"}})
	}
	return object{"app": object{"app_id": c.app.ID, "app_name": c.app.BotName, "scopes": scopes}}, nil
}
