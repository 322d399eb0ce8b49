package assistant

import (
	"strings"
	"testing"
	"time"
)

const nationalDay = "# 2026\r\n2026-10-01..2026-10-07 off National Day\r\n\r\n2026/10/10,班,补班\r\n"

func TestRunsKeepToWorkingDays(t *testing.T) {
	calendar, err := ParseCalendar(nationalDay)
	if err != nil {
		t.Fatal(err)
	}
	// At half past six in Shanghai it is still the day before in UTC.
	start := time.Date(2026, 9, 29, 22, 30, 0, 0, time.UTC)
	for _, timetable := range []Timetable{{Cron: "30 6 * * *"}, {Start: start, Every: 24 * time.Hour}} {
		timetable.Zone = "Asia/Shanghai"
		timetable.WorkingDays = true
		var days []string
		at := start.Add(-time.Hour)
		for range 5 {
			at = calendar.FirstRun(timetable, timetable.Next(at))
			days = append(days, at.In(timetable.Location()).Format("Mon 2 15:04"))
		}
		if got := strings.Join(days, ", "); got != "Wed 30 06:30, Thu 8 06:30, Fri 9 06:30, Sat 10 06:30, Mon 12 06:30" {
			t.Errorf("%+v runs on %s", timetable, got)
		}
	}
	sundays := Timetable{Cron: "0 9 * * sun", Zone: "UTC", WorkingDays: true}
	if at := calendar.FirstRun(sundays, sundays.Next(start)); !at.IsZero() {
		t.Errorf("a job for Sundays runs at %v", at)
	}
	if !calendar.Covers(2026) || calendar.Covers(2027) {
		t.Error("the calendar should cover 2026 alone")
	}
}

func TestAFaultyCalendarNamesItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"2026-02-30 off":             "is not a date",
		"2026-05-01":                 "off or work must follow",
		"2026-05-01 holiday":         "neither off nor work",
		"2026-05-05..2026-05-01 off": "must end within a year",
		"2026-05-01..2062-05-05 off": "must end within a year",
		"2026-10-03 work":            "the opposite of 2026-10-03",
	} {
		_, err := ParseCalendar(nationalDay + line)
		if err == nil || !strings.HasPrefix(err.Error(), "line 5: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", line, err)
		}
	}
}
