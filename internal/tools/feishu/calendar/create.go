package calendar

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
)

// cleanUpTimeout bounds the deletion of an event whose attendees could not be added.
const cleanUpTimeout = 10 * time.Second

// A booking is an event that is to be created.
type booking struct {
	when   span
	repeat recurrence
	// attendees includes the asker, whom Feishu would not list. It is empty if nobody else is invited.
	attendees []people.Person
}

// scopesForCreate includes the right to delete, because an event whose attendees cannot be added is deleted again.
func scopesForCreate(args arguments) []string {
	if len(args.People) == 0 {
		return nil
	}
	return append(people.ScopesFor(args.People...), scopeUpdate, scopeDelete)
}

func planBooking(ctx context.Context, asker *feishu.Asker, args arguments) (b booking, err error) {
	if strings.TrimSpace(args.Title) == "" {
		return b, errors.New("give the event a title")
	}
	b.when, err = parseSpan(asker, args, nil)
	if err != nil {
		return b, err
	}
	b.repeat, err = parseRecurrence(asker, args.Repeat)
	if err != nil {
		return b, err
	}
	everyone, err := people.Resolve(ctx, asker, append([]string{"me"}, args.People...)...)
	if len(everyone) > 1 {
		b.attendees = everyone
	}
	return b, err
}

func (b booking) invited() string {
	if len(b.attendees) == 0 {
		return ""
	}
	return people.Names(b.attendees[1:])
}

func describeCreate(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	b, err := planBooking(ctx, asker, args)
	if err != nil {
		return tools.Description{}, err
	}
	d := tools.Description{Title: asker.Pick("Book this event?", "创建这个日程？")}
	d.Add(asker.Pick("Title", "主题"), args.Title)
	d.Add(asker.Pick("When", "时间"), b.when.formatWithZone(asker))
	d.Add(asker.Pick("Repeats", "重复"), b.repeat.words)
	d.Add(asker.Pick("Invite", "邀请"), b.invited())
	d.Add(asker.Pick("Where", "地点"), args.Location)
	d.Add(asker.Pick("Description", "描述"), args.Description)
	return d, nil
}

// create makes the event and then adds its attendees. Both steps can be repeated, so a call that was interrupted simply runs again.
func create(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	b, err := planBooking(ctx, asker, args)
	if err != nil {
		return tools.Result{}, err
	}
	c, err := primaryCalendar(ctx, asker)
	if err != nil {
		return tools.Result{}, err
	}
	created, err := c.insert(ctx, b, args)
	if err != nil {
		return tools.Result{}, err
	}
	if created.cancelled() {
		return tools.Result{}, feishu.NotDoneError{Err: errors.New("the event was deleted again before a restart, so nothing is booked")}
	}
	if err := c.invite(ctx, created.ID, b.attendees); err != nil {
		return tools.Result{}, c.undo(ctx, created.ID, err)
	}

	text := fmt.Sprintf("Booked: %s, %s.", created.title(), b.when.formatWithZone(asker))
	if b.repeat.rule != "" {
		text += " It is a series: " + b.repeat.words + "."
	}
	if invited := b.invited(); invited != "" {
		text += " Invited: " + invited + "."
	}
	return tools.Result{Text: text + "\nid " + created.ID + "\n" + created.Link, ChatMaySee: true}, nil
}

func (c calendar) insert(ctx context.Context, b booking, args arguments) (event, error) {
	body := struct {
		Title       string `json:"summary"`
		Description string `json:"description,omitempty"`
		eventTimes
		Location   location `json:"location,omitzero"`
		Recurrence string   `json:"recurrence,omitempty"`
		Ability    string   `json:"attendee_ability"`
	}{args.Title, args.Description, b.when.times(c.asker.ZoneName()), location{args.Location}, b.repeat.rule, "can_see_others"}
	var data struct {
		Event event `json:"event"`
	}
	err := c.asker.Write(ctx, feishu.Request{
		Scopes: []string{scopeCreate}, Path: c.eventsPath(), Body: body,
		Query: url.Values{"idempotency_key": {c.asker.IdempotencyKey("event")}}, Repeatable: true,
	}, &data)
	return data.Event, err
}

func (c calendar) invite(ctx context.Context, eventID string, attendees []people.Person) error {
	if len(attendees) == 0 {
		return nil
	}
	type attendee struct {
		Type string `json:"type"`
		ID   string `json:"user_id"`
	}
	var body struct {
		Attendees []attendee `json:"attendees"`
	}
	for _, person := range attendees {
		body.Attendees = append(body.Attendees, attendee{Type: "user", ID: person.ID})
	}
	request := feishu.Request{Scopes: []string{scopeUpdate}, Path: c.eventPath(eventID) + "/attendees", Body: body, Repeatable: true}
	return c.asker.Write(ctx, request, nil)
}

// undo deletes an event whose attendees could not be added, even if the turn has been stopped, and returns the error to report.
func (c calendar) undo(ctx context.Context, eventID string, cause error) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer stop()
	if err := c.delete(ctx, eventID); err != nil {
		return fmt.Errorf("the event (id %s) was created, but inviting people failed (%w), and so did deleting it again (%w). "+
			"Tell the person that it may be in their calendar without its attendees", eventID, cause, err)
	}
	return feishu.NotDoneError{Err: fmt.Errorf("nothing is booked. The people could not be invited, so the event was deleted again: %w", cause)}
}
