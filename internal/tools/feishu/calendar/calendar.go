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
	description = `The Feishu calendar of the person who asks. Times are in their time zone, like 2027-03-05 14:30; ` +
		`a date alone means the whole day. Actions, with their arguments (? means optional):
agenda(start?, end?): their own events, with ids, for up to 93 days. Nobody else's events can be read.
free_time(people?, start?, end?, minutes?, hours?): when they and people are all free, for up to 31 days. It does not skip weekends or holidays.
create(title, start, end? or minutes?, people?, location?, description?, repeat?): book an event and invite people.
move(event_id, start, end? or minutes?, applies_to?): change the time, and nothing else, of an event that they organise.
cancel(event_id, applies_to?): cancel an event that they organise, for everyone.
` + feishu.AdviceOnConfirmation
	schema = `{"type":"object","required":["action"],"additionalProperties":false,"properties":{
"action":{"type":"string","enum":["agenda","free_time","create","move","cancel"]},
"start":{"type":"string","description":"Of the event (for move, its new start), or of the period to look at (default: today)."},
"end":{"type":"string","description":"A date includes that day. Default: a period ends with its first day, and a moved event keeps its length."},
"minutes":{"type":"integer","minimum":1,"maximum":1440,"description":"The event's length in place of end, or the least free time. Default 30."},
"people":{"type":"array","items":{"type":"string"},"description":"Colleagues' names or ids (ou_…), besides the person who asks. For a whole group, get its members' ids first."},
"hours":{"type":"string","description":"The part of each day to look at. Default 09:00-18:00."},
"title":{"type":"string"},
"location":{"type":"string","description":"Text only; it books no room."},
"description":{"type":"string"},
"repeat":{"type":"string","description":"An RRULE of FREQ, INTERVAL, BYDAY, BYMONTHDAY, and COUNT or UNTIL, such as FREQ=WEEKLY;BYDAY=MO,TH;UNTIL=20270630. start is the first occurrence."},
"event_id":{"type":"string","description":"From agenda or create."},
"applies_to":{"type":"string","enum":["occurrence","series"],"description":"Required for a repeating event; ask if it is unclear. To move a series, give one occurrence's id and that occurrence's new start."}}}`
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
		"agenda": {Takes: []string{"start", "end"}, Scopes: []string{scopeCalendar, scopeRead}, Run: agenda},
		"free_time": {
			Takes:  []string{"people", "start", "end", "minutes", "hours"},
			Scopes: []string{scopeFreeBusy}, OccasionalScopes: people.Scopes(), ScopesFor: scopesForPeople, Run: freeTime,
		},
		"create": {
			Takes:            []string{"title", "start", "end", "minutes", "people", "location", "description", "repeat"},
			Scopes:           []string{scopeCalendar, scopeCreate},
			OccasionalScopes: append(people.Scopes(), scopeUpdate, scopeDelete),
			ScopesFor:        scopesForCreate,
			Describe:         describeCreate, Run: create, Recovers: true,
		},
		"move": {
			Takes:  []string{"event_id", "start", "end", "minutes", "applies_to"},
			Scopes: []string{scopeCalendar, scopeRead, scopeUpdate}, Describe: describeMove, Run: move, Recovers: true,
		},
		"cancel": {
			Takes:  []string{"event_id", "applies_to"},
			Scopes: []string{scopeCalendar, scopeRead, scopeDelete}, Describe: describeCancel, Run: cancel, Recovers: true,
		},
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
