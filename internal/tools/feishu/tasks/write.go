package tasks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
)

// keyLife is a little less than the five minutes for which Feishu remembers a task's client_token.
const keyLife = 4 * time.Minute

type member struct {
	ID   string `json:"id"`
	Role string `json:"role"`
}

func asMembers(assignees []people.Person) (members []member) {
	for _, person := range assignees {
		members = append(members, member{ID: person.ID, Role: "assignee"})
	}
	return members
}

// planTask checks the arguments of create. The asker is the default assignee, or the task would be in nobody's list.
func planTask(ctx context.Context, asker *feishu.Asker, args arguments) (due, []people.Person, error) {
	if strings.TrimSpace(args.Title) == "" {
		return due{}, nil, errors.New("give the task a title")
	}
	when, err := parseDue(asker, args.Due)
	if err != nil || len(args.People) == 0 {
		return when, []people.Person{people.Self(asker)}, err
	}
	assignees, err := people.Resolve(ctx, asker, args.People...)
	return when, assignees, err
}

func describeCreate(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	when, assignees, err := planTask(ctx, asker, args)
	if err != nil {
		return tools.Description{}, err
	}
	d := tools.Description{Title: asker.Pick("Create this task?", "创建这个任务？")}
	d.Add(asker.Pick("Title", "标题"), args.Title)
	d.Add(asker.Pick("Assigned to", "负责人"), people.Names(assignees))
	d.Add(asker.Pick("Due", "截止时间"), when.format(asker))
	d.Add(asker.Pick("Description", "描述"), args.Description)
	return d, nil
}

func create(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	when, assignees, err := planTask(ctx, asker, args)
	if err != nil {
		return tools.Result{}, err
	}
	if asker.KeyExpired(keyLife) {
		return tools.Result{}, errors.New("the gateway restarted during this call, and repeating it now could make a second task")
	}
	body := struct {
		Title       string   `json:"summary"`
		Description string   `json:"description,omitempty"`
		Due         due      `json:"due,omitzero"`
		Members     []member `json:"members"`
		Key         string   `json:"client_token"`
	}{args.Title, args.Description, when, asMembers(assignees), asker.IdempotencyKey("task")}
	var data struct {
		Task task `json:"task"`
	}
	if err := asker.Write(ctx, feishu.Request{Scopes: []string{scopeWrite}, Path: tasksPath, Body: body, Repeatable: true}, &data); err != nil {
		return tools.Result{}, err
	}
	text := fmt.Sprintf("Created, and assigned to %s:\n%s\n%s", people.Names(assignees), data.Task.line(asker), data.Task.Link)
	return tools.Result{Text: text, ChatMaySee: true}, nil
}

func planAssignment(ctx context.Context, asker *feishu.Asker, args arguments) (task, []people.Person, error) {
	if len(args.People) == 0 {
		return task{}, nil, errors.New("name the people to assign")
	}
	t, err := readTask(ctx, asker, args.TaskID)
	if err != nil {
		return task{}, nil, err
	}
	assignees, err := people.Resolve(ctx, asker, args.People...)
	return t, assignees, err
}

func describeAssign(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	t, assignees, err := planAssignment(ctx, asker, args)
	d := tools.Description{Title: asker.Pick("Add assignees to this task?", "为这个任务添加负责人？"), Personal: true}
	d.Add(asker.Pick("Task", "任务"), t.Title)
	d.Add(asker.Pick("Add", "添加"), people.Names(assignees))
	return d, err
}

// assign can be repeated, since Feishu ignores a member that a task already has.
func assign(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	t, assignees, err := planAssignment(ctx, asker, args)
	if err != nil {
		return tools.Result{}, err
	}
	body := struct {
		Members []member `json:"members"`
	}{asMembers(assignees)}
	request := feishu.Request{Scopes: []string{scopeWrite}, Path: taskPath(t.ID) + "/add_members", Body: body, Repeatable: true}
	if err := asker.Write(ctx, request, nil); err != nil {
		return tools.Result{}, err
	}
	return feishu.Text("Assigned to %s, besides any earlier assignees:\n%s", people.Names(assignees), t.line(asker)), nil
}

func describeComplete(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	t, err := readTask(ctx, asker, args.TaskID)
	if err == nil && t.CompletedAt != 0 {
		err = errors.New("the task is already complete")
	}
	d := tools.Description{Title: asker.Pick("Complete this task, for all its assignees?", "为所有负责人完成这个任务？"), Personal: true}
	d.Add(asker.Pick("Task", "任务"), t.Title)
	d.Add(asker.Pick("Due", "截止时间"), t.Due.format(asker))
	return d, err
}

// complete reads the task before the write, and again after one that fails, because Feishu refuses to complete a task twice.
func complete(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	t, err := readTask(ctx, asker, args.TaskID)
	if err != nil {
		return tools.Result{}, err
	}
	done := feishu.Text("The task is complete: %s", feishu.OneLine(t.Title))
	if t.CompletedAt != 0 {
		return done, nil
	}
	var body struct {
		Task struct {
			CompletedAt string `json:"completed_at"`
		} `json:"task"`
		Fields []string `json:"update_fields"`
	}
	body.Task.CompletedAt = strconv.FormatInt(time.Now().UnixMilli(), 10)
	body.Fields = []string{"completed_at"}
	request := feishu.Request{Scopes: []string{scopeWrite}, Method: http.MethodPatch, Path: taskPath(t.ID), Body: body, Repeatable: true}
	err = asker.Write(ctx, request, nil)
	if errors.Is(err, feishu.ErrOutcomeUnknown) {
		if after, readErr := readTask(ctx, asker, t.ID); readErr == nil && after.CompletedAt != 0 {
			return done, nil
		}
	}
	return done, err
}
