package slack

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxRefusals = 100

// The calls that each tier allows in a minute, per method and app.
const (
	tier3        = 50
	tier4        = 100
	postsPerApp  = 300
	postsPerChat = 6 // in postWindow: one a second, and a short burst
	postWindow   = 3 * time.Second
)

// apiError is the "error" field of a response.
type apiError string

func (r apiError) Error() string { return string(r) }

// call is an authenticated request and its arguments.
type call struct {
	url.Values
	method string
	app    *App
}

func (c *call) flag(name string) bool { return c.Get(name) == "1" || c.Get(name) == "true" }

type method struct {
	handle    func(*Server, *call) (object, error)
	scope     string
	perMinute int
}

var methods = map[string]method{
	"apps.connections.open":        {(*Server).openConnection, "", tier3},
	"auth.test":                    {(*Server).authTest, "", postsPerApp},
	"bots.info":                    {(*Server).botInfo, "users:read", tier3},
	"users.info":                   {(*Server).userInfo, "users:read", tier4},
	"chat.postMessage":             {(*Server).postMessage, "chat:write", postsPerApp},
	"chat.postEphemeral":           {(*Server).postEphemeral, "chat:write", tier4},
	"chat.update":                  {(*Server).updateMessage, "chat:write", tier3},
	"chat.delete":                  {(*Server).deleteMessage, "chat:write", tier3},
	"reactions.add":                {(*Server).addReaction, "reactions:write", tier3},
	"reactions.remove":             {(*Server).removeReaction, "reactions:write", 20},
	"conversations.open":           {(*Server).openDirect, "im:write", tier3},
	"conversations.info":           {(*Server).chatInfo, "channels:read", tier3},
	"conversations.members":        {(*Server).members, "channels:read", tier4},
	"conversations.history":        {(*Server).history, "", tier3},
	"conversations.replies":        {(*Server).replies, "", tier3},
	"files.getUploadURLExternal":   {(*Server).uploadURL, "files:write", tier4},
	"files.completeUploadExternal": {(*Server).completeUpload, "files:write", tier4},
	"files.info":                   {(*Server).fileInfo, "files:read", tier4},
}

// response is a response of the Web API.
type response struct {
	status     int
	retryAfter time.Duration
	scopes     string
	body       object
}

func errorResponse(code string) response { return response{body: object{"ok": false, "error": code}} }

func rateLimitResponse(wait time.Duration) response {
	return response{status: http.StatusTooManyRequests, retryAfter: wait, body: errorResponse("ratelimited").body}
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil {
		errorResponse("invalid_form_data").write(w)
		return
	}
	c := &call{Values: r.Form, method: r.PathValue("method")}
	fault, injection := s.faultFor(c)
	switch fault.Kind {
	case ServerError:
		http.Error(w, "Server Error", http.StatusInternalServerError)
	case RateLimited:
		rateLimitResponse(time.Second).write(w)
	case Refused:
		errorResponse(fault.Error).write(w)
	case Hang:
		select {
		case <-r.Context().Done():
		case <-injection.Lifted():
		case <-s.done:
		}
		panic(http.ErrAbortHandler)
	case ResponseLost:
		s.apply(c, tokenOf(r))
		panic(http.ErrAbortHandler)
	default:
		s.apply(c, tokenOf(r)).write(w)
	}
}

// tokenOf returns the token in the header or the body. Slack accepts no token in a query.
func tokenOf(r *http.Request) string {
	return cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostForm.Get("token"))
}

func (r response) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if r.scopes != "" {
		w.Header().Set("X-OAuth-Scopes", r.scopes)
	}
	if r.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(r.retryAfter.Seconds()))))
	}
	w.WriteHeader(cmp.Or(r.status, http.StatusOK))
	_ = json.NewEncoder(w).Encode(r.body) // the caller may be gone
}

func (s *Server) apply(c *call, token string) response {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.answer(c, token)
	if code, failed := r.body["error"].(string); failed && len(s.refusals) < maxRefusals {
		s.refusals = append(s.refusals, c.method+": "+code)
	}
	return r
}

func (s *Server) answer(c *call, token string) response {
	m, known := methods[c.method]
	if !known {
		return errorResponse("unknown_method")
	}
	if err := s.authenticate(c, token); err != nil {
		return errorResponse(err.Error())
	}
	if !c.app.hasScope(m.scope) {
		r := errorResponse("missing_scope")
		r.body["needed"] = m.scope
		return r
	}
	if c.method == "chat.postMessage" {
		if wait := s.takeRateSlot(c.app.ID+c.Get("channel"), postsPerChat, postWindow); wait > 0 {
			return rateLimitResponse(wait)
		}
	}
	if wait := s.takeRateSlot(c.app.ID+c.method, m.perMinute, time.Minute); wait > 0 {
		return rateLimitResponse(wait)
	}
	body, err := m.handle(s, c)
	if err != nil {
		return errorResponse(err.Error())
	}
	body["ok"] = true
	return response{body: body, scopes: strings.Join(c.app.scopes, ",")}
}

func (s *Server) authenticate(c *call, token string) error {
	i := slices.IndexFunc(s.apps, func(a *App) bool { return token == a.BotToken || token == a.AppToken })
	switch {
	case token == "":
		return apiError("not_authed")
	case i < 0:
		return apiError("invalid_auth")
	case (token == s.apps[i].AppToken) != (c.method == "apps.connections.open"):
		return apiError("not_allowed_token_type")
	case token == s.apps[i].BotToken && s.apps[i].revoked:
		return apiError("token_revoked")
	}
	c.app = s.apps[i]
	return nil
}

// SetRateLimits turns the limits per method and per channel on or off.
func (s *Server) SetRateLimits(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rateLimits = on
}

// takeRateSlot counts a call against a limit. If the limit is reached, it returns how long to wait instead.
func (s *Server) takeRateSlot(key string, allowed int, window time.Duration) time.Duration {
	if !s.rateLimits {
		return 0
	}
	s.recent[key] = slices.DeleteFunc(s.recent[key], func(t time.Time) bool { return time.Since(t) >= window })
	if len(s.recent[key]) >= allowed {
		return max(window-time.Since(s.recent[key][0]), time.Millisecond)
	}
	s.recent[key] = append(s.recent[key], time.Now())
	return 0
}
