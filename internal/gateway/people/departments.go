package people

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
)

const (
	// refreshAfter is how long a person's departments are used without asking again.
	// It is therefore also how long someone who leaves a department keeps its rights.
	refreshAfter = 10 * time.Minute
	// expireAfter is how long they are still used while the platform is slow or cannot be asked.
	expireAfter = time.Hour
	// lookupRetryPause is how long a failed look-up is not repeated.
	lookupRetryPause = 30 * time.Second
	// redeliveryWindow is how long after the first failed look-up ForEvent returns the error, so that the
	// event is delivered again. It ends before Feishu's first redelivery, which then gets an answer.
	redeliveryWindow = 10 * time.Second
	// eventWait leaves time to store the event before its ack is due.
	eventWait       = 1500 * time.Millisecond
	maxCachedPeople = 200_000
)

// Departments caches the ids of the departments that people belong to, on which rights depend.
type Departments struct {
	chart   chat.OrgChart // nil on a platform that has none
	log     *zap.Logger
	lookups lookupGroup[chat.UserID, []string]

	mu     sync.Mutex
	people map[chat.UserID]membership
}

// A membership is what is cached about one person.
type membership struct {
	departments []string
	// fetched is zero if the departments are unknown.
	fetched    time.Time
	nextLookup time.Time
	// failure and failingSince are zero unless the latest look-up failed.
	failure      error
	failingSince time.Time
}

func (m membership) known() bool { return !m.fetched.IsZero() }

// justFailed reports whether nothing is known, and the platform began to fail so recently that a redelivery could help.
func (m membership) justFailed() bool {
	return !m.known() && time.Since(m.failingSince) < redeliveryWindow
}

func newDepartments(adapter chat.Adapter, log *zap.Logger) *Departments {
	chart, _ := adapter.(chat.OrgChart)
	return &Departments{chart: chart, log: log, people: map[chat.UserID]membership{}}
}

// Of returns a person's departments and all above them. If they are unknown, it waits for the platform
// for as long as that takes. An error means that they are still unknown.
func (d *Departments) Of(ctx context.Context, person chat.UserID) ([]string, error) {
	if d.chart == nil || person.IsOperator() {
		return nil, nil
	}
	m := d.get(person)
	err := m.failure
	if !time.Now().Before(m.nextLookup) {
		if m.known() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, MaxWait)
			defer cancel()
		}
		l := d.lookups.start(person, func(ctx context.Context) ([]string, error) { return d.lookUp(ctx, person) })
		_, err = l.wait(ctx)
		m = d.get(person)
	}
	if !m.known() && err != nil {
		return nil, fmt.Errorf("look up the person's departments: %w", err)
	}
	return m.departments, nil
}

// ForEvent is [Departments.Of] for an event whose ack is due. It fails only if a redelivery could help: while the look-up
// is still in progress, or has just begun to fail. After that, a person whose departments are unknown is in none.
func (d *Departments) ForEvent(ctx context.Context, person chat.UserID) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, eventWait)
	defer cancel()
	departments, err := d.Of(ctx, person)
	if m := d.get(person); m.failure != nil && !m.justFailed() {
		return departments, nil
	}
	return departments, err
}

// lookUp asks the platform, and caches the outcome.
func (d *Departments) lookUp(ctx context.Context, person chat.UserID) ([]string, error) {
	began := time.Now()
	departments, err := d.chart.Departments(ctx, person)
	if err == nil {
		d.put(person, membership{departments: departments, fetched: began, nextLookup: began.Add(refreshAfter)})
		return departments, nil
	}

	d.log.Warn("cannot look up a person's departments", zap.String("sender", string(person)), zap.Error(err))
	m := d.get(person)
	m.failure = err
	if began.Sub(m.failingSince) > expireAfter {
		m.failingSince = began
	}
	if !m.justFailed() {
		m.nextLookup = time.Now().Add(lookupRetryPause)
	}
	d.put(person, m)
	return nil, err
}

// LastKnown returns a person's departments without asking the platform. The answer may be up to an hour old.
func (d *Departments) LastKnown(person chat.UserID) []string { return d.get(person).departments }

// LookupFailing reports whether the latest look-up of a person's departments failed.
func (d *Departments) LookupFailing(person chat.UserID) bool { return d.get(person).failure != nil }

// get returns what is cached about a person, without departments that have expired.
func (d *Departments) get(person chat.UserID) membership {
	d.mu.Lock()
	defer d.mu.Unlock()
	m := d.people[person]
	if time.Since(m.fetched) > expireAfter {
		m.departments = nil
		m.fetched = time.Time{}
	}
	return m
}

// put caches a membership. If the cache is full, it evicts someone at random.
func (d *Departments) put(person chat.UserID, m membership) {
	d.mu.Lock()
	defer d.mu.Unlock()
	makeRoom(d.people)
	d.people[person] = m
}

// makeRoom removes people at random until fewer than [maxCachedPeople] are left.
func makeRoom[V any](people map[chat.UserID]V) {
	for person := range people {
		if len(people) < maxCachedPeople {
			return
		}
		delete(people, person)
	}
}

func (d *Departments) forget(person chat.UserID) {
	d.lookups.cancel(person)
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.people, person)
}
