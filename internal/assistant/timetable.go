package assistant

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // zones must be known on a system that has no files for them

	"github.com/robfig/cron/v3"
)

// Timetable says when a job runs: by Cron if that is set, and otherwise at Start and then at intervals of Every, if any.
// Its field tags are a storage format.
type Timetable struct {
	Start time.Time     `json:"start,omitzero"`
	Every time.Duration `json:"every,omitempty"`
	Cron  string        `json:"cron,omitempty"`
	// WorkingDays leaves out the times that fall on a day off. Next still returns those, because the
	// [Calendar] may change before they come.
	WorkingDays bool `json:"working_days,omitempty"`
	// Zone names the time zone in which Cron is read and times are shown.
	Zone string `json:"zone"`
}

// Once reports whether there is only one run.
func (t Timetable) Once() bool { return t.Every == 0 && t.Cron == "" }

// WellFormed reports whether the timetable names any time at all.
func (t Timetable) WellFormed() bool {
	if t.Cron == "" {
		return !t.Start.IsZero() && t.Every >= 0
	}
	_, err := parseCron(t.Cron)
	return err == nil
}

// Location returns the timetable's zone, or UTC if there is no such zone.
func (t Timetable) Location() *time.Location {
	if zone, err := time.LoadLocation(t.Zone); err == nil {
		return zone
	}
	return time.UTC
}

// FormatTime formats a time in the timetable's zone, followed by the zone's name.
func (t Timetable) FormatTime(at time.Time) string {
	return at.In(t.Location()).Format("Mon 2006-01-02 15:04 ") + ZoneLabel(t.Zone)
}

// Next returns the first run later than after, or the zero time if there is none.
// Runs that were missed are therefore never made up one by one.
func (t Timetable) Next(after time.Time) time.Time {
	switch {
	case t.Cron != "":
		return t.nextByCron(after)
	case t.Start.After(after):
		return t.Start
	case t.Once():
		return time.Time{}
	}
	return t.Start.Add(after.Sub(t.Start).Truncate(t.Every) + t.Every)
}

// nextByCron is Next for a cron line. A line that names its hours runs once for each matching wall-clock time,
// even one that daylight saving skips or repeats. A line that matches every hour follows elapsed time instead.
func (t Timetable) nextByCron(after time.Time) time.Time {
	const everyHour = 1<<24 - 1 // the bit set of all 24 hours
	line, err := parseCron(t.Cron)
	if err != nil {
		return time.Time{}
	}
	zone := t.Location()
	if line.Hour&everyHour == everyHour {
		line.Location = zone
		return line.Next(after)
	}
	for wall := line.Next(after.UTC().Add(utcOffset(after, zone))); !wall.IsZero(); wall = line.Next(wall) {
		if at := FromWallClock(wall, zone); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// FromWallClock returns the first moment at which a zone's clocks show wall, a wall-clock time given as if it were UTC.
// If daylight saving skips that time, it returns the moment of the change.
func FromWallClock(wall time.Time, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	for _, side := range []time.Duration{-day, day} {
		shift := utcOffset(wall.Add(side), zone)
		if at := wall.Add(-shift); utcOffset(at, zone) == shift {
			return at
		}
	}
	_, jump := wall.Add(-day).In(zone).ZoneBounds()
	return jump
}

func utcOffset(at time.Time, zone *time.Location) time.Duration {
	_, seconds := at.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// Check returns an error if the timetable is malformed, has no run after now, or has two runs less than minInterval apart.
func (t Timetable) Check(now time.Time, minInterval time.Duration) error {
	shortest := t.Every
	if t.Cron != "" {
		line, err := parseCron(t.Cron)
		if err != nil {
			return fmt.Errorf("the cron line is faulty: %w", err)
		}
		shortest = shortestGap(line, now)
	}
	switch {
	case t.Next(now).IsZero():
		return fmt.Errorf("it would never run: it is now %s", t.FormatTime(now))
	case shortest != 0 && shortest < minInterval:
		return fmt.Errorf("runs must be at least %s apart, and these are %s apart", FormatDuration(minInterval), FormatDuration(shortest))
	}
	return nil
}

// shortestGap returns the shortest time between a line's runs, or zero if it finds fewer than two.
func shortestGap(line *cron.SpecSchedule, now time.Time) (shortest time.Duration) {
	const sample = 1500 // over a day's worth, even at one a minute
	run := line.Next(now)
	for i := 0; i < sample && !run.IsZero(); i++ {
		next := line.Next(run)
		if gap := next.Sub(run); !next.IsZero() && (shortest == 0 || gap < shortest) {
			shortest = gap
		}
		run = next
	}
	return shortest
}

// parseCron parses a five-field cron line, to be read in UTC.
func parseCron(text string) (*cron.SpecSchedule, error) {
	if strings.Contains(text, "=") || strings.Contains(text, "@every") {
		return nil, errors.New("give five fields and nothing else")
	}
	parsed, err := cron.ParseStandard(text)
	if err != nil {
		return nil, err
	}
	line := parsed.(*cron.SpecSchedule) // only @every gives another kind
	line.Location = time.UTC
	return line, nil
}

// FormatDuration formats a duration without its trailing zeros, such as 1h30m.
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
