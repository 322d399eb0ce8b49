package assistant

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const stamp = "2006-01-02 15:04 -0700"

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(stamp, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestRunsAcrossDaylightSaving(t *testing.T) {
	const berlin, newYork = "Europe/Berlin", "America/New_York"
	for name, c := range map[string]struct {
		Timetable
		runs []string // consecutive runs; the first is the starting point
	}{
		"a morning stays a morning": {Timetable{Cron: "0 9 * * *", Zone: newYork},
			[]string{"2026-03-07 09:00 -0500", "2026-03-08 09:00 -0400", "2026-03-09 09:00 -0400"}},
		"a skipped time runs at the jump": {Timetable{Cron: "30 2 * * *", Zone: berlin},
			[]string{"2026-03-28 02:30 +0100", "2026-03-29 03:00 +0200", "2026-03-30 02:30 +0200"}},
		"several skipped times run once": {Timetable{Cron: "0,30 2,3 * * *", Zone: berlin},
			[]string{"2026-03-29 01:00 +0100", "2026-03-29 03:00 +0200", "2026-03-29 03:30 +0200"}},
		"a repeated time runs once": {Timetable{Cron: "30 2 * * *", Zone: berlin},
			[]string{"2026-10-24 02:30 +0200", "2026-10-25 02:30 +0200", "2026-10-26 02:30 +0100"}},
		"nor again from within the repeat": {Timetable{Cron: "30 1 * * *", Zone: newYork},
			[]string{"2026-11-01 01:10 -0500", "2026-11-02 01:30 -0500"}},
		"every hour means the repeated one too": {Timetable{Cron: "30 * * * *", Zone: berlin},
			[]string{"2026-10-25 01:30 +0200", "2026-10-25 02:30 +0200", "2026-10-25 02:30 +0100", "2026-10-25 03:30 +0100"}},
		"a skipped midnight": {Timetable{Cron: "@daily", Zone: "America/Santiago"},
			[]string{"2026-09-05 00:00 -0400", "2026-09-06 01:00 -0300", "2026-09-07 00:00 -0300"}},
		"a change of half an hour": {Timetable{Cron: "15 2 * * *", Zone: "Australia/Lord_Howe"},
			[]string{"2026-10-03 02:15 +1030", "2026-10-04 02:30 +1100", "2026-10-05 02:15 +1100"}},
		"an interval is time that passes": {Timetable{Start: at(t, "2026-01-01 09:00 +0100"), Every: 24 * time.Hour, Zone: berlin},
			[]string{"2026-03-28 08:00 +0100", "2026-03-28 09:00 +0100", "2026-03-29 10:00 +0200"}},
		"weekdays are the zone's": {Timetable{Cron: "0 7 * * mon-fri", Zone: "Asia/Shanghai"},
			[]string{"2026-03-06 07:00 +0800", "2026-03-09 07:00 +0800"}},
	} {
		got := []string{c.runs[0]}
		run := at(t, c.runs[0])
		for range c.runs[1:] {
			run = c.Next(run)
			got = append(got, run.In(c.Location()).Format(stamp))
		}
		if !slices.Equal(got, c.runs) {
			t.Errorf("%s:\ngot  %q\nwant %q", name, got, c.runs)
		}
	}
}

func TestADailyLineRunsOnceOnEveryDayOfTheYear(t *testing.T) {
	zones := []string{"UTC", "Europe/London", "America/Havana", "America/Santiago", "Africa/Cairo", "Africa/Casablanca", "Pacific/Chatham"}
	for _, zone := range zones {
		for _, line := range []string{"0 0 * * *", "30 0 * * *", "30 1 * * *", "0 2 * * *", "0 3 * * *", "59 23 * * *"} {
			table := Timetable{Cron: line, Zone: zone}
			run := time.Date(2025, 12, 31, 23, 59, 59, 0, table.Location())
			for day := 1; day <= 365; day++ {
				run = table.Next(run)
				if run.In(table.Location()).YearDay() != day {
					t.Fatalf("%q: run %d is on %s", line, day, table.FormatTime(run))
				}
			}
		}
	}
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	now := at(t, "2026-03-01 12:00 +0000")
	for table, want := range map[Timetable]string{
		{Start: now.Add(time.Second)}:        "",
		{Start: now, Every: 5 * time.Minute}: "",
		{Cron: "*/5 * * * *"}:                "",
		{Cron: "0 0 29 2 *"}:                 "",
		{Start: now}:                         "never run",
		{Cron: "0 0 30 2 *"}:                 "never run",
		{Start: now, Every: time.Minute}:     "at least 5m apart, and these are 1m apart",
		{Cron: "0,59 0,23 * * *"}:            "these are 1m apart",
		{Cron: "*/7 * * * *"}:                "these are 4m apart",
		{Cron: "* * * * * *"}:                "faulty",
		{Cron: "@every 1s"}:                  "five fields",
		{Cron: "TZ=UTC"}:                     "five fields",
		{Cron: "0 24 * * *"}:                 "faulty",
	} {
		err := table.Check(now, 5*time.Minute)
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%+v: got %v, want %q", table, err, want)
		}
	}
}
