package schedule

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/tools"
)

// maxCalendarBytes holds a line for each day of a century.
const maxCalendarBytes = 1 << 20

// LoadCalendar reads the file of holidays and swapped weekends, if one is configured.
func (c Config) LoadCalendar() (assistant.Calendar, error) {
	if c.Calendar == "" {
		return assistant.Calendar{}, nil
	}
	file, err := os.Open(c.Calendar)
	if err != nil {
		return assistant.Calendar{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxCalendarBytes+1))
	if err != nil {
		return assistant.Calendar{}, err
	}
	if len(content) > maxCalendarBytes {
		return assistant.Calendar{}, errors.New("the file is over the limit of 1 MiB")
	}
	encoding, err := tools.DetectEncoding(content)
	if err != nil {
		return assistant.Calendar{}, err
	}
	text, err := encoding.NewDecoder().Bytes(content)
	if err != nil {
		return assistant.Calendar{}, err
	}
	return assistant.ParseCalendar(string(text))
}

// onWorkingDays returns a timetable that keeps to working days. A cron line for Monday to Friday
// is widened to the whole week, or it would miss the weekend days that the calendar makes working days.
func onWorkingDays(t assistant.Timetable, calendar assistant.Calendar, now time.Time) (assistant.Timetable, error) {
	if t.Once() {
		return t, errors.New("working_days is only for every and cron")
	}
	t.WorkingDays = true
	fields := strings.Fields(t.Cron)
	if len(fields) == cronFields {
		switch strings.ToLower(fields[cronFields-1]) {
		case "1-5", "mon-fri", "1,2,3,4,5", "mon,tue,wed,thu,fri":
			fields[cronFields-1] = "*"
			t.Cron = strings.Join(fields, " ")
		}
	}
	if calendar.FirstRun(t, t.Next(now)).IsZero() {
		return t, errors.New("it would never run: none of its days is a working day")
	}
	return t, nil
}

// describeWorkingDays warns the model of a year for which the calendar knows no holidays.
func describeWorkingDays(calendar assistant.Calendar, year int) string {
	if calendar.Covers(year) {
		return " on working days"
	}
	return fmt.Sprintf(" on working days (Monday to Friday, since the operator has supplied no holidays for %d)", year)
}
