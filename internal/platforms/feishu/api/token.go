package api

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
)

const (
	// maxTokenSeconds is the longest lifetime that Feishu gives a token.
	maxTokenSeconds = 7200
	// renewBefore is how long before its expiry a token is renewed. Feishu issues a new one only in the last half hour.
	renewBefore = 10 * time.Minute
	// fetchRetryInterval is how long callers get the error of a failed fetch before another fetch is made.
	fetchRetryInterval = time.Second
)

// tenantToken is an app's access token, as Feishu issued it.
type tenantToken struct {
	value    string
	lifetime time.Duration
}

// CheckCredentials returns nil if the client has a valid access token or can fetch one.
func (c *Client) CheckCredentials(ctx context.Context) error {
	_, err := c.tokens.get(ctx)
	return err
}

func (c *Client) fetchToken(ctx context.Context) (tenantToken, error) {
	req := &larkcore.ApiReq{
		HttpMethod: http.MethodPost,
		ApiPath:    larkcore.TenantAccessTokenInternalUrlPath,
		Body:       larkcore.SelfBuiltTenantAccessTokenReq{AppID: c.app.ID, AppSecret: c.app.Secret},
	}
	var result struct {
		Token   string `json:"tenant_access_token"`
		Seconds int    `json:"expire"`
	}
	if err := c.Call(ctx, OpToken, req, &result); err != nil {
		return tenantToken{}, err
	}
	if result.Token == "" || result.Seconds <= 0 {
		return tenantToken{}, errors.New("the answer holds no token")
	}
	return tenantToken{value: result.Token, lifetime: time.Duration(min(result.Seconds, maxTokenSeconds)) * time.Second}, nil
}

// tokenSource keeps one app's access token. It fetches only on demand, and makes one fetch at a time.
type tokenSource struct {
	fetch  func(context.Context) (tenantToken, error)
	report func(error) // see [Options.OnToken]

	mu        sync.Mutex
	token     string
	expires   time.Time
	nextFetch time.Time     // no fetch is made before this time
	fetchErr  error         // the error of the last fetch
	fetching  chan struct{} // closed when the fetch in flight ends; nil if there is none
}

func newTokenSource(fetch func(context.Context) (tenantToken, error), report func(error)) *tokenSource {
	if report == nil {
		report = func(error) {}
	}
	return &tokenSource{fetch: fetch, report: report}
}

// get returns a valid token. The old token is returned until it expires, even while it is being renewed or cannot be.
func (s *tokenSource) get(ctx context.Context) (string, error) {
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
func (s *tokenSource) renew(ctx context.Context) {
	token, err := s.fetch(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.fetching)
	s.fetching = nil
	now := time.Now()
	switch {
	case err == nil:
		s.token = token.value
		s.expires = now.Add(token.lifetime)
		s.nextFetch = s.expires.Add(-min(renewBefore, token.lifetime/2))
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

// evict forgets a token that Feishu refused, unless it has been replaced already.
func (s *tokenSource) evict(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token == token {
		s.token = ""
		s.expires = time.Time{}
		s.nextFetch = time.Time{}
	}
}
