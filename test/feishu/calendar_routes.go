package feishu

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	errBadEvent         = refusal(400, 190002, "invalid parameters in request")
	errCalendarDenied   = refusal(403, 191002, "no calendar access_role")
	errNoEvent          = refusal(404, 193001, "event not found")
	errEventDenied      = refusal(403, 193002, "no permission to operate event")
	errEventDeleted     = refusal(403, 193003, "event is deleted")
	errViewTooLong      = refusal(400, 193103, "the time range exceeds 40 days")
	errTooManyInstances = refusal(400, 193104, "the number of instances exceeds 1000")
)

func calendarOf(user string) string { return "feishu.cn_" + user + "@group.calendar.feishu.cn" }

func (s *Server) calendarRoutes() map[string]userRoute {
	const events = "/calendar/v4/calendars/{calendar}/events"
	return map[string]userRoute{
		"POST /calendar/v4/calendars/primary": {"calendar:calendar:read", primaryCalendar},
		"POST /calendar/v4/freebusy/batch":    {"calendar:calendar.free_busy:read", s.busyTimes},
		"GET " + events + "/instance_view":    {"calendar:calendar.event:read", inOwnCalendar(s.instanceView)},
		"POST " + events:                      {"calendar:calendar.event:create", inOwnCalendar(s.createMeeting)},
		"GET " + events + "/{id}":             {"calendar:calendar.event:read", inOwnCalendar(s.getMeeting)},
		"PATCH " + events + "/{id}":           {"calendar:calendar.event:update", s.changeMeeting(moveMeeting)},
		"DELETE " + events + "/{id}":          {"calendar:calendar.event:delete", s.changeMeeting(cancelMeeting)},
		"POST " + events + "/{id}/attendees":  {"calendar:calendar.event:update", s.changeMeeting(addAttendees)},
	}
}

func primaryCalendar(c *call) (any, *apiError) {
	return object{"calendars": []object{{"user_id": OpenID(c.user), "calendar": object{"calendar_id": calendarOf(c.user)}}}}, nil
}

func inOwnCalendar(h handler) handler {
	return func(c *call) (any, *apiError) {
		if c.PathValue("calendar") != calendarOf(c.user) {
			return nil, errCalendarDenied
		}
		return h(c)
	}
}

func (s *Server) instanceView(c *call) (any, *apiError) {
	from, _ := strconv.ParseInt(c.URL.Query().Get("start_time"), 10, 64)
	to, _ := strconv.ParseInt(c.URL.Query().Get("end_time"), 10, 64)
	found := s.meetingsOf(c.user, time.Unix(from, 0), time.Unix(to, 0))
	switch {
	case from <= 0 || to <= from:
		return nil, errBadEvent
	case to-from >= 40*24*60*60:
		return nil, errViewTooLong
	case len(found) > 1000:
		return nil, errTooManyInstances
	}
	var items []object
	for _, m := range found {
		items = append(items, s.describeMeeting(m, c.user))
	}
	return object{"items": items}, nil
}

// busyTimes leaves out anyone who is not in the directory.
func (s *Server) busyTimes(c *call) (any, *apiError) {
	var req struct {
		From        time.Time `json:"time_min"`
		To          time.Time `json:"time_max"`
		Users       []string  `json:"user_ids"`
		NeedAnswers bool      `json:"need_rsvp_status"`
	}
	if c.decode(&req) != nil || !req.To.After(req.From) || req.To.Sub(req.From) > 14*24*time.Hour || len(req.Users) > 10 {
		return nil, errBadEvent
	}
	var lists []object
	for _, id := range req.Users {
		var items []object
		for _, m := range s.meetingsOf(UserOf(id), req.From, req.To) {
			item := object{"start_time": m.Start.UTC().Format(time.RFC3339), "end_time": m.End.UTC().Format(time.RFC3339)}
			if req.NeedAnswers {
				item["rsvp_status"] = m.answerOf(UserOf(id))
			}
			if !m.cancelled {
				items = append(items, item)
			}
		}
		if s.colleagues[UserOf(id)] != "" {
			lists = append(lists, object{"user_id": id, "freebusy_items": items})
		}
	}
	return object{"freebusy_lists": lists}, nil
}

// meetingRequest is the body of the calls that create or change an event. It takes no attendees.
type meetingRequest struct {
	Title      string       `json:"summary"`
	Recurrence string       `json:"recurrence"`
	Start      *meetingTime `json:"start_time"`
	End        *meetingTime `json:"end_time"`
}

