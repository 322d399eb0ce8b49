package feishu

import (
	"fmt"
	"strings"
	"time"

	"gatewayd/internal/assistant"
)

const minuteLayout = "2006-01-02 15:04"

// Time is a moment or a whole day, in the asker's zone.
type Time struct {
	time.Time
	// AllDay means that only a date was given. Time is then the start of that day.
	AllDay bool
}

// UTCDay returns midnight in UTC of t's date, which is how Feishu keeps a date.
func (t Time) UTCDay() time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

// Day returns the day that has the same date in the asker's zone as t has in its own.
func (a *Asker) Day(t time.Time) Time {
	day := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, a.Scope.Zone)
	if day.Day() != t.Day() { // the clocks skip this midnight
		day = day.Add(time.Hour)
	}
	return Time{Time: day, AllDay: true}
}

// ParseTime reads a date, or a date and a time. Without an offset it is in the asker's zone. The argument's name is for the error.
func (a *Asker) ParseTime(name, text string) (Time, error) {
	normal := strings.Replace(strings.TrimSpace(text), "T", " ", 1)
	if t, err := time.Parse(time.DateOnly, normal); err == nil {
		return a.Day(t), nil
	}
	for _, layout := range []string{minuteLayout, time.DateTime} {
		if t, err := time.Parse(layout+"Z07:00", normal); err == nil {
			return Time{Time: t.In(a.Scope.Zone)}, nil
		}
		written, err := time.Parse(layout, normal)
		if err != nil {
			continue
		}
		t, _ := time.ParseInLocation(layout, normal, a.Scope.Zone) // it has just been parsed
		if t.Format(layout) != written.Format(layout) {
			return Time{}, fmt.Errorf("%s %s does not exist in %s, where the clocks change then", name, text, a.ZoneName())
		}
		return Time{Time: t}, nil
	}
	return Time{}, fmt.Errorf("%s must be like 2027-03-05 14:30 or 2027-03-05, not %.40q", name, text)
}

// ParsePeriod reads the arguments start and end. An end that is a date includes that day.
// Without a start the period begins today, and without an end it lasts until the end of its first day.
func (a *Asker) ParsePeriod(start, end string) (from, to time.Time, err error) {
	first := a.Day(time.Now().In(a.Scope.Zone))
	if start != "" {
		first, err = a.ParseTime("start", start)
		if err != nil {
			return from, to, err
		}
	}
	last := a.Day(first.Time)
	if end != "" {
		last, err = a.ParseTime("end", end)
		if err != nil {
			return from, to, err
		}
	}
	if last.AllDay {
		last = a.Day(last.UTCDay().AddDate(0, 0, 1))
	}
	if !last.After(first.Time) {
		return from, to, fmt.Errorf("end must be after start, which is %s", first.Format(minuteLayout))
	}
	return first.Time, last.Time, nil
}

// FormatWeekday writes a day of the week briefly, in the asker's language.
func (a *Asker) FormatWeekday(day time.Weekday) string {
	return a.Pick(day.String()[:3], "周"+string([]rune("日一二三四五六")[day]))
}

// FormatTime writes a time with its weekday, in the asker's zone and language. It does not name the zone.
func (a *Asker) FormatTime(t Time) string {
	local := t.In(a.Scope.Zone)
	weekday := a.FormatWeekday(local.Weekday())
	if t.AllDay {
		return weekday + " " + local.Format(time.DateOnly)
	}
	return weekday + " " + local.Format(minuteLayout)
}

// ZoneName returns the IANA name of the asker's zone.
func (a *Asker) ZoneName() string { return assistant.ZoneName(a.Scope.Zone) }

// WithZone adds the name of the asker's zone to a formatted time.
func (a *Asker) WithZone(formatted string) string {
	return formatted + " (" + assistant.ZoneLabel(a.ZoneName()) + ")"
}

// FormatPeriod writes a period and names its zone.
func (a *Asker) FormatPeriod(from, to time.Time) string {
	return a.WithZone(a.FormatTime(Time{Time: from}) + " – " + a.FormatTime(Time{Time: to}))
}
