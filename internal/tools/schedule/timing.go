package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/assistant"
)

// maxDays bounds a delay or an interval.
const maxDays = 3660

// timing holds the arguments that say when a job runs.
type timing struct {
	At       string `json:"at"`
	In       string `json:"in"`
	Every    string `json:"every"`
	Cron     string `json:"cron"`
	TimeZone string `json:"time_zone"`
}

// timetable validates the arguments and turns them into a timetable that has a run after now.
func (w timing) timetable(now time.Time, config Config) (assistant.Timetable, error) {
	zone, found := assistant.FindZone(cmp.Or(w.TimeZone, config.TimeZone))
	t := assistant.Timetable{Cron: standardCron(w.Cron), Zone: zone}
	if !found {
		return t, fmt.Errorf("%.60q is not a time zone; name one such as Asia/Shanghai", w.TimeZone)
	}
	hasCron := t.Cron != ""
	hasTime := w.At != "" || w.In != "" || w.Every != ""
	if hasCron == hasTime || (w.At != "" && w.In != "") {
		return t, errors.New("give one of at, in, every and cron; only every may be joined by at or in, for its first run")
	}
	if hasTime {
		every, err := parseDuration(w.Every)
		if err != nil {
			return t, err
		}
		start, err := w.start(now, t.Location())
		if err != nil {
			return t, err
		}
		t.Every = every
		t.Start = start.Truncate(time.Millisecond).UTC() // the store keeps times to the millisecond
	}
	return t, t.Check(now, config.MinInterval)
}

// start returns the time of the first run of a job that has no cron line.
func (w timing) start(now time.Time, zone *time.Location) (time.Time, error) {
	if w.At != "" {
		return parseTime(w.At, zone)
	}
	delay, err := parseDuration(cmp.Or(w.In, w.Every))
	return now.Add(delay), err
}

// parseTime parses a time as a wall-clock time in zone, unless it has a UTC offset of its own.
func parseTime(text string, zone *time.Location) (time.Time, error) {
	standard := strings.Replace(strings.ReplaceAll(strings.TrimSpace(text), "/", "-"), " ", "T", 1)
	for _, layout := range []string{"2006-1-2T15:04", "2006-1-2T15:04:05"} {
		at, err := time.Parse(layout+"Z07:00", standard)
		if err != nil {
			wall, err := time.Parse(layout, standard)
			if err != nil {
				continue
			}
			at = assistant.FromWallClock(wall, zone)
		}
		if at.Year() >= 1970 && at.Year() < 2200 {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.60q is not a time such as 2026-03-01 09:30", text)
}

// parseDuration parses a Go duration that may begin with days, such as 2d12h. It returns zero for an empty text.
func parseDuration(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if text == "" {
		return 0, nil
	}
	standard := standardDuration(text)
	daysText, rest := "0", standard
	if before, after, found := strings.Cut(standard, "d"); found {
		daysText, rest = before, cmp.Or(after, "0")
	}
	days, daysErr := strconv.ParseUint(daysText, 10, 16)
	duration, restErr := time.ParseDuration(rest)
	duration += time.Duration(days) * day
	if daysErr != nil || restErr != nil || duration < time.Second || duration > maxDays*day {
		return 0, fmt.Errorf("%.60q is not a length of time from 1s to %dd, such as 90m or 2d12h", text, maxDays)
	}
	return duration, nil
}
