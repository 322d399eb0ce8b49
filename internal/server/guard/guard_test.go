package guard

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/test/storetest"
)

const token = "the-right-token"

func newGuard(t *testing.T, publicURL string) *Guard {
	db := storetest.Open(t)
	return New(Options{Token: token, PublicURL: publicURL, Store: db, Log: zap.NewNop(), Registerer: prometheus.NewRegistry()})
}

func replicaOf(g *Guard, token string) *Guard {
	options := g.options
	options.Token = token
	options.Registerer = prometheus.NewRegistry()
	return New(options)
}

// send gives a handler a request from an address. Each header is written "Name: value".
func send(handler http.Handler, method, from, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "http://console.example/", strings.NewReader(body))
	r.RemoteAddr = from + ":4000"
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func expect(t *testing.T, g *Guard, want int, from string, headers ...string) {
	t.Helper()
	if got := send(g.require(Operate, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})), http.MethodPost, from, "", headers...); got.Code != want {
		t.Fatalf("%q from %s: got %d %s, want %d", headers, from, got.Code, got.Body, want)
	}
}

func logIn(g *Guard, token string, headers ...string) *httptest.ResponseRecorder {
	return send(http.HandlerFunc(g.logIn), http.MethodPost, "192.0.2.1", `{"token":"`+token+`"}`, append(headers, "Content-Type: application/json")...)
}

func bearer(token any) string { return fmt.Sprint("Authorization: Bearer ", token) }

func TestOnlyTheWholeTokenOpens(t *testing.T) {
	g := newGuard(t, "")
	for _, wrong := range []string{"X: y", bearer(""), bearer(token[:8]), bearer(token + "x"), bearer(strings.ToUpper(token)), "Authorization: Basic " + token} {
		expect(t, g, http.StatusUnauthorized, "127.0.0.1", wrong)
	}
	expect(t, g, http.StatusOK, "127.0.0.1", "Authorization: bearer "+token)
}

func TestGuessingIsSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(t, "")
		for n := range freeGuesses { // one host can choose among all of these
			expect(t, g, http.StatusUnauthorized, fmt.Sprintf("[2001:db8::%d]", n), bearer(n))
		}
		expect(t, g, http.StatusTooManyRequests, "[2001:db8::1]", bearer(100))
		expect(t, g, http.StatusTooManyRequests, "[2001:db8::1]", bearer(token)) // or the guessing could go on
		expect(t, g, http.StatusOK, "192.0.2.1", bearer(token))
		time.Sleep(time.Second)
		expect(t, g, http.StatusOK, "[2001:db8::1]", bearer(token))
		expect(t, g, http.StatusUnauthorized, "[2001:db8::1]", bearer(101))
		expect(t, g, http.StatusTooManyRequests, "[2001:db8::1]", bearer(102))
	})
}

func TestLoggingInIsSlowedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(t, "")
		for n := range freeGuesses {
			logIn(g, fmt.Sprint(n))
		}
		if w := logIn(g, token); w.Code != http.StatusTooManyRequests || w.Header().Get("Retry-After") != "1" || w.Header().Get("Set-Cookie") != "" {
			t.Errorf("got %d, %v", w.Code, w.Header())
		}
	})
}

func TestAStaleTokenLocksNobodyOut(t *testing.T) {
	g := newGuard(t, "")
	for range 3 * freeGuesses {
		expect(t, g, http.StatusUnauthorized, "192.0.2.1", bearer("last year's"))
	}
	expect(t, g, http.StatusOK, "192.0.2.1", bearer(token))
}

func TestGuessersAreBoundedAndForgotten(t *testing.T) {
	var g guessLimiter
	now, allowed := time.Now(), 0
	for n := range 2 * maxClients {
		if g.allow(parseAddress(fmt.Sprintf("2001:db8:%x::1", n)), digest{byte(n), byte(n >> 8)}, false, now) {
			allowed++
		}
	}
	if len(g.clients) > maxClients+1 || allowed != maxClients+freeGuesses {
		t.Errorf("%d are remembered, and %d guesses were allowed", len(g.clients), allowed)
	}
	g.allow(parseAddress("192.0.2.1"), digest{}, true, now.Add(time.Minute))
	if len(g.clients) != 0 {
		t.Errorf("%d are remembered after a minute", len(g.clients))
	}
}

func TestOnlyATrustedProxyNamesTheClient(t *testing.T) {
	trusted := newPolicy(token, Config{TrustedProxies: []string{"10.0.0.0/8", "::1"}}, nil).proxies
	for _, c := range []struct{ peer, forwarded, want string }{
		{"192.0.2.1:1", "198.51.100.1", "192.0.2.1"},
		{"10.0.0.1:1", "", "10.0.0.1"},
		{"10.0.0.1:1", "198.51.100.1", "198.51.100.1"},
		{"10.0.0.1:1", "203.0.113.9, 198.51.100.1,10.0.0.2", "198.51.100.1"},
		{"10.0.0.1:1", "203.0.113.9\n198.51.100.1:4711", "198.51.100.1"},
		{"10.0.0.1:1", "203.0.113.9, unknown", "10.0.0.1"},
		{"[::1]:1", "2001:db8::1", "2001:db8::1"},
		{"[::ffff:10.0.0.1]:1", "198.51.100.1", "198.51.100.1"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": strings.Split(c.forwarded, "\n")}}
		if got := trusted.clientOf(r).String(); got != c.want {
			t.Errorf("%q from %s: got %s, want %s", c.forwarded, c.peer, got, c.want)
		}
	}
}
