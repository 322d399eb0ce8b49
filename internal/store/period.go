package store

import "time"

// A Period is the days from First to Last, both included. Each is given by its midnight in the gateway's time zone.
type Period struct {
	First time.Time
	Last  time.Time
}

// end returns the first moment after the period.
func (p Period) end() time.Time { return p.Last.AddDate(0, 0, 1) }