type meetingTime struct {
	Date      string `json:"date"`
	Timestamp int64  `json:"timestamp,string"`
	Zone      string `json:"timezone"`
}

// parse returns the zero time unless there is either a date or a timestamp, and a known zone.
func (t *meetingTime) parse() time.Time {
	if t == nil || (t.Date == "") == (t.Timestamp == 0) {
		return time.Time{}
	}
	zone, err := time.LoadLocation(cmp.Or(t.Zone, "Asia/Shanghai"))
	if t.Date != "" || err != nil || t.Zone == "Local" {
		day, _ := time.Parse(time.DateOnly, t.Date)
		return day
	}
	return time.Unix(t.Timestamp, 0).In(zone)
}

func (r meetingRequest) setTimes(m *Meeting) *apiError {
	start := r.Start.parse()
	end := r.End.parse()
	if start.IsZero() || !end.After(start) || (r.Start.Date == "") != (r.End.Date == "") {
		return errBadEvent
	}
	m.Start = start
	m.End = end
	m.AllDay = r.Start.Date != ""
	return nil
}

func (s *Server) createMeeting(c *call) (any, *apiError) {
	var req meetingRequest
	err := c.decode(&req)
	key := c.URL.Query().Get("idempotency_key")
	badKey := key != "" && (len(key) < 32 || len(key) > 128)
	if err != nil || badKey || (strings.Contains(req.Recurrence, "COUNT") && strings.Contains(req.Recurrence, "UNTIL")) {
		return nil, errBadEvent
	}
	for _, earlier := range s.meetings {
		if key != "" && earlier.key == key && earlier.Organizer == c.user {
			return object{"event": s.describeMeeting(earlier, c.user)}, nil
		}
	}
	m := &Meeting{Organizer: c.user, Title: req.Title, Recurrence: req.Recurrence, key: key}
	if err := req.setTimes(m); err != nil {
		return nil, err
	}
	s.addMeeting(m)
	return object{"event": s.describeMeeting(m, c.user)}, nil
}

// getMeeting knows an occurrence only once it has been changed.
func (s *Server) getMeeting(c *call) (any, *apiError) {
	m, series := s.findMeeting(c)
	if m == nil || (m != series && series.exceptions[m.ID] == nil) {
		return nil, errNoEvent
	}
	return object{"event": s.describeMeeting(m, c.user)}, nil
}

// findMeeting returns the event or occurrence that a call names, and the stored event that it belongs to.
func (s *Server) findMeeting(c *call) (m, series *Meeting) {
	for _, series := range s.meetings {
		for _, m := range append(series.occurrences(), series) {
			if m.ID == c.PathValue("id") && series.involves(c.user) {
				return m, series
			}
		}
	}
	return nil, nil
}

// changeMeeting applies change to an event, a series or one occurrence, and answers with the result.
func (s *Server) changeMeeting(change func(*call, *Meeting) *apiError) handler {
	return inOwnCalendar(func(c *call) (any, *apiError) {
		m, series := s.findMeeting(c)
		switch {
		case m == nil:
			return nil, errNoEvent
		case m.cancelled:
			return nil, errEventDeleted
		case m.Organizer != c.user:
			return nil, errEventDenied
		}
		if err := change(c, m); err != nil {
			return nil, err
		}
		if m != series {
			series.exceptions[m.ID] = m
		}
		return object{"event": s.describeMeeting(m, c.user)}, nil
	})
}

// moveMeeting ignores the times unless both are sent.
func moveMeeting(c *call, m *Meeting) *apiError {
	var req meetingRequest
	if err := c.decode(&req); err != nil {
		return err
	}
	m.Recurrence = cmp.Or(req.Recurrence, m.Recurrence)
	if req.Start == nil || req.End == nil {
		return nil
	}
	return req.setTimes(m)
}

func cancelMeeting(_ *call, m *Meeting) *apiError {
	m.cancelled = true
	return nil
}

func addAttendees(c *call, m *Meeting) *apiError {
	var req struct {
		Attendees []struct {
			Type string `json:"type"`
			ID   string `json:"user_id"`
		} `json:"attendees"`
	}
	if c.decode(&req) != nil || len(req.Attendees) == 0 {
		return errBadEvent
	}
	for _, attendee := range req.Attendees {
		if attendee.Type == "user" && !slices.Contains(m.Attendees, UserOf(attendee.ID)) {
			m.Attendees = append(m.Attendees, UserOf(attendee.ID))
		}
	}
	return nil
}
