package dingtalk

// Department is a part of the company.
type Department struct {
	ID   int64
	Name string
}

// SetDepartment puts a person into the first of the departments. The others are those above it.
func (s *Server) SetDepartment(user string, lineage ...Department) {
	s.change(func() { s.departments[UserID(user)] = lineage })
}

func (s *Server) listDepartments(c call) (object, *refusal) {
	var body struct{ UserID string }
	if refused := c.decode(&body, "userid"); refused != nil {
		return nil, refuse("40035")
	}
	lineage := s.departments[body.UserID]
	if lineage == nil {
		return nil, refuse("60121")
	}
	var ids []int64
	for _, department := range lineage {
		ids = append(ids, department.ID)
	}
	return object{"errcode": 0, "result": object{"parent_list": []object{{"parent_dept_id_list": ids}}}}, nil
}

func (s *Server) getDepartment(c call) (object, *refusal) {
	var body struct {
		ID int64 `json:"dept_id"`
	}
	if refused := c.decode(&body, "dept_id"); refused != nil {
		return nil, refuse("40035")
	}
	for _, lineage := range s.departments {
		for _, department := range lineage {
			if department.ID == body.ID {
				return object{"errcode": 0, "result": object{"dept_id": department.ID, "name": department.Name}}, nil
			}
		}
	}
	return nil, refuse("60003")
}
