package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
)

var errCancelled = errors.New("the event has been cancelled")

// A selection is what a move or a cancellation applies to.
type selection struct {
	calendar
	named  event // the event or occurrence whose id was given
	target event // the same, or its series
	series bool  // target is a whole series
}

// selectEvent finds the event that the arguments mean. It makes the model choose between an occurrence and its series.
func selectEvent(ctx context.Context, asker *feishu.Asker, args arguments) (s selection, err error) {
	if args.EventID == "" {
		return s, errors.New("give the event_id, which agenda shows")
	}
	s.calendar, err = primaryCalendar(ctx, asker)
	if err != nil {
		return s, err
	}
	s.named, err = s.event(ctx, args.EventID)
	if err != nil {
		return s, err
	}
	if organizer := s.named.Organizer; organizer.ID != "" && organizer.ID != asker.Scope.User {
		return s, fmt.Errorf("only its organiser, %s, can move or cancel that event", feishu.OneLine(organizer.Name))
	}
	s.target = s.named
	seriesID, occurrence := splitID(args.EventID)
	switch {
	case occurrence.IsZero() && s.named.Recurrence == "":
	case args.AppliesTo == "":
		return s, errors.New("the event repeats: set applies_to to occurrence or series, and ask the person if it is unclear")
	case args.AppliesTo == "series":
		s.series = true
		s.target, err = s.event(ctx, seriesID)
	case occurrence.IsZero():
		return s, errors.New("that is the id of the whole series; agenda shows the id of each occurrence")
	}
	return s, err
}

// event reads an event. An occurrence that Feishu does not hold apart from its series is worked out from that.
func (c calendar) event(ctx context.Context, id string) (event, error) {
	var data struct {
		Event event `json:"event"`
	}
	err := c.asker.Read(ctx, feishu.Request{Scopes: []string{scopeRead}, Path: c.eventPath(id)}, &data)
	switch {
	case api.HasCode(err, codeDeleted), err == nil && data.Event.cancelled():
		return event{}, errCancelled
	case api.HasCode(err, codeNoEvent) && isOccurrence(id):
		return c.occurrence(ctx, id)
	case api.HasCode(err, codeNoEvent):
		return event{}, errors.New("the person's calendar has no event with that id; agenda shows the ids")
	}
	return data.Event, err
}

func (c calendar) occurrence(ctx context.Context, id string) (event, error) {
	seriesID, at := splitID(id)
	e, err := c.event(ctx, seriesID)
	if err != nil {
		return event{}, err
	}
	first := e.span(c.asker)
	start := feishu.Time{Time: at.In(c.asker.Scope.Zone)}
	if first.start.AllDay {
		start = c.asker.Day(at)
	}
	e.ID = id
	e.eventTimes = first.startingAt(c.asker, start).times(e.Start.Zone)
	return e, nil
}

// extent says how much of a repeating event is selected. It is empty for any other.
func (s selection) extent() string {
	switch {
	case s.series:
		return s.asker.Pick("the whole series", "整个重复日程")
	case isOccurrence(s.named.ID):
		return s.asker.Pick("this occurrence only", "仅此一次")
	}
	return ""
}

// describe begins a card about the selected event.
func (s selection) describe(title string) tools.Description {
	d := tools.Description{Title: title, Personal: true}
	d.Add(s.asker.Pick("Event", "日程"), s.named.title())
	d.Add(s.asker.Pick("Applies to", "范围"), s.extent())
	return d
}

// subject names the selected event for the model.
func (s selection) subject() string {
	if extent := s.extent(); extent != "" {
		return s.named.title() + " (" + extent + ")"
	}
	return s.named.title()
}

var errSeriesMove = errors.New("a whole series can be moved only to another time of day or, if it meets on one day of the week, " +
	"to another day of the same week (Monday to Sunday). Otherwise move single occurrences, or cancel the series and create a new one")

// A rescheduling is a checked request to move an event.
type rescheduling struct {
	named, target span   // the new times of the selection's two events
	rule          string // the series' new rule, or "" if it keeps the one that it has
}

