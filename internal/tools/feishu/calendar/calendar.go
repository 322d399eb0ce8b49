// Package calendar is the tool feishu_calendar, which works in the asker's primary calendar and time zone.
package calendar

import (
	"context"
	"errors"
	"net/http"

	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
)

const (
	scopeCalendar = "calendar:calendar:read"
	scopeFreeBusy = "calendar:calendar.free_busy:read"
	scopeRead     = "calendar:calendar.event:read"
	scopeCreate   = "calendar:calendar.event:create"
	scopeUpdate   = "calendar:calendar.event:update"
	scopeDelete   = "calendar:calendar.event:delete"
)

// Feishu's error codes.
const (
	codeNoEvent          = 193001
	codeDeleted          = 193003
	codeTooManyInstances = 193104
)

const (
	description = "The person's Feishu calendar. agenda: their events, with ids. free_time: when they and people are all free. " +
		"create: book an event and invite people. move, cancel: an event that they organise. " +
		"Times are in their time zone, like 2027-03-05 14:30; a date alone means the whole day. " +
		"They confirm each change on a card, so do not ask first."
	schema = `{"type":"object","required":["action"],"additionalProperties":false,"properties":{
"action":{"type":"string","enum":["agenda","free_time","create","move","cancel"]},
"start":{"type":"string","description":"Of the event, or of the period to look at (default: today)."},
"end":{"type":"string","description":"A date includes that day. Default: a period ends with its first day, and a moved event keeps its length."},
"minutes":{"type":"integer","minimum":1,"maximum":1440,"description":"The event's length in place of end, or the least free time. Default 30."},
"people":{"type":"array","items":{"type":"string"},"description":"Names or ids, besides the person who asks."},
"hours":{"type":"string","description":"For free_time. Default 09:00-18:00."},
"title":{"type":"string"},
"location":{"type":"string","description":"Text only; it books no room."},
"description":{"type":"string"},
"repeat":{"type":"string","description":"For create: an RRULE such as FREQ=WEEKLY;BYDAY=MO,TH;COUNT=10"},
"event_id":{"type":"string","description":"From agenda."},
"applies_to":{"type":"string","enum":["occurrence","series"],"description":"Required to move or cancel a repeating event. Ask if it is unclear."}}}`
)

type arguments struct {
	Start       string   `json:"start"`
	End         string   `json:"end"`
	Minutes     int      `json:"minutes"`
	People      []string `json:"people"`
	Hours       string   `json:"hours"`
	Title       string   `json:"title"`
	Location    string   `json:"location"`
	Description string   `json:"description"`
	Repeat      string   `json:"repeat"`
	EventID     string   `json:"event_id"`
	AppliesTo   string   `json:"applies_to"`
}

// defaultMinutes is the length of a meeting if none is given.
const defaultMinutes = 30

// Definition returns the tool.
func Definition() feishu.Definition {
	scopesForPeople := func(args arguments) []string { return people.ScopesFor(args.People...) }
	return feishu.Define("feishu_calendar", description, schema, map[string]feishu.Action[arguments]{
		"agenda":    {Scopes: []string{scopeCalendar, scopeRead}, Run: agenda},
		"free_time": {Scopes: []string{scopeFreeBusy}, OccasionalScopes: people.Scopes(), ScopesFor: scopesForPeople, Run: freeTime},
		"create": {
			Scopes:           []string{scopeCalendar, scopeCreate},
			OccasionalScopes: append(people.Scopes(), scopeUpdate, scopeDelete),
			ScopesFor:        scopesForCreate,
			Describe:         describeCreate, Run: create, Recovers: true,
		},
		"move":   {Scopes: []string{scopeCalendar, scopeRead, scopeUpdate}, Describe: describeMove, Run: move, Recovers: true},
		"cancel": {Scopes: []string{scopeCalendar, scopeRead, scopeDelete}, Describe: describeCancel, Run: cancel, Recovers: true},
	})
}

// A calendar is the asker's primary calendar.
type calendar struct {
	asker *feishu.Asker
	id    string
}

func primaryCalendar(ctx context.Context, asker *feishu.Asker) (calendar, error) {
	var data struct {
		Calendars []struct {
			Calendar struct {
				ID string `json:"calendar_id"`
			} `json:"calendar"`
		} `json:"calendars"`
	}
	request := feishu.Request{Scopes: []string{scopeCalendar}, Method: http.MethodPost, Path: "/calendar/v4/calendars/primary"}
	if err := asker.Read(ctx, request, &data); err != nil {
		return calendar{}, err
	}
	if len(data.Calendars) == 0 {
		return calendar{}, errors.New("the person has no calendar in Feishu")
	}
	return calendar{asker: asker, id: data.Calendars[0].Calendar.ID}, nil
}

func (c calendar) eventsPath() string { return feishu.Path("/calendar/v4/calendars/%s/events", c.id) }

func (c calendar) eventPath(id string) string { return c.eventsPath() + feishu.Path("/%s", id) }
