package platforms

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

const (
	// FailedSendsToReport is how many sends must fail in a row before that is reported as a problem.
	FailedSendsToReport = 3
	// SendProblemTTL is how long a failure to send is reported unless it happens again. It must
	// expire, because an idle bot makes no call that would show the recovery.
	SendProblemTTL = 2 * time.Minute
	// LastingProblemTTL is the same for a cause that only the operator can fix.
	LastingProblemTTL = time.Hour
)

// HealthCheck holds the latest problem with one thing that a bot needs in order to work.
// The zero value has no problem. It is safe for concurrent use.
type HealthCheck struct {
	mu      sync.Mutex
	problem string
	expires time.Time // zero if the problem lasts until it is cleared
	nextTry time.Time // zero if there is no long pause before it
}

// Problem returns the current problem, or "" if there is none. During a long pause, it also says when that ends.
func (c *HealthCheck) Problem() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	problem := c.problemLocked()
	if problem != "" && time.Now().Before(c.nextTry) {
		problem += ". The next try is at " + c.nextTry.Format("15:04:05 MST")
	}
	return problem
}

// RetriesIn records the pause before the next attempt, so that a problem whose cause has been mended does not seem to last.
func (c *HealthCheck) RetriesIn(pause time.Duration) {
	const longPause = 15 * time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	if pause > longPause {
		c.nextTry = time.Now().Add(pause)
	}
}

func (c *HealthCheck) problemLocked() string {
	if c.expires.IsZero() || time.Now().Before(c.expires) {
		return c.problem
	}
	return ""
}

// Set records a problem for ttl or, if ttl is zero, until the next Set. It returns the problem that it replaces.
func (c *HealthCheck) Set(problem string, ttl time.Duration) (before string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before = c.problemLocked()
	c.problem = problem
	c.expires = time.Time{}
	c.nextTry = time.Time{}
	if ttl > 0 {
		c.expires = time.Now().Add(ttl)
	}
	return before
}

// Fail records err and its consequence as the problem. It logs the first failure, but not those that follow it.
func (c *HealthCheck) Fail(log *zap.Logger, consequence string, err error, ttl time.Duration) {
	before := c.Set(consequence+": "+err.Error(), ttl)
	if before == "" {
		log.Warn(consequence, zap.Error(err))
	}
}

// Clear removes the problem, and logs the recovery if there was one.
func (c *HealthCheck) Clear(log *zap.Logger) {
	before := c.Set("", 0)
	if before != "" {
		log.Info("recovered", zap.String("from", before))
	}
}

// SendHealth is the health check for sending replies.
type SendHealth struct {
	HealthCheck
	failures atomic.Int64 // in a row
}

// RecordFailure counts a send that failed for a temporary cause. Several in a row become a problem.
func (s *SendHealth) RecordFailure(log *zap.Logger, platform string, err error) {
	failures := s.failures.Add(1)
	if failures >= FailedSendsToReport {
		s.Fail(log, "replies are not reaching "+platform, err, SendProblemTTL)
	}
}

// RecordSuccess resets the count of failures, and clears any problem.
func (s *SendHealth) RecordSuccess(log *zap.Logger) {
	s.failures.Store(0)
	s.Clear(log)
}

// Problems returns the texts that are not empty, or nil if there are none.
func Problems(texts ...string) []string {
	return append([]string(nil), slices.DeleteFunc(texts, func(text string) bool { return text == "" })...)
}
