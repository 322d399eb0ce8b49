package calendar

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/tools/feishu"
)

// event is an event, a series or one occurrence, as Feishu returns it.
type event struct {
	ID    string `json:"event_id"`
	Title string `json:"summary"`
	eventTimes
	Status     string   `json:"status"`
	Answer     string   `json:"self_rsvp_status"`
	Recurrence string   `json:"recurrence"`
	Location   location `json:"location"`
	Link       string   `json:"app_link"`
	Organizer  struct {
		ID   string `json:"user_id"`
		Name string `json:"display_name"`
	} `json:"event_organizer"`
	Video struct {
		URL string `json:"meeting_url"`
	} `json:"vchat"`
}

type location struct {
	Name string `json:"name"`
}

func (e event) cancelled() bool { return e.Status == "cancelled" }

func (e event) title() string { return cmp.Or(feishu.OneLine(e.Title), "(no title)") }

// splitID returns the id of the series that an id belongs to and, for one occurrence, its original start. A series or
// a single event is UID_0, and an occurrence is UID_ followed by its Unix time.
func splitID(id string) (series string, occurrence time.Time) {
	at := strings.LastIndex(id, "_")
	seconds, err := strconv.ParseInt(id[at+1:], 10, 64)
	if at < 0 || err != nil || seconds == 0 {
		return id, time.Time{}
	}
	return id[:at] + "_0", time.Unix(seconds, 0).UTC()
}

func isOccurrence(id string) bool {
	_, occurrence := splitID(id)
	return !occurrence.IsZero()
}

type eventTimes struct {
	Start eventTime `json:"start_time"`
	End   eventTime `json:"end_time"`
}

// eventTime has either a date or a timestamp.
type eventTime struct {
	Date      string `json:"date,omitempty"`
	Timestamp string `json:"timestamp,omitempty"`
	Zone      string `json:"timezone,omitempty"`
}

func (t eventTime) read(asker *feishu.Asker) feishu.Time {
	if day, err := time.Parse(time.DateOnly, t.Date); err == nil {
		return asker.Day(day)
	}
	seconds, _ := strconv.ParseInt(t.Timestamp, 10, 64) // a cancelled event has no times
	return feishu.Time{Time: time.Unix(seconds, 0).In(asker.Scope.Zone)}
}

func (t eventTimes) span(asker *feishu.Asker) span {
	return span{t.Start.read(asker), t.End.read(asker)}
}

// A span is when an event takes place. An all-day span ends at the start of the day after its last, as in Feishu.
type span struct{ start, end feishu.Time }

// times returns the span as Feishu takes it. A series repeats by the clock of the zone, which is Shanghai's if none is sent.
func (s span) times(zone string) eventTimes {
	write := func(t feishu.Time) eventTime {
		if t.AllDay {
			return eventTime{Date: t.Format(time.DateOnly)}
		}
		return eventTime{Timestamp: strconv.FormatInt(t.Unix(), 10), Zone: zone}
	}
	return eventTimes{write(s.start), write(s.end)}
}

func (s span) equal(other span) bool {
	return s.start.Equal(other.start.Time) && s.end.Equal(other.end.Time)
}

// startingAt returns a span of the same length and kind from another start.
func (s span) startingAt(asker *feishu.Asker, start feishu.Time) span {
	if s.start.AllDay {
		return span{start, asker.Day(start.UTCDay().Add(s.end.UTCDay().Sub(s.start.UTCDay())))}
	}
	return span{start, feishu.Time{Time: start.Add(s.end.Sub(s.start.Time))}}
}

// format writes the span without its zone.
func (s span) format(asker *feishu.Asker) string {
	text := asker.FormatTime(s.start)
	if s.start.AllDay {
		last := asker.Day(s.end.UTCDay().AddDate(0, 0, -1))
		if last.After(s.start.Time) {
			text += " – " + asker.FormatTime(last)
		}
		return text + asker.Pick(", all day", "，全天")
	}
	if s.start.UTCDay().Equal(s.end.UTCDay()) {
		return text + s.end.Format("–15:04")
	}
	return text + " – " + asker.FormatTime(s.end)
}

func (s span) formatWithZone(asker *feishu.Asker) string {
	if s.start.AllDay {
		return s.format(asker)
	}
	return asker.WithZone(s.format(asker))
}

// parseSpan reads when an event is to be. Unless the arguments give a length, it keeps that of the old span, if there is one of the same kind.
func parseSpan(asker *feishu.Asker, args arguments, old *span) (span, error) {
	start, err := asker.ParseTime("start", args.Start)
	if err != nil {
		return span{}, err
	}
	switch {
	case args.End != "":
		return parseEnd(asker, start, args.End)
	case args.Minutes == 0 && old != nil && old.start.AllDay == start.AllDay:
		return old.startingAt(asker, start), nil
	case start.AllDay && (args.Minutes != 0 || old != nil):
		return span{}, errors.New("give start a time of day, or give end as a date for an all-day event")
	case start.AllDay:
		return parseEnd(asker, start, args.Start)
	}
	length := time.Duration(cmp.Or(args.Minutes, defaultMinutes)) * time.Minute
	return span{start, feishu.Time{Time: start.Add(length)}}, nil
}

func parseEnd(asker *feishu.Asker, start feishu.Time, text string) (span, error) {
	end, err := asker.ParseTime("end", text)
	if err != nil {
		return span{}, err
	}
	if end.AllDay != start.AllDay {
		return span{}, errors.New("give both start and end a time of day, or neither")
	}
	if end.AllDay {
		end = asker.Day(end.UTCDay().AddDate(0, 0, 1))
	}
	if !end.After(start.Time) {
		return span{}, errors.New("end must be after start")
	}
	return span{start, end}, nil
}
