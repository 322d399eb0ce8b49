package api

import (
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

type point struct {
	At     time.Time `json:"at"`
	Turns  int       `json:"turns"`
	Failed int       `json:"failed"`
	Tokens int       `json:"tokens"`
}

func (a *API) activity(r *request) (any, error) {
	r.refuseOtherPeriods("step", "points")
	step := r.choice("step", "hour", "day")
	count := r.count("points", 24, 90)
	bots := r.botFilter()
	if r.err != nil {
		return nil, r.err
	}
	points := emptyPoints(r.db.Now().Local(), step, count)
	quarters, err := r.db.Activity(bots, points[0].At)
	at := 0
	for _, quarter := range quarters {
		for at+1 < len(points) && !quarter.From.Before(points[at+1].At) {
			at++
		}
		points[at].Turns += quarter.Turns
		points[at].Failed += quarter.Failed
		points[at].Tokens += quarter.Tokens
	}
	return list[point]{Items: points}, err
}

// emptyPoints returns the hours or days of now's time zone that lead up to now.
func emptyPoints(now time.Time, step string, count int) []point {
	year, month, day := now.Date()
	hour := now.Truncate(time.Minute).Add(-time.Duration(now.Minute()) * time.Minute)
	points := make([]point, count)
	for i := range points {
		if ago := count - 1 - i; step == "day" {
			points[i].At = time.Date(year, month, day-ago, 0, 0, 0, 0, now.Location())
		} else {
			points[i].At = hour.Add(-time.Duration(ago) * time.Hour)
		}
	}
	return points
}

type auditRow struct {
	place
	ID           int64       `json:"id"`
	At           time.Time   `json:"at"`
	Bot          chat.BotID  `json:"bot"`
	Conversation int64       `json:"conversation,omitempty"`
	Person       chat.UserID `json:"person,omitempty"`
	Name         string      `json:"name,omitempty"`
	Action       string      `json:"action"`
	Subject      string      `json:"subject,omitempty"`
	SubjectName  string      `json:"subject_name,omitempty"`
	Detail       string      `json:"detail,omitempty"`
}

func (a *API) audit(r *request) (any, error) {
	filter := r.recordFilter()
	before := r.idCursor()
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	rows, err := r.db.AuditLog(filter, before, limit+1)
	if err != nil {
		return nil, err
	}
	places := placesOf(a, r, rows, func(row store.AuditRecord) int64 { return row.Conversation })
	page := pageOf(rows, limit, func(row store.AuditRecord) int64 { return row.ID }, func(row store.AuditRecord) auditRow {
		return auditRow{
			ID: row.ID, At: row.At, Bot: row.Bot, Conversation: row.Conversation, Person: row.Person, Name: r.personName(row.Bot, row.Person),
			Action: row.Action, Subject: row.Subject, SubjectName: r.storedName(row.Bot, row.Subject), Detail: row.Detail,
			place: places[row.Conversation],
		}
	})
	return page, r.err
}
