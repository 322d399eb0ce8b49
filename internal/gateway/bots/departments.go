package bots

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
)

const (
	// departmentsFresh is how long an answer is used without asking again, and so how long a leaver keeps access.
	departmentsFresh = 10 * time.Minute
	// departmentsStale is how long it is still used while the platform cannot be asked.
	departmentsStale = time.Hour
	retryAfterFault  = 30 * time.Second
	// doubtFor is how long a fault is taken for a passing one. It ends before Feishu's first redelivery.
	doubtFor = 10 * time.Second
	// departmentsTimeout leaves time to store the event before its ack is due.
	departmentsTimeout = 1500 * time.Millisecond
	maxCachedPeople    = 200_000
)

// Departments remembers where people work. Someone of whom nothing is known works nowhere.
type Departments struct {
	chart chat.OrgChart // nil on a platform that has none
	log   *zap.Logger

	mu     sync.Mutex
	people map[chat.UserID]membership
}

type membership struct {
	departments  []string
	learnt, next time.Time // when it was true, and when to ask again
	failing      time.Time // since when asking has failed
}

// NewDepartments returns an empty cache for an adapter's people.
func NewDepartments(adapter chat.Adapter, log *zap.Logger) *Departments {
	chart, _ := adapter.(chat.OrgChart)
	return &Departments{chart: chart, log: log, people: map[chat.UserID]membership{}}
}

// LastKnown returns a person's departments without asking the platform. The answer may be up to an hour old.
func (d *Departments) LastKnown(person chat.UserID) []string { return d.get(person).departments }

// Cached returns a person's departments if they are known and need no refreshing.
func (d *Departments) Cached(person chat.UserID) []string {
	if m := d.get(person); time.Now().Before(m.next) {
		return m.departments
	}
	return nil
}

// Of returns a person's departments and all above them. It fails only if nothing is
// known and the platform has just begun to fail, so that a redelivery could help.
func (d *Departments) Of(ctx context.Context, person chat.UserID) ([]string, error) {
	m, now := d.get(person), time.Now()
	if d.chart == nil || now.Before(m.next) {
		return m.departments, nil
	}
	ctx, cancel := context.WithTimeout(ctx, departmentsTimeout)
	defer cancel()
	departments, err := d.chart.Departments(ctx, person)
	if err == nil {
		d.put(person, membership{departments: departments, learnt: now, next: now.Add(departmentsFresh)})
		return departments, nil
	}
	d.log.Warn("cannot look up a person's departments", zap.String("sender", string(person)), zap.Error(err))
	if now.Sub(m.failing) > departmentsStale {
		m.failing = now
	}
	if m.departments != nil || now.Sub(m.failing) >= doubtFor {
		m.next, err = now.Add(retryAfterFault), nil
	}
	d.put(person, m)
	return m.departments, err
}

// InDoubt reports whether the platform failed to say where a person works when it was last asked.
func (d *Departments) InDoubt(person chat.UserID) bool { return !d.get(person).failing.IsZero() }

func (d *Departments) get(person chat.UserID) membership {
	d.mu.Lock()
	defer d.mu.Unlock()
	m := d.people[person]
	if time.Since(m.learnt) > departmentsStale {
		m.departments = nil
	}
	return m
}

func (d *Departments) put(person chat.UserID, m membership) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for other := range d.people { // in random order
		if len(d.people) < maxCachedPeople {
			break
		}
		delete(d.people, other)
	}
	d.people[person] = m
}
