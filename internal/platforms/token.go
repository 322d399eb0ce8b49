package platforms

import (
	"context"
	"sync"
	"time"
)

const (
	// renewBefore is how long before its expiry a token is renewed. Feishu issues a new one only in the last half hour.
	renewBefore = 10 * time.Minute
	// fetchRetryInterval is how long callers get the error of a failed fetch before another fetch is made.
	fetchRetryInterval = time.Second
)

// Token is an app's access token, as its platform issued it.
type Token struct {
	Value    string
	Lifetime time.Duration
}

// TokenSource keeps one app's access token. It fetches only on demand, and makes one fetch at a time.
type TokenSource struct {
	fetch  func(context.Context) (Token, error)
	report func(error)

	mu        sync.Mutex
	token     string
	expires   time.Time
	nextFetch time.Time     // no fetch is made before this time
	fetchErr  error         // the error of the last fetch
	fetching  chan struct{} // closed when the fetch in flight ends; nil if there is none
}

// NewTokenSource returns a source that has no token yet. report, which may be nil, is called with nil after
// each fetch that succeeds, and with the error of one that leaves the source without a valid token.
func NewTokenSource(fetch func(context.Context) (Token, error), report func(error)) *TokenSource {
	if report == nil {
		report = func(error) {}
	}
	return &TokenSource{fetch: fetch, report: report}
}

// Get returns a valid token. The old token is returned until it expires, even while it is being renewed or cannot be.
func (s *TokenSource) Get(ctx context.Context) (string, error) {
	for ctx.Err() == nil {
		s.mu.Lock()
		now := time.Now()
		fetching := s.fetching
		if fetching == nil && !now.Before(s.nextFetch) {
			s.fetching = make(chan struct{})
			s.mu.Unlock()
			s.renew(ctx)
			continue
		}
		token := s.token
		valid := now.Before(s.expires)
		fetchErr := s.fetchErr
		s.mu.Unlock()

		if valid {
			return token, nil
		}
		if fetching == nil {
			return "", fetchErr
		}
		select {
		case <-fetching:
		case <-ctx.Done():
		}
	}
	return "", ctx.Err()
}

// renew fetches a token and wakes the callers that wait for it. Its caller must have set s.fetching.
func (s *TokenSource) renew(ctx context.Context) {
	token, err := s.fetch(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.fetching)
	s.fetching = nil
	now := time.Now()
	switch {
	case err == nil:
		s.token = token.Value
		s.expires = now.Add(token.Lifetime)
		s.nextFetch = s.expires.Add(-min(renewBefore, token.Lifetime/2))
		s.fetchErr = nil
		s.report(nil)
	case ctx.Err() != nil:
		// This caller gave up, which is no failure for the others. The next one fetches for itself.
	default:
		s.fetchErr = err
		s.nextFetch = now.Add(fetchRetryInterval)
		if !now.Before(s.expires) {
			s.report(err)
		}
	}
}

// Evict forgets a token that the platform refused, unless it has been replaced already.
func (s *TokenSource) Evict(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token == token {
		s.token = ""
		s.expires = time.Time{}
		s.nextFetch = time.Time{}
	}
}
