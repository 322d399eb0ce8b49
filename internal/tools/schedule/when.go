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

// when is the arguments that say when a job runs.
type when struct {
	At       string `json:"at"`
	In       string `json:"in"`
	Every    string `json:"every"`
	Cron     string `json:"cron"`
	TimeZone string `json:"time_zone"`
}

func (w when) timetable(now time.Time, config Config) (t assistant.Timetable, err error) {
	t = assistant.Timetable{Cron: strings.Join(strings.Fields(w.Cron), " "), Zone: cmp.Or(w.TimeZone, config.TimeZone)}
	switch byClock := w.At+w.In+w.Every != ""; {
	case !isZone(t.Zone):
		return t, fmt.Errorf("%.60q is not a time zone; name one such as Asia/Shanghai", t.Zone)
	case byClock == (t.Cron != "") || w.At != "" && w.In != "":
		return t, errors.New("give one of at, in, every and cron; only every may be joined by at or in, for its first run")
	}
	if t.Every, err = parseSpan(w.Every); err != nil {
		return t, err
	}
	if w.At != "" {
		t.Start, err = parseTime(w.At, t.Location())
	} else if t.Cron == "" {
		var delay time.Duration
		delay, err = parseSpan(cmp.Or(w.In, w.Every))
		t.Start = now.Add(delay)
	}
	if err != nil {
		return t, err
	}
	t.Start = t.Start.Truncate(time.Millisecond).UTC() // as exact as the store's own times
	return t, t.Check(now, config.MinInterval)
}

// parseTime reads a time on the zone's clocks, unless it has an offset of its own.
func parseTime(text string, zone *time.Location) (time.Time, error) {
	standard := strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05"} {
		at, err := time.Parse(layout+"Z07:00", standard)
		if err != nil {
			if at, err = time.Parse(layout, standard); err != nil {
				continue
			}
			at = assistant.Instant(at, zone)
		}
		if at.Year() >= 1970 && at.Year() < 2200 {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.60q is not a time such as 2026-03-01 09:30", text)
}

// parseSpan reads a Go duration that may begin with days. An empty one is zero.
func parseSpan(text string) (span time.Duration, err error) {
	const day = 24 * time.Hour
	if text == "" {
		return 0, nil
	}
	var days uint64
	rest := text
	if count, after, found := strings.Cut(text, "d"); found {
		days, err = strconv.ParseUint(count, 10, 16)
		rest = cmp.Or(after, "0")
	}
	if err == nil {
		span, err = time.ParseDuration(rest)
	}
	if span += time.Duration(days) * day; err != nil || span < time.Second || span > maxDays*day {
		return 0, fmt.Errorf("%.60q is not a length of time from 1s to %dd, such as 90m or 2d12h", text, maxDays)
	}
	return span, nil
}
