package platforms

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAProblemNamesTheEndOfALongPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var check HealthCheck
		expect := func(want string) {
			t.Helper()
			if got := check.Problem(); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		check.Set("refused", 0)
		check.RetriesIn(time.Second)
		expect("refused")
		check.RetriesIn(time.Minute)
		expect("refused. The next try is at " + time.Now().Add(time.Minute).Format("15:04:05 MST"))
		time.Sleep(time.Minute) // fake time
		expect("refused")
	})
}
