package bots

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
)

const (
	// refreshAfter is how long a person's departments are used without asking again.
	// It is therefore also how long someone who leaves a department keeps access.
	refreshAfter = 10 * time.Minute
	// expireAfter is how long they are still used while the platform cannot be asked.
	expireAfter = time.Hour
	// lookupRetryPause is how long a failed look-up is not repeated.
	lookupRetryPause = 30 * time.Second
	// redeliveryWindow is how long after the first failed look-up Of returns the error, so that the
	// event is delivered again. It ends before Feishu's first redelivery, which then gets an answer.
	redeliveryWindow = 10 * time.Second
	// lookupTimeout leaves time to store the event before its ack is due.
	lookupTimeout   = 1500 * time.Millisecond
	maxCachedPeople = 200_000
)

// Departments caches the departments that people belong to. A person whose departments are unknown is in none.
type Departments struct {
	chart chat.OrgChart // nil on a platform that has none
	log   *zap.Logger

	mu     sync.Mutex
	people map[chat.UserID]membership
}

// A membership is what is cached about one person.
type membership struct {
	departments []string
	fetched     time.Time
	nextLookup  time.Time
	// failingSince is zero unless the latest look-up failed.
	failingSince time.Time
}

// NewDepartments returns an empty cache for an adapter's people.
func NewDepartments(adapter chat.Adapter, log *zap.Logger) *Departments {
	chart, _ := adapter.(chat.OrgChart)
	return &Departments{chart: chart, log: log, people: map[chat.UserID]membership{}}
}

// Of returns a person's departments and all above them, and asks the platform if the cache is not fresh.
// It fails only if nothing is known and the platform has just begun to fail, when a redelivery could help.
func (d *Departments) Of(ctx context.Context, person chat.UserID) ([]string, error) {
	now := time.Now()
	m := d.get(person)
	if d.chart == nil || now.Before(m.nextLookup) {
		return m.departments, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	departments, err := d.chart.Departments(ctx, person)
	if err == nil {
		d.put(person, membership{departments: departments, fetched: now, nextLookup: now.Add(refreshAfter)})
		return departments, nil
	}

	d.log.Warn("cannot look up a person's departments", zap.String("sender", string(person)), zap.Error(err))
	if now.Sub(m.failingSince) > expireAfter {
		m.failingSince = now
	}
	if m.departments == nil && now.Sub(m.failingSince) < redeliveryWindow {
		d.put(person, m)
		return nil, err
	}
	m.nextLookup = now.Add(lookupRetryPause)
	d.put(person, m)
	return m.departments, nil
}

// LastKnown returns a person's departments without asking the platform. The answer may be up to an hour old.
func (d *Departments) LastKnown(person chat.UserID) []string { return d.get(person).departments }

// LookupFailing reports whether the latest look-up of a person's departments failed.
func (d *Departments) LookupFailing(person chat.UserID) bool {
	return !d.get(person).failingSince.IsZero()
}

// get returns what is cached about a person, without departments that have expired.
func (d *Departments) get(person chat.UserID) membership {
	d.mu.Lock()
	defer d.mu.Unlock()
	m := d.people[person]
	if time.Since(m.fetched) > expireAfter {
		m.departments = nil
	}
	return m
}

// put caches a membership. If the cache is full, it evicts someone at random.
func (d *Departments) put(person chat.UserID, m membership) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for other := range d.people {
		if len(d.people) < maxCachedPeople {
			break
		}
		delete(d.people, other)
	}
	d.people[person] = m
}
