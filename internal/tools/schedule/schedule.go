// Package schedule holds the tool that sets and changes jobs. The gateway runs them.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"gatewayd/internal/assistant"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// Name is the tool's name.
const Name = "schedule"

// maxPrompt is the greatest length of a job's prompt, in characters.
const maxPrompt = 4000

// Store holds the jobs, and decides which of them a caller may see and change.
type Store interface {
	Now() time.Time
	Jobs(ctx context.Context, caller assistant.Caller) ([]assistant.Job, error)
	Added(ctx context.Context, key string) (assistant.Job, error)
	Add(ctx context.Context, key string, j assistant.Job, maxJobs int) (assistant.Job, error)
	Change(ctx context.Context, caller assistant.Caller, id int64, change assistant.Change) (assistant.Job, error)
}

const (
	description = "Set, list, pause, resume or remove this person's reminders and recurring tasks. " +
		"When one is due you are given its prompt in this chat or topic, and your answer is sent there. " +
		"To create one, give prompt and one of at, in, every and cron. Tell the person the time and time zone that the result names."
	schema = `{"type":"object","required":["action"],"additionalProperties":false,"properties":{
"action":{"type":"string","enum":["create","list","pause","resume","remove"]},
"prompt":{"type":"string","description":"What you are to do then, complete in itself and in the person's language, such as: Remind Alice to send the report."},
"at":{"type":"string","description":"Once, at this time in time_zone, such as 2026-03-01 09:30."},
"in":{"type":"string","description":"Once, after this long, such as 20m or 2d12h."},
"every":{"type":"string","description":"Repeatedly, this far apart, such as 2h. With at or in, that is the first run. For a time of day use cron."},
"cron":{"type":"string","description":"Repeatedly, by five fields in time_zone: minute, hour, day, month, weekday (0-6 or sun-sat), such as: 30 9 * * mon-fri"},
"working_days":{"type":"boolean","description":"With every or cron: only on the company's working days, which skip holidays and may include a weekend day. Leave cron's weekday as *."},
"time_zone":{"type":"string","description":"An IANA name such as Europe/Berlin. Default: the person's, unless a note gives the time for schedules."},
"id":{"type":"integer","description":"For pause, resume and remove."}}}`
)

type arguments struct {
	Action      string `json:"action"`
	Prompt      string `json:"prompt"`
	ID          int64  `json:"id"`
	WorkingDays bool   `json:"working_days"`
	timing
}

type scheduleTool struct {
	tools.Tool
	config   Config
	calendar assistant.Calendar
	store    Store
}

// New returns the tool schedule, which is also a [tools.NoteProvider].
func New(config Config, calendar assistant.Calendar, store Store) tools.Tool {
	if config.TimeZone == "" {
		config.TimeZone = assistant.SystemZone()
	}
	s := &scheduleTool{config: config, calendar: calendar, store: store}
	spec := tools.Spec{
		Name: Name, Description: description, Schema: []byte(schema), Traits: tools.Traits{Idempotent: true, Stores: true}, NotForTasks: true,
	}
	s.Tool = tools.New(spec, s.run)
	return s
}

// configFor returns the settings for a person's jobs, in which the zone that they chose replaces the configured one.
func (s *scheduleTool) configFor(scope tools.Scope) Config {
	config := s.config
	if scope.ZoneChosen {
		config.TimeZone = scope.Zone.String()
	}
	return config
}

// Note gives the time in the zone of new jobs, if the clocks there differ from those that a request's own note follows.
func (s *scheduleTool) Note(_ context.Context, scope tools.Scope) (transcript.Note, error) {
	note := transcript.Note{Heading: "The time for schedules", Dated: true}
	now := s.store.Now()
	timetable := assistant.Timetable{Zone: s.configFor(scope).TimeZone}
	_, jobOffset := now.In(timetable.Location()).Zone()
	_, ownOffset := now.In(cmp.Or(scope.Zone, time.Local)).Zone()
	if jobOffset != ownOffset {
		note.Lines = []string{timetable.FormatTime(now)}
	}
	return note, nil
}

func (s *scheduleTool) run(ctx context.Context, call tools.Call, args arguments) tools.Result {
	var text string
	var err error
	switch {
	case call.Scope.Chat == "" && args.Action == "create":
		err = errors.New("this request came from no chat, so a run's answer would have nowhere to go")
	case call.Scope.Unattended && (args.Action == "create" || args.Action == "resume"):
		return tools.Failure("A scheduled run cannot %s a schedule. Do what this one asks for now.", args.Action)
	case args.Action == "create":
		text, err = s.create(ctx, call, args)
	case args.Action == "list":
		text, err = s.list(ctx, call.Scope)
	default:
		text, err = s.change(ctx, call.Scope, args.ID, assistant.Change(args.Action))
	}
	if err != nil {
		return tools.Failure("Cannot %s: %v.", args.Action, err)
	}
	return tools.Result{Text: text}
}

