package feishu

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/connect"
)

const (
	// maxAttempts bounds the attempts at a request that fails for a reason that may pass.
	maxAttempts = 3
	// firstPause is the pause after the first attempt. It grows with each.
	firstPause = 200 * time.Millisecond
	// maxRateLimitWait is how long, in all, a request waits for a rate limit that everyone who uses the app shares.
	maxRateLimitWait = 30 * time.Second
)

var rateLimitBackoff = outbound.Backoff{First: firstPause, Max: 5 * time.Second}

// Asker makes calls to Feishu with the token of the person whose turn it is, and with no other.
// It serves one run of one tool call, and is not safe for concurrent use.
type Asker struct {
	tools.Call

	client  *api.Client
	manager *connect.Manager
	grant   connections.Grant // empty until it is first needed
	read    bool              // a request has returned something
	wrote   bool              // a write has, or may have, taken effect
	// noConsent, if set, is why the asker cannot be asked for any further scope.
	noConsent error
	// received is the size of all answers so far, for which the call holds memory.
	received int64
}

// Request is one call to Feishu.
type Request struct {
	// Scopes are those that the call needs. The action must list them too.
	Scopes []string
	// Method is GET by default, or POST if there is a body.
	Method string
	// Path is what follows /open-apis. Build it with [Path] if it holds an id.
	Path  string
	Query url.Values
	Body  any
	// Repeatable means that sending a write twice does no more than sending it once, as when it carries a key.
	Repeatable bool
}

func (r Request) forClient() api.UserRequest {
	method := http.MethodGet
	if r.Body != nil {
		method = http.MethodPost
	}
	return api.UserRequest{Method: cmp.Or(r.Method, method), Path: r.Path, Query: r.Query, Body: r.Body}
}

// Path replaces each %s of format with an id, escaped so that it stays one segment of the path.
func Path(format string, ids ...string) string {
	var escaped []any
	for _, id := range ids {
		if strings.Trim(id, ".") == "" { // a server would resolve such a segment, and reach another route
			id = "-"
		}
		escaped = append(escaped, url.PathEscape(id))
	}
	return fmt.Sprintf(format, escaped...)
}

