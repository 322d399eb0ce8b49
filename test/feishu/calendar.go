package feishu

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Meeting is an event in people's calendars, with people given by their names. An all-day one has its times in UTC.
type Meeting struct {
	ID         string
	Organizer  string
	Title      string
	Start, End time.Time
	AllDay     bool
	Attendees  []string
	Declined   []string
	// Recurrence is an RRULE. Only a daily or weekly FREQ and a COUNT are followed.
	Recurrence string

	key        string
	cancelled  bool
	exceptions map[string]*Meeting // occurrences that were changed, by id
}

// AddMeeting stores an event or a series, and returns its id.
func (s *Server) AddMeeting(m Meeting) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addMeeting(&m)
	return m.ID
}

func (s *Server) addMeeting(m *Meeting) {
	m.ID = newID("") + "_0"
	m.exceptions = map[string]*Meeting{}
	s.meetings = append(s.meetings, m)
}

// Meetings returns the events in a person's calendar that are not cancelled, with each series expanded, the earliest first.
func (s *Server) Meetings(user string) (meetings []Meeting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.meetingsOf(user, time.Time{}, time.Now().AddDate(100, 0, 0)) {
		if !m.cancelled {
			meetings = append(meetings, *m)
		}
	}
	slices.SortStableFunc(meetings, func(a, b Meeting) int { return a.Start.Compare(b.Start) })
	return meetings
}

func (m *Meeting) involves(user string) bool {
	return m.Organizer == user || slices.Contains(m.Attendees, user)
}

// meetingsOf returns a person's events that overlap a period, cancelled ones too, in no useful order.
func (s *Server) meetingsOf(user string, from, to time.Time) (found []*Meeting) {
	for _, series := range slices.Backward(s.meetings) {
		for _, m := range series.occurrences() {
			if series.involves(user) && m.Start.Before(to) && m.End.After(from) {
				found = append(found, m)
			}
		}
	}
	return found
}

var (
	recurrenceCount = regexp.MustCompile(`COUNT=(\d+)`)
	recurrenceDay   = regexp.MustCompile(`BYDAY=(MO|TU|WE|TH|FR|SA|SU)`)
)

func (m *Meeting) occurrences() (all []*Meeting) {
	if m.Recurrence == "" || m.cancelled {
		return []*Meeting{m}
	}
	count := 100
	if match := recurrenceCount.FindStringSubmatch(m.Recurrence); match != nil {
		count, _ = strconv.Atoi(match[1])
	}
	days := 7
	if strings.Contains(m.Recurrence, "FREQ=DAILY") {
		days = 1
	}
	first := m.Start
	if match := recurrenceDay.FindStringSubmatch(m.Recurrence); match != nil { // the rule's day wins over that of the start
		for !strings.EqualFold(first.Weekday().String()[:2], match[1]) {
			first = first.AddDate(0, 0, 1)
		}
	}
	for n := range count {
		one := *m
		one.Recurrence = ""
		one.Start = first.AddDate(0, 0, n*days)
		one.End = one.Start.Add(m.End.Sub(m.Start))
		one.ID = fmt.Sprint(strings.TrimSuffix(m.ID, "0"), one.Start.Unix())
		all = append(all, cmp.Or(m.exceptions[one.ID], &one))
	}
	return all
}

func (s *Server) describeMeeting(m *Meeting, user string) object {
	if m.cancelled {
		return object{"event_id": m.ID, "status": "cancelled"}
	}
	at := func(t time.Time) object {
		if m.AllDay {
			return object{"date": t.Format(time.DateOnly), "timezone": "UTC"}
		}
		return object{"timestamp": strconv.FormatInt(t.Unix(), 10), "timezone": t.Location().String()}
	}
	return object{
		"event_id": m.ID, "summary": m.Title, "start_time": at(m.Start), "end_time": at(m.End), "status": "confirmed",
		"recurrence": m.Recurrence, "self_rsvp_status": m.answerOf(user),
		"event_organizer": object{"user_id": OpenID(m.Organizer), "display_name": s.displayName(m.Organizer)},
		"app_link":        "https://applink.feishu.cn/client/calendar/event/detail?key=" + m.ID,
	}
}

func (m *Meeting) answerOf(user string) string {
	if slices.Contains(m.Declined, user) {
		return "decline"
	}
	return "accept"
}
