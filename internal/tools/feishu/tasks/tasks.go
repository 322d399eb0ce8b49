// Package tasks is the tool feishu_tasks.
package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
)

const (
	scopeRead  = "task:task:read"
	scopeWrite = "task:task:write"

	tasksPath  = "/task/v2/tasks"
	codeNoTask = 1470404

	tasksPerPage = 100
	// maxTasks is how many of a person's tasks are read.
	maxTasks = 1000
)

const (
	description = `The Feishu tasks (任务, to-dos) of the person who asks. Actions, with their arguments (? means optional):
list(completed?, title?): the open tasks that are assigned to them, with ids. Nobody else's can be listed, even if they created them.
create(title, due?, people?, description?): a new task.
assign(task_id, people): add assignees. Nothing else of a task can be changed.
complete(task_id): complete it for every assignee.
` + feishu.AdviceOnConfirmation
	schema = `{"type":"object","required":["action"],"additionalProperties":false,"properties":{
"action":{"type":"string","enum":["list","create","assign","complete"]},
"completed":{"type":"boolean","description":"List the completed ones instead."},
"title":{"type":"string","maxLength":3000,"description":"For list: only tasks whose title holds this."},
"description":{"type":"string","maxLength":3000},
"due":{"type":"string","description":"In their time zone: 2027-03-05 or 2027-03-05 14:30."},
"people":{"type":"array","items":{"type":"string"},"description":"Assignees: names, ids (ou_…) or me. Default for create: me."},
"task_id":{"type":"string","description":"From list or create."}}}`
)

type arguments struct {
	Completed   bool     `json:"completed"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Due         string   `json:"due"`
	People      []string `json:"people"`
	TaskID      string   `json:"task_id"`
}

// Definition returns the tool.
func Definition() feishu.Definition {
	scopesForPeople := func(args arguments) []string { return people.ScopesFor(args.People...) }
	return feishu.Define("feishu_tasks", description, schema, map[string]feishu.Action[arguments]{
		"list": {Takes: []string{"completed", "title"}, Scopes: []string{scopeRead}, Run: list},
		"create": {
			Takes:  []string{"title", "due", "people", "description"},
			Scopes: []string{scopeWrite}, OccasionalScopes: people.Scopes(), ScopesFor: scopesForPeople,
			Describe: describeCreate, Run: create, Recovers: true,
		},
		"assign": {
			Takes:  []string{"task_id", "people"},
			Scopes: []string{scopeRead, scopeWrite}, OccasionalScopes: people.Scopes(), ScopesFor: scopesForPeople,
			Describe: describeAssign, Run: assign, Recovers: true,
		},
		"complete": {
			Takes:  []string{"task_id"},
			Scopes: []string{scopeRead, scopeWrite}, Describe: describeComplete, Run: complete, Recovers: true,
		},
	})
}

// task is a task as Feishu returns it. Its times are in milliseconds.
type task struct {
	ID          string `json:"guid"`
	Title       string `json:"summary"`
	Due         due    `json:"due"`
	CompletedAt int64  `json:"completed_at,string"`
	Link        string `json:"url"`
}

// due is when a task is due. The zero value is never.
type due struct {
	Timestamp int64 `json:"timestamp,string"`
	AllDay    bool  `json:"is_all_day"`
}

// parseDue sends a date as midnight in UTC, because Feishu keeps only the UTC date of an all-day timestamp.
func parseDue(asker *feishu.Asker, text string) (due, error) {
	if text == "" {
		return due{}, nil
	}
	t, err := asker.ParseTime("due", text)
	if t.AllDay {
		return due{Timestamp: t.UTCDay().UnixMilli(), AllDay: true}, nil
	}
	return due{Timestamp: t.UnixMilli()}, err
}

// format returns "" for a task that is never due.
func (d due) format(asker *feishu.Asker) string {
	at := time.UnixMilli(d.Timestamp).UTC()
	switch {
	case d.Timestamp == 0:
		return ""
	case d.AllDay:
		return asker.FormatTime(asker.Day(at))
	}
	return asker.WithZone(asker.FormatTime(feishu.Time{Time: at}))
}

func list(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	request := feishu.Request{Scopes: []string{scopeRead}, Path: tasksPath, Query: url.Values{"completed": {strconv.FormatBool(args.Completed)}}}
	all, more, err := feishu.List[task](ctx, asker, request, tasksPerPage, maxTasks)
	if err != nil {
		return tools.Result{}, err
	}
	// The tasks that were completed last, or are due first, come first.
	slices.SortStableFunc(all, func(a, b task) int {
		return cmp.Or(cmp.Compare(b.CompletedAt, a.CompletedAt), cmp.Compare(cmp.Or(a.Due.Timestamp, math.MaxInt64), cmp.Or(b.Due.Timestamp, math.MaxInt64)))
	})
	var lines []string
	for _, t := range all {
		if strings.Contains(strings.ToLower(t.Title), strings.ToLower(args.Title)) {
			lines = append(lines, t.line(asker))
		}
	}
	heading := fmt.Sprintf("%d task(s) assigned to the person.", len(lines))
	if more {
		heading += fmt.Sprintf(" They have more, but only %d were read.", maxTasks)
	}
	if shown := feishu.CountFitting(lines); shown < len(lines) {
		heading += fmt.Sprintf(" Only %d are shown; give a title to find others.", shown)
		lines = lines[:shown]
	}
	return feishu.Text("%s\n%s", heading, strings.Join(lines, "\n")), nil
}

func (t task) line(asker *feishu.Asker) string {
	line := "- " + feishu.OneLine(t.Title)
	if due := t.Due.format(asker); due != "" {
		line += "; due " + due
	}
	if t.CompletedAt != 0 {
		line += "; completed " + asker.FormatTime(feishu.Time{Time: time.UnixMilli(t.CompletedAt)})
	}
	return line + "; id " + t.ID
}

func taskPath(id string) string { return tasksPath + feishu.Path("/%s", id) }

func readTask(ctx context.Context, asker *feishu.Asker, id string) (task, error) {
	if id == "" {
		return task{}, errors.New("give the task_id, which list shows")
	}
	var data struct {
		Task task `json:"task"`
	}
	err := asker.Read(ctx, feishu.Request{Scopes: []string{scopeRead}, Path: taskPath(id)}, &data)
	if api.HasCode(err, codeNoTask) {
		return task{}, errors.New("there is no task with that id; list shows the ids")
	}
	return data.Task, err
}
