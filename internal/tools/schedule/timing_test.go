package schedule

import (
	"strings"
	"testing"
	"time"

	"gatewayd/internal/assistant"
)

func TestWhenTheFirstRunIs(t *testing.T) {
	now := time.Date(2026, 3, 1, 4, 0, 0, 0, time.UTC)
	for w, want := range map[timing]string{
		{At: "2026-03-02 09:30"}:                            "Mon 2026-03-02 09:30 Asia/Shanghai",
		{At: "2026-03-02 9:30"}:                             "Mon 2026-03-02 09:30 Asia/Shanghai",
		{At: "2026-03-02T09:30:00Z"}:                        "Mon 2026-03-02 17:30 Asia/Shanghai",
		{At: "2026-03-29 02:30", TimeZone: "Europe/Berlin"}: "Sun 2026-03-29 03:00 Europe/Berlin",
		{In: "2d12h"}:                                       "Wed 2026-03-04 00:00 Asia/Shanghai",
		{Every: "1d"}:                                       "Mon 2026-03-02 12:00 Asia/Shanghai",
		{Every: "1d", At: "2026-01-01 08:00"}:               "Mon 2026-03-02 08:00 Asia/Shanghai",
		{Cron: " 0  9 * * sun "}:                            "Sun 2026-03-08 09:00 Asia/Shanghai",

		{}:                                 "give one of",
		{In: "1h", Cron: "0 9 * * *"}:      "give one of",
		{In: "1h", At: "2026-03-02 09:30"}: "give one of",
		{At: "2026-03-01 11:00"}:           "it is now Sun 2026-03-01 12:00",
		{At: "tomorrow"}:                   "not a time such as",
		{At: "9999-01-01 00:00"}:           "not a time such as",
		{In: "-5m"}:                        "not a length of time",
		{In: "99999d"}:                     "not a length of time",
		{Every: "4m"}:                      "at least 5m apart",
		{In: "1h", TimeZone: "Local"}:      "not a time zone",
		{In: "1h", TimeZone: "Olympus"}:    "not a time zone",
	} {
		table, err := w.timetable(now, Config{TimeZone: "Asia/Shanghai", MinInterval: 5 * time.Minute})
		got := table.FormatTime(table.Next(now))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%+v: got %q, want %q", w, got, want)
		}
	}
}

func TestTheSystemsZoneIsNamed(t *testing.T) {
	for tz, want := range map[string]string{
		"Asia/Tokyo":                       "Asia/Tokyo",
		":/usr/share/zoneinfo/Europe/Oslo": "Europe/Oslo",
		"CST-8":                            "UTC",
	} {
		t.Setenv("TZ", tz)
		if assistant.SystemZone() != want {
			t.Errorf("TZ=%s: got %s, want %s", tz, assistant.SystemZone(), want)
		}
	}
}
