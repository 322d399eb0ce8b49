package feishu

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

const taskKeyLife = 5 * time.Minute

var (
	errBadTask    = refusal(400, 1470400, "Invalid parameter.")
	errTaskDenied = refusal(403, 1470403, "No permission to access the task.")
	errNoTask     = refusal(404, 1470404, "The task does not exist or has been deleted.")
)

// Task is a task, with people given by their names.
type Task struct {
	ID                 string
	Creator            string
	Title, Description string
	Assignees          []string
	Due                time.Time
	AllDay             bool
	Completed          time.Time

	key     string // the client_token, with the access token that sent it
	created time.Time
}

// AddTask stores a task and returns its id.
func (s *Server) AddTask(t Task) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.ID = newID("")
	s.tasks = append(s.tasks, &t)
	return t.ID
}

// Tasks returns everyone's tasks, the oldest first.
func (s *Server) Tasks() (tasks []Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tasks {
		tasks = append(tasks, *t)
	}
	return tasks
}

func (s *Server) taskRoutes() map[string]userRoute {
	return map[string]userRoute{
		"GET /task/v2/tasks":                   {"task:task:read", s.listTasks},
		"GET /task/v2/tasks/{id}":              {"task:task:read", s.onTask(func(*call, *Task) *apiError { return nil })},
		"POST /task/v2/tasks":                  {"task:task:write", s.createTask},
		"PATCH /task/v2/tasks/{id}":            {"task:task:write", s.onTask(completeTask)},
		"POST /task/v2/tasks/{id}/add_members": {"task:task:write", s.onTask(addTaskMembers)},
	}
}

func (t *Task) describe() object {
	fields := object{"guid": t.ID, "summary": t.Title, "completed_at": "0", "url": "https://applink.feishu.cn/client/todo/detail?guid=" + t.ID}
	if !t.Due.IsZero() {
		fields["due"] = object{"timestamp": millis(t.Due), "is_all_day": t.AllDay}
	}
	if !t.Completed.IsZero() {
		fields["completed_at"] = millis(t.Completed)
	}
	return fields
}

// onTask applies change to a task of the caller's, and answers with the task.
func (s *Server) onTask(change func(*call, *Task) *apiError) handler {
	return func(c *call) (any, *apiError) {
		i := slices.IndexFunc(s.tasks, func(t *Task) bool { return t.ID == c.PathValue("id") })
		if i < 0 {
			return nil, errNoTask
		}
		t := s.tasks[i]
		if t.Creator != c.user && !slices.Contains(t.Assignees, c.user) {
			return nil, errTaskDenied
		}
		if err := change(c, t); err != nil {
			return nil, err
		}
		return object{"task": t.describe()}, nil
	}
}

// listTasks lists only the tasks that are assigned to the caller.
func (s *Server) listTasks(c *call) (any, *apiError) {
	var items []object
	for _, t := range s.tasks {
		completed := strconv.FormatBool(!t.Completed.IsZero())
		if slices.Contains(t.Assignees, c.user) && cmp.Or(c.URL.Query().Get("completed"), completed) == completed {
			items = append(items, t.describe())
		}
	}
	return pageOf(c, "items", items, 100)
}

func (s *Server) createTask(c *call) (any, *apiError) {
	var req struct {
		Title       string `json:"summary"`
		Description string `json:"description"`
		Due         *struct {
			Timestamp int64 `json:"timestamp,string"`
			AllDay    bool  `json:"is_all_day"`
		} `json:"due"`
		Key string `json:"client_token"`
	}
	err := c.decode(&req)
	badKey := req.Key != "" && (len(req.Key) < 10 || len(req.Key) > 100)
	if err != nil || badKey || req.Title == "" || len([]rune(req.Title)) > 3000 || len([]rune(req.Description)) > 3000 {
		return nil, errBadTask
	}
	t := &Task{
		ID: newID(""), Creator: c.user, Title: req.Title, Description: req.Description,
		key: c.Header.Get("Authorization") + req.Key, created: time.Now(),
	}
	for _, earlier := range s.tasks {
		if req.Key != "" && earlier.key == t.key && time.Since(earlier.created) < taskKeyLife {
			return object{"task": earlier.describe()}, nil
		}
	}
	if req.Due != nil {
		t.Due = time.UnixMilli(req.Due.Timestamp).UTC()
		t.AllDay = req.Due.AllDay
	}
	if t.AllDay {
		t.Due = t.Due.Truncate(24 * time.Hour)
	}
	if err := addTaskMembers(c, t); err != nil {
		return nil, err
	}
	s.tasks = append(s.tasks, t)
	return object{"task": t.describe()}, nil
}

func addTaskMembers(c *call, t *Task) *apiError {
	var req struct {
		Members []struct{ ID, Role string } `json:"members"`
	}
	if c.decode(&req) != nil || len(req.Members) > 50 {
		return errBadTask
	}
	for _, m := range req.Members {
		if m.Role == "assignee" && !slices.Contains(t.Assignees, UserOf(m.ID)) {
			t.Assignees = append(t.Assignees, UserOf(m.ID))
		}
	}
	return nil
}

// completeTask is the only change to a task that the emulator knows.
func completeTask(c *call, t *Task) *apiError {
	var req struct {
		Task struct {
			CompletedAt int64 `json:"completed_at,string"`
		} `json:"task"`
		Fields []string `json:"update_fields"`
	}
	if c.decode(&req) != nil || !slices.Equal(req.Fields, []string{"completed_at"}) || req.Task.CompletedAt == 0 || !t.Completed.IsZero() {
		return errBadTask
	}
	t.Completed = time.UnixMilli(req.Task.CompletedAt)
	return nil
}
