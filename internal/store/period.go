package store

import "time"

// A Period is the days from First to Last, both included, in the gateway's time zone. Only the dates of the two times count.
type Period struct {
	First time.Time
	Last  time.Time
}

// bounds returns the period's first moment, and the first moment after it.
func (p Period) bounds() (start, end time.Time) {
	start = time.Date(p.First.Year(), p.First.Month(), p.First.Day(), 0, 0, 0, 0, time.Local)
	end = time.Date(p.Last.Year(), p.Last.Month(), p.Last.Day()+1, 0, 0, 0, 0, time.Local)
	return start, end
}
