package assistant

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// maxDaysOff bounds both a range in a calendar and the search for a working day.
const maxDaysOff = 366

// Calendar says which days are working days: Monday to Friday, but for the dates that it lists. The zero value lists none.
type Calendar struct {
	working map[date]bool
	years   map[int]bool
}

type date struct {
	year  int
	month time.Month
	day   int
}

func dateOf(t time.Time) date {
	year, month, day := t.Date()
	return date{year, month, day}
}

// ParseCalendar reads lines such as "2026-10-01..2026-10-07 off National Day" and "2026-10-10 work". A # begins a comment.
func ParseCalendar(text string) (Calendar, error) {
	c := Calendar{working: map[date]bool{}, years: map[int]bool{}}
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,，;"`, r) })
		if len(fields) == 0 {
			continue
		}
		if err := c.addLine(fields); err != nil {
			return Calendar{}, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return c, nil
}

func (c Calendar) addLine(fields []string) error {
	first, last, err := parseDates(fields[0])
	if err != nil {
		return err
	}
	if len(fields) < 2 {
		return errors.New("off or work must follow the date")
	}
	working, known := map[string]bool{"off": false, "休": false, "work": true, "班": true}[strings.ToLower(fields[1])]
	if !known {
		return fmt.Errorf("%.40q is neither off nor work", fields[1])
	}
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		if earlier, listed := c.working[dateOf(day)]; listed && earlier != working {
			return fmt.Errorf("an earlier line says the opposite of %s", day.Format(time.DateOnly))
		}
		c.working[dateOf(day)] = working
		c.years[day.Year()] = true
	}
	return nil
}

// parseDates parses a date, or two that are joined by "..". It also takes the slashes that spreadsheets write.
func parseDates(text string) (first, last time.Time, err error) {
	const layout = "2006-1-2"
	from, to, isRange := strings.Cut(strings.ReplaceAll(text, "/", "-"), "..")
	if !isRange {
		to = from
	}
	first, firstErr := time.Parse(layout, from)
	last, lastErr := time.Parse(layout, to)
	if firstErr != nil || lastErr != nil {
		return first, last, fmt.Errorf("%.40q is not a date such as 2026-10-01, or a range such as 2026-10-01..2026-10-07", text)
	}
	if last.Before(first) || last.After(first.AddDate(0, 0, maxDaysOff)) {
		return first, last, fmt.Errorf("the range %s must end within a year after its start", text)
	}
	return first, last, nil
}

// IsWorkingDay reports whether the day of t, in t's own zone, is a working day.
func (c Calendar) IsWorkingDay(t time.Time) bool {
	if working, listed := c.working[dateOf(t)]; listed {
		return working
	}
	return t.Weekday() != time.Saturday && t.Weekday() != time.Sunday
}

// Covers reports whether the calendar lists any date of a year.
func (c Calendar) Covers(year int) bool { return c.years[year] }

// FirstRun returns the first of a timetable's times, from one of them on, at which its job runs: that time itself, unless
// the job keeps to working days and the day is none. It returns the zero time if a year's worth of its days are all days off.
func (c Calendar) FirstRun(t Timetable, from time.Time) time.Time {
	if !t.WorkingDays {
		return from
	}
	zone := t.Location()
	at := from
	for range maxDaysOff {
		if at.IsZero() || c.IsWorkingDay(at.In(zone)) {
			return at
		}
		d := dateOf(at.In(zone))
		midnight := FromWallClock(time.Date(d.year, d.month, d.day+1, 0, 0, 0, 0, time.UTC), zone)
		at = t.Next(midnight.Add(-time.Nanosecond))
	}
	return time.Time{}
}