// IdempotencyKey returns a version 4 UUID for one write of the tool call. It is the same when the call runs again after a crash.
func (a *Asker) IdempotencyKey(write string) string {
	b := sha256.Sum256([]byte(a.Key + "\x00" + write))
	b[6] = b[6]&0x0f | 0x40
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

// KeyExpired reports whether Feishu may have forgotten the key of an interrupted call, if it keeps keys for this long and for each token apart.
func (a *Asker) KeyExpired(life time.Duration) bool {
	return a.Interrupted && (time.Since(a.Started) > life || a.grant.Issued.After(a.Started))
}

// Pick returns the wording in the asker's language.
func (a *Asker) Pick(english, chinese string) string { return a.Scope.Language.Pick(english, chinese) }

// Require fails unless the asker has consented to the scopes. An action that returns its error has them asked for, on one card.
func (a *Asker) Require(ctx context.Context, scopes ...string) error {
	if a.grant.AccessToken == "" {
		if err := a.loadGrant(ctx, scopes); err != nil {
			return err
		}
	}
	if len(without(scopes, a.grant.Scopes)) > 0 {
		return &consentError{scopes}
	}
	return nil
}

// loadGrant gets the asker's grant. If one has been loaded before, Feishu has refused its token, and it is refreshed.
func (a *Asker) loadGrant(ctx context.Context, scopes []string) error {
	grant, err := a.manager.Grant(ctx, connections.Person{Bot: a.Scope.Bot, ID: a.Scope.User}, ConnectionName, a.grant.AccessToken)
	if errors.Is(err, connections.ErrLapsed) {
		return &consentError{scopes}
	}
	if err != nil {
		return fmt.Errorf("the person's Feishu connection cannot be used just now: %w", err)
	}
	a.grant = grant
	return nil
}

// Read makes a call that changes nothing, and decodes the "data" of the response into data.
func (a *Asker) Read(ctx context.Context, r Request, data any) error {
	r.Repeatable = true
	var answer json.RawMessage
	_, err := a.send(ctx, r, false, func(token string) error { return a.client.CallAsUser(ctx, token, r.forClient(), &answer) })
	if err != nil {
		return err
	}
	a.read = true
	if err := a.Hold(ctx, len(answer)); err != nil {
		return err
	}
	if data == nil || answer == nil {
		return nil
	}
	return json.Unmarshal(answer, data)
}

// Hold waits until the memory budget has room for size more bytes of input, and holds that until the call ends.
func (a *Asker) Hold(ctx context.Context, size int) error {
	a.received += int64(size)
	return a.Memory.Cover(ctx, a.received*tools.MemoryPerByte)
}

// Download streams a file to w. It returns [chat.ErrTooLarge] for one of more than limit bytes.
func (a *Asker) Download(ctx context.Context, r Request, w io.Writer, limit int64) error {
	_, err := a.send(ctx, r, false, func(token string) error { return a.client.DownloadAsUser(ctx, token, r.forClient(), w, limit) })
	a.read = a.read || err == nil
	return err
}

// Write makes a call that changes something, and decodes the "data" of the response into data, unless that is nil.
// If the call may have taken effect although it failed, the error matches [ErrOutcomeUnknown].
func (a *Asker) Write(ctx context.Context, r Request, data any) error {
	ambiguous, err := a.send(ctx, r, true, func(token string) error { return a.client.CallAsUser(ctx, token, r.forClient(), data) })
	a.wrote = a.wrote || err == nil || ambiguous
	if err != nil && ambiguous {
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return err
}

// send makes attempts at a request until one works or no other can help. It reports whether any of them may have been applied unseen.
func (a *Asker) send(ctx context.Context, r Request, writes bool, attempt func(token string) error) (ambiguous bool, err error) {
	if err := a.Require(ctx, r.Scopes...); err != nil {
		return false, err
	}
	for n := 1; ; n++ {
		err := waitOutRateLimit(ctx, func() error { return attempt(a.grant.AccessToken) })
		if err == nil {
			return ambiguous, nil
		}
		if api.IsUserTokenRefused(err) && n < maxAttempts {
			if err := a.loadGrant(ctx, r.Scopes); err != nil {
				return ambiguous, err
			}
			if writes && (ambiguous || a.Interrupted) { // some keys hold for one token only
				return true, err
			}
			continue
		}
		class := classify(err)
		ambiguous = ambiguous || class.Reason == chat.Ambiguous
		mayPass := class.Reason == chat.Unavailable || (class.Reason == chat.Ambiguous && r.Repeatable)
		if !mayPass || n >= maxAttempts || ctx.Err() != nil {
			return ambiguous, explain(err, r.Scopes)
		}
		outbound.Sleep(ctx, time.Duration(n)*firstPause)
	}
}

// waitOutRateLimit repeats an attempt that Feishu has turned away as too fast, for up to [maxRateLimitWait].
func waitOutRateLimit(ctx context.Context, attempt func() error) error {
	var waited time.Duration
	for n := 1; ; n++ {
		err := attempt()
		if err == nil {
			return nil
		}
		class := classify(err)
		pause := max(class.RetryAfter, rateLimitBackoff.After(n))
		waited += pause
		if class.Reason != chat.RateLimited || waited > maxRateLimitWait {
			return err
		}
		if !outbound.Sleep(ctx, pause) {
			return err
		}
	}
}

// List reads a list whose pages are in "items", with the page's size and token in the query.
// It returns at most limit items, and reports whether there are more.
func List[T any](ctx context.Context, asker *Asker, r Request, pageSize, limit int) (items []T, more bool, err error) {
	const maxPages = 100 // a page may be empty although more follow
	query := url.Values{"page_size": {fmt.Sprint(pageSize)}}
	maps.Copy(query, r.Query)
	r.Query = query
	for range maxPages {
		var page struct {
			Items []T    `json:"items"`
			More  bool   `json:"has_more"`
			Next  string `json:"page_token"`
		}
		if err := asker.Read(ctx, r, &page); err != nil {
			return nil, false, err
		}
		items = append(items, page.Items...)
		if len(items) >= limit {
			return items[:limit], page.More || len(items) > limit, nil
		}
		if !page.More || page.Next == "" {
			return items, page.More, nil
		}
		query.Set("page_token", page.Next)
	}
	return items, true, nil
}
