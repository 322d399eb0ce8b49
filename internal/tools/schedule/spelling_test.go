package schedule

import "testing"

func TestSundayMayEndTheWeek(t *testing.T) {
	for written, want := range map[string]string{
		"7": "0", "6,7": "6,0", "5-7": "5,6,0", "1-7/2": "1,3,5,0", "Fri-Sun": "5,6,0", "Monday-Friday": "Mon-Fri", "*/7": "*/7", "17": "17",
	} {
		if got := standardCron("7  7 7 7 " + written); got != "7 7 7 7 "+want {
			t.Errorf("%s gave %s", written, got)
		}
	}
}

func TestADurationMayBeInWords(t *testing.T) {
	for written, want := range map[string]string{
		"2 hours": "2h", "1 day 30 mins": "1d30m", "2 weeks": "14d", "30分钟": "30m", "1 30m": "1 30m", "1 month": "1month",
	} {
		if got := standardDuration(written); got != want {
			t.Errorf("%s gave %s", written, got)
		}
	}
}
