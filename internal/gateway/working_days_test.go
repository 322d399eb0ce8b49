package gateway_test

import (
	"testing"
	"time"

	"gatewayd/internal/assistant"
)

// A world begins at midnight on Saturday, 1 January 2000.
func TestAJobKeepsToWorkingDays(t *testing.T) {
	const day = 24 * time.Hour
	inWorld(t, func(t *testing.T, w *world) {
		useCalendar := func(text string) {
			var err error
			w.calendar, err = assistant.ParseCalendar(text)
			w.must(err)
		}
		useCalendar("2000-01-02 work\n2000-01-03..2000-01-05 off")
		w.startWithTools("schedule")
		w.say(create(`"in":"1h","working_days":true`, "tea"))
		w.say(create(`"cron":"0 9 * * mon-fri","working_days":true`, "tea"))
		w.say("/schedules")
		w.expectSent("only for every and cron…", "on working days, next run Sun 2000-01-02 09:00…", "on working days, next Sun 2000-01-02…")

		w.restartAfter(10 * time.Hour)
		w.expectSent()
		w.restartAfter(day) // the Sunday that is worked
		w.expectSent("tea")
		w.restartAfter(day)
		w.expectSent()

		useCalendar("2000-01-03 off\n2000-01-05 off") // Tuesday is worked after all
		w.restartAfter(day)
		w.expectSent("tea")
		w.restartAfter(2 * day) // Wednesday fell due, but Thursday's run was missed too
		w.expectSent("tea")
	})
}