func (s *scheduleTool) create(ctx context.Context, call tools.Call, args arguments) (string, error) {
	// A call that runs again after a crash finds its job first, because its time may have passed and no longer be valid.
	job, err := s.store.Added(ctx, call.Key)
	if errors.Is(err, assistant.ErrNotFound) {
		job, err = s.add(ctx, call, args)
	}
	if errors.Is(err, assistant.ErrJobGone) {
		return "Created the schedule. It has already run or been removed, so do not create it again.", nil
	}
	if errors.Is(err, assistant.ErrFull) {
		return "", fmt.Errorf("a person may have %d schedules; one must be removed first", s.config.MaxPerPerson)
	}
	if err != nil {
		return "", err
	}
	return "Created " + s.describe(job), nil
}

// add validates the arguments and stores a new job.
func (s *scheduleTool) add(ctx context.Context, call tools.Call, args arguments) (assistant.Job, error) {
	prompt := strings.TrimSpace(args.Prompt)
	if length := utf8.RuneCountInString(prompt); length == 0 || length > maxPrompt {
		return assistant.Job{}, fmt.Errorf("prompt must have 1 to %d characters, and has %d", maxPrompt, length)
	}
	now := s.store.Now()
	timetable, err := args.timetable(now, s.configFor(call.Scope))
	if err != nil {
		return assistant.Job{}, err
	}
	if args.WorkingDays {
		timetable, err = onWorkingDays(timetable, s.calendar, now)
		if err != nil {
			return assistant.Job{}, err
		}
	}
	job := assistant.Job{
		Owner:     call.Scope.Caller(),
		Thread:    call.Scope.Thread,
		ReplyTo:   call.Scope.Message,
		Prompt:    prompt,
		Timetable: timetable,
		Next:      timetable.Next(now),

		AnswersInChat: call.Scope.AnswersInChat,
	}
	return s.store.Add(ctx, call.Key, job, s.config.MaxPerPerson)
}

func (s *scheduleTool) list(ctx context.Context, scope tools.Scope) (string, error) {
	jobs, err := s.store.Jobs(ctx, scope.Caller())
	if err != nil {
		return "", err
	}
	if len(jobs) == 0 {
		return "This person has no schedules here.", nil
	}
	lines := make([]string, len(jobs))
	for i, job := range jobs {
		lines[i] = fmt.Sprintf("- %s Prompt: %.300q", s.describe(job), job.Prompt)
	}
	return strings.Join(lines, "\n"), nil
}

func (s *scheduleTool) change(ctx context.Context, scope tools.Scope, id int64, change assistant.Change) (string, error) {
	if id == 0 {
		return "", errors.New("give the schedule's id")
	}
	job, err := s.store.Change(ctx, scope.Caller(), id, change)
	switch {
	case errors.Is(err, assistant.ErrNotFound): // not a failure, because a removal may be running again after a crash
		return fmt.Sprintf("This person has no schedule with id %d here now.", id), nil
	case err != nil:
		return "", err
	case change == assistant.RemoveJob:
		return fmt.Sprintf("Removed schedule %d.", id), nil
	}
	return "Now " + s.describe(job), nil
}

func (s *scheduleTool) describe(job assistant.Job) string {
	t := job.Timetable
	how := "once"
	if t.Cron != "" {
		how = "by cron " + t.Cron
	} else if !t.Once() {
		how = "every " + assistant.FormatDuration(t.Every)
	}
	next := s.calendar.FirstRun(t, job.Next)
	if t.WorkingDays {
		how += describeWorkingDays(s.calendar, cmp.Or(next, s.store.Now()).In(t.Location()).Year())
	}
	switch {
	case job.Paused != "":
		return fmt.Sprintf("schedule %d, %s, paused (%s).", job.ID, how, job.Paused)
	case job.Next.IsZero():
		return fmt.Sprintf("schedule %d, %s, due now.", job.ID, how)
	case next.IsZero():
		return fmt.Sprintf("schedule %d, %s, with no run in the coming year.", job.ID, how)
	}
	return fmt.Sprintf("schedule %d, %s, next run %s.", job.ID, how, t.FormatTime(next))
}
