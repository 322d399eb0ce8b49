package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/config"
	"gatewayd/test/operator"
)

const (
	testToken  = "the-operators-token"
	withToken  = "Authorization: Bearer " + testToken
	asJSON     = "Content-Type: application/json"
	onlyAModel = "models: {main: {base_url: 'http://127.0.0.1:1/v1', name: never-asked}}\n"
)

// startDaemon runs a daemon that has no bot, until the test ends.
func startDaemon(t *testing.T, httpSettings string) *daemon {
	chdirToConfig(t, onlyAModel+"http: {listen: '127.0.0.1:0', token: "+testToken+httpSettings+"}\n")
	cfg, err := config.Load(config.Source{})
	if err != nil {
		t.Fatal(err)
	}
	d := newDaemon(cfg, io.Discard)
	if err := d.start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.stop(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return d
}

// startRoutes runs a daemon that has no bot, and returns its routers.
func startRoutes(t *testing.T, httpSettings string) (main, ops chi.Router) {
	d := startDaemon(t, httpSettings)
	return d.http.routes.main, d.http.routes.ops
}

// walk lists each "METHOD /path" of a router, sorted.
func walk(t *testing.T, router chi.Router) (routes []string) {
	err := chi.Walk(router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		routes = append(routes, method+" "+route)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(routes)
	return routes
}

func call(ctx context.Context, router chi.Router, route, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	w := httptest.NewRecorder()
	router.ServeHTTP(w, r)
	return w
}

func reasonOf(w *httptest.ResponseRecorder) string {
	var body struct{ Error struct{ Message string } }
	_ = json.Unmarshal(w.Body.Bytes(), &body) // an answer that is not JSON has none
	return body.Error.Message
}

var (
	opsRoutes = []string{"GET /healthz", "GET /metrics", "GET /readyz", "POST /hooks/{name}", "POST /webhooks/{bot}"}
	// openRoutes need no token. The console's files hold no data, and the others have a proof of their own.
	openRoutes = append([]string{"GET /", "GET /assets/*", "GET /oauth/callback", "GET /api/v1/login", "GET /auth/login", "GET /auth/callback"}, opsRoutes...)
)

func TestEveryRouteRefusesAMissingOrWrongToken(t *testing.T) {
	router, _ := startRoutes(t, ", pprof: true")
	routes := walk(t, router)
	if !slices.Contains(routes, "POST /v1/chat/completions") || !slices.Contains(routes, "GET /api/v1/audit") {
		t.Fatalf("the walk found only %v", routes)
	}
	parameter := regexp.MustCompile(`\{\w+\}|\*`)
	for _, route := range routes {
		for _, credentials := range []string{"X-Token: " + testToken, "Authorization: Bearer wrong", "Cookie: gatewayd_session=9999999999.wrong"} {
			w := call(t.Context(), router, parameter.ReplaceAllString(route, "1"), "", credentials)
			if !slices.Contains(openRoutes, route) && (w.Code != http.StatusUnauthorized || reasonOf(w) == "") {
				t.Errorf("%s with %q: got %d %s", route, credentials, w.Code, w.Body)
			}
			policy := w.Header().Get("Content-Security-Policy")
			if !strings.HasPrefix(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") ||
				strings.Contains(policy, "unsafe") || w.Header().Get("X-Content-Type-Options") != "nosniff" {
				t.Errorf("%s has the headers %v", route, w.Header())
			}
		}
	}
}

func TestOpenAPIDescribesTheRouter(t *testing.T) {
	router, _ := startRoutes(t, "")
	described, err := operator.Parse(call(t.Context(), router, "GET /api/v1/openapi.yaml", "", withToken).Body.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	var served []string
	for _, route := range walk(t, router) {
		if method, path, under := strings.Cut(route, "/api/v1"); under {
			served = append(served, method+path)
		}
	}
	if diff := cmp.Diff(described.Routes(), served); diff != "" {
		t.Errorf("-described +served\n%s", diff)
	}
}

func TestTheOpsAddressExposesNothingElse(t *testing.T) {
	main, ops := startRoutes(t, ", ops_listen: 'localhost:0'")
	if diff := cmp.Diff(opsRoutes, walk(t, ops)); diff != "" {
		t.Error(diff)
	}
	if w := call(t.Context(), main, "GET /metrics", ""); w.Code != http.StatusNotFound {
		t.Errorf("the console's address answers /metrics with %d", w.Code)
	}
}

func TestBadRequestsAreRefusedWithAReason(t *testing.T) {
	router, _ := startRoutes(t, "")
	const say, send, key = "POST /api/v1/chats/default.a/messages", "POST /api/v1/messages", "Idempotency-Key: k"
	for _, c := range []struct {
		route, body, header string
		status              int
		reason              string
	}{
		{"GET /api/v1/nothing", "", "", 404, "no such route"},
		{"PUT /api/v1/bots", "", "", 405, "this method"},
		{"GET /api/v1/audit?limit=201", "", "", 400, "limit must be a whole number from 1 to 200"},
		{"GET /api/v1/unanswered?cursor=x", "", "", 400, "cursor"},
		{"GET /api/v1/conversations?cursor=1", "", "", 400, "cursor"},
		{"GET /api/v1/conversations?q=%00", "", "", 400, "q must be UTF-8"},
		{"GET /api/v1/conversations?bot=%ff", "", "", 400, "bot must be UTF-8"},
		{"GET /api/v1/conversations?q=" + strings.Repeat("a", 201), "", "", 400, "200 characters"},
		{"GET /api/v1/conversations/x", "", "", 400, "id must be"},
		{"GET /api/v1/conversations/1/transcript", "", "", 404, "none with this id"},
		{"GET /api/v1/activity?points=0", "", "", 400, "points"},
		{"GET /api/v1/usage?by=cost", "", "", 400, "one of day, person"},
		{"POST /api/v1/conversations/1/fork", "{}", "", 400, "after is required"},
		{"POST /api/v1/undelivered/0/resend", "", "", 400, "id must be"},
		{"POST /api/v1/approvals/x", "{}", "", 400, "approve is required"},
		{"POST /api/v1/approvals/x%00", `{"approve":true}`, "", 404, "none with this id"},
		{"POST /api/v1/erasures", `{"bot":"web"}`, "", 400, "person is required"},
		{"POST /api/v1/admissions", `{"bot":"x","person":"p","admit":true}`, "", 404, `no bot named "x"`},
		{"GET /api/v1/chats/default.a/events", "", "Last-Event-ID: x", 400, "Last-Event-ID"},
		{"GET /api/v1/chats/default/events", "", "", 400, "an agent, a dot"},
		{say, `{"id":"a","text":"hi"}`, "Content-Type: text/plain", 415, "application/json"},
		{say, `{"id":"a","text":"hi"} {}`, "", 400, "more follows"},
		{say, `{"id":"a","text":1}`, "", 400, "text cannot be a JSON number"},
		{say, `{"id":"a/b","text":"hi"}`, "", 400, "id must be"},
		{say, `{"id":"a","text":" "}`, "", 400, "text is empty"},
		{say, fmt.Sprintf(`{"id":"a","text":"%s"}`, strings.Repeat("a", 1<<20+1)), "", 413, "text is over"},
		{say, strings.Repeat(" ", 2<<20+1), "", 413, "the body is over"},
		{send, `{"bot":"web","chat":"default.a","text":"hi"}`, "", 400, "Idempotency-Key is required"},
		{send, `{"bot":"x","chat":"c","text":"hi"}`, key, 404, "no such bot"},
		{send, `{"bot":"x","chat":"c","text":"a","prompt":"b"}`, key, 400, "either text or prompt"},
		{send, `{"bot":"x","user":"u","prompt":"b"}`, key, 400, "needs a chat"},
		{send, `{"bot":"web","user":"u","text":"b"}`, key, 400, "an agent, a dot"},
		{"POST /v1/chat/completions", `{"model":"default","messages":[{"role":"user","content":1}]}`, "", 400, "content"},
	} {
		w := call(t.Context(), router, c.route, c.body, withToken, asJSON, c.header)
		if w.Code != c.status || !strings.Contains(reasonOf(w), c.reason) {
			t.Errorf("%.80s %.80s: got %d %s", c.route, c.body, w.Code, w.Body)
		}
	}
}

func TestABotCannotTakeTheWebChatsName(t *testing.T) {
	chdirToConfig(t, onlyAModel+"bots: {web: {app_id: cli_a, app_secret: secret}}\n")
	if status, _, stderr := runCommand(t, "check"); status != 2 || !strings.Contains(stderr, "bots.web") {
		t.Errorf("got %d, %s", status, stderr)
	}
}

// A streamRecorder records a response and reports when its stream has begun.
type streamRecorder struct {
	*httptest.ResponseRecorder
	flushed func()
}

func (s streamRecorder) Flush() { s.flushed() }

func TestStreamsAreLimitedAndClosedOnesMakeRoom(t *testing.T) {
	const limit, events = 256, "/api/v1/chats/default.a/events"
	router, _ := startRoutes(t, "")
	for range 2 {
		ctx, closeTabs := context.WithCancel(t.Context())
		var opened, open sync.WaitGroup
		for range limit {
			r := httptest.NewRequestWithContext(ctx, http.MethodGet, events, nil)
			r.Header.Set("Authorization", "Bearer "+testToken)
			opened.Add(1)
			w := streamRecorder{httptest.NewRecorder(), sync.OnceFunc(opened.Done)}
			open.Go(func() {
				defer w.Flush()
				router.ServeHTTP(w, r)
				if w.Code != http.StatusOK {
					t.Errorf("a stream within the limit got %d", w.Code)
				}
			})
		}
		opened.Wait()
		if w := call(ctx, router, "GET "+events, "", withToken); w.Code != http.StatusTooManyRequests || reasonOf(w) == "" {
			t.Errorf("got %d %s", w.Code, w.Body)
		}
		closeTabs()
		open.Wait()
	}
}
