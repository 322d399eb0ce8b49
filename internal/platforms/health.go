package platforms

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

const (
	// FailedSendsToReport sends must fail in a row before that counts as an outage.
	FailedSendsToReport = 3
	// SendProblemLife is how long a failure to send is believed without a repeat.
	// An idle bot makes no calls, so nothing else would ever show the recovery.
	SendProblemLife = 2 * time.Minute
	// LastingProblemLife is the same for a cause that only a person can mend.
	LastingProblemLife = time.Hour
)

// HealthCheck is something that a bot needs in order to work, and the latest problem with it.
// The zero value has none. It is safe for concurrent use.
type HealthCheck struct {
	mu      sync.Mutex
	problem string
	expires time.Time // zero: not until it is cleared
}

// Problem is empty if there is none.
func (c *HealthCheck) Problem() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.problemLocked()
}

func (c *HealthCheck) problemLocked() string {
	if c.expires.IsZero() || time.Now().Before(c.expires) {
		return c.problem
	}
	return ""
}

// Set records a problem for life or, if that is zero, until the next Set. It returns the one that it replaces.
func (c *HealthCheck) Set(problem string, life time.Duration) (before string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, c.problem, c.expires = c.problemLocked(), problem, time.Time{}
	if life > 0 {
		c.expires = time.Now().Add(life)
	}
	return before
}

// Fail records that err is in the way, with the given consequence. It logs the first failure, and not the retries.
func (c *HealthCheck) Fail(log *zap.Logger, consequence string, err error, life time.Duration) {
	if c.Set(consequence+": "+err.Error(), life) == "" {
		log.Warn(consequence, zap.Error(err))
	}
}

// Clear clears the problem, and logs the recovery if there was one.
func (c *HealthCheck) Clear(log *zap.Logger) {
	if before := c.Set("", 0); before != "" {
		log.Info("recovered", zap.String("from", before))
	}
}

// Sending is the concern that replies can leave.
type Sending struct {
	HealthCheck
	failures atomic.Int64 // in a row
}

// Missed counts a send that failed for a cause that may pass. A run of them is an outage.
func (s *Sending) Missed(log *zap.Logger, platform string, err error) {
	if s.failures.Add(1) >= FailedSendsToReport {
		s.Fail(log, "replies are not reaching "+platform, err, SendProblemLife)
	}
}

// Sent ends a run of failures, and any problem.
func (s *Sending) Sent(log *zap.Logger) {
	s.failures.Store(0)
	s.Clear(log)
}

// Problems lists those of the texts that are not empty, or is nil.
func Problems(texts ...string) []string {
	return append([]string(nil), slices.DeleteFunc(texts, func(text string) bool { return text == "" })...)
}