// planMove works out a series' new times from the arguments and its first week alone, so that a second attempt moves it no further.
func (s selection) planMove(args arguments) (rescheduling, error) {
	old := s.named.span(s.asker)
	named, err := parseSpan(s.asker, args, &old)
	if err != nil || !s.series {
		return rescheduling{named: named, target: named}, err
	}
	if named.start.AllDay || old.start.AllDay {
		return rescheduling{}, errSeriesMove
	}
	// A series' days are those of its own zone. It keeps its first week, since a later one would drop its earlier occurrences.
	zone, err := time.LoadLocation(cmp.Or(s.target.Start.Zone, "Asia/Shanghai"))
	if err != nil {
		return rescheduling{}, fmt.Errorf("the series has an unknown time zone: %w", err)
	}
	from := old.start.In(zone)
	to := named.start.In(zone)
	first := s.target.Start.read(s.asker).In(zone)
	days := 0
	var rule string
	if from.Format(time.DateOnly) != to.Format(time.DateOnly) {
		var weekly bool
		rule, weekly = onWeekday(s.target.Recurrence, to.Weekday())
		if !weekly || !sameWeek(from, to) {
			return rescheduling{}, errSeriesMove
		}
		days = daysSinceMonday(to) - daysSinceMonday(first)
	}
	first = time.Date(first.Year(), first.Month(), first.Day()+days, to.Hour(), to.Minute(), 0, 0, zone)
	return rescheduling{named: named, target: named.startingAt(s.asker, feishu.Time{Time: first}), rule: rule}, nil
}

func daysSinceMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

func sameWeek(a, b time.Time) bool {
	yearOfA, weekOfA := a.ISOWeek()
	yearOfB, weekOfB := b.ISOWeek()
	return yearOfA == yearOfB && weekOfA == weekOfB
}

func describeMove(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	s, err := selectEvent(ctx, asker, args)
	if err != nil {
		return tools.Description{}, err
	}
	plan, err := s.planMove(args)
	if err != nil {
		return tools.Description{}, err
	}
	d := s.describe(asker.Pick("Move this event?", "调整这个日程的时间？"))
	d.Add(asker.Pick("From", "原时间"), s.named.span(asker).formatWithZone(asker))
	d.Add(asker.Pick("To", "新时间"), plan.named.formatWithZone(asker))
	return d, nil
}

func move(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	s, err := selectEvent(ctx, asker, args)
	if err != nil {
		return tools.Result{}, err
	}
	plan, err := s.planMove(args)
	if err != nil {
		return tools.Result{}, err
	}
	body := struct {
		eventTimes
		Recurrence string `json:"recurrence,omitempty"`
	}{plan.target.times(cmp.Or(s.target.Start.Zone, asker.ZoneName())), plan.rule}
	var data struct {
		Event event `json:"event"`
	}
	err = asker.Write(ctx, feishu.Request{
		Scopes: []string{scopeUpdate}, Method: http.MethodPatch, Path: s.eventPath(s.target.ID),
		Body: body, Repeatable: true,
	}, &data)
	if err != nil {
		return tools.Result{}, err
	}
	if !data.Event.span(asker).equal(plan.target) { // Feishu can ignore times that the caller may not change
		return tools.Result{}, errors.New("the event was not moved: Feishu kept its time, which only its organiser can change")
	}
	return feishu.Text("Moved %s to %s.", s.subject(), plan.named.formatWithZone(asker)), nil
}

func describeCancel(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	s, err := selectEvent(ctx, asker, args)
	if err != nil {
		return tools.Description{}, err
	}
	d := s.describe(asker.Pick("Cancel this event for everyone?", "为所有参与人取消这个日程？"))
	d.Add(asker.Pick("When", "时间"), s.named.span(asker).formatWithZone(asker))
	return d, nil
}

func cancel(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	s, err := selectEvent(ctx, asker, args)
	if errors.Is(err, errCancelled) && asker.Interrupted {
		return feishu.Text("The event is cancelled."), nil
	}
	if err != nil {
		return tools.Result{}, err
	}
	if err := s.delete(ctx, s.target.ID); err != nil {
		return tools.Result{}, err
	}
	return feishu.Text("Cancelled %s, %s.", s.subject(), s.named.span(asker).formatWithZone(asker)), nil
}

// delete deletes an event, unless that has been done.
func (c calendar) delete(ctx context.Context, id string) error {
	request := feishu.Request{Scopes: []string{scopeDelete}, Method: http.MethodDelete, Path: c.eventPath(id), Repeatable: true}
	err := c.asker.Write(ctx, request, nil)
	if api.HasCode(err, codeDeleted) {
		return nil
	}
	return err
}
