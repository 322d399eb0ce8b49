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
)

const token = "the-right-token"

func newGuard(token, publicURL string) *Guard { return New(token, publicURL, prometheus.NewRegistry()) }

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
	if got := send(g.Require(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})), http.MethodPost, from, "", headers...); got.Code != want {
		t.Fatalf("%q from %s: got %d %s, want %d", headers, from, got.Code, got.Body, want)
	}
}

func logIn(g *Guard, token string, headers ...string) *httptest.ResponseRecorder {
	return send(http.HandlerFunc(g.LogIn), http.MethodPost, "192.0.2.1", `{"token":"`+token+`"}`, append(headers, "Content-Type: application/json")...)
}

func cookieOf(t *testing.T, w *httptest.ResponseRecorder) *http.Cookie {
	t.Helper()
	cookie, err := http.ParseSetCookie(w.Header().Get("Set-Cookie"))
	if err != nil {
		t.Fatalf("got %d %s, and no cookie: %v", w.Code, w.Body, err)
	}
	return cookie
}

func bearer(token any) string { return fmt.Sprint("Authorization: Bearer ", token) }

func TestOnlyTheWholeTokenOpens(t *testing.T) {
	g := newGuard(token, "")
	for _, wrong := range []string{"X: y", bearer(""), bearer(token[:8]), bearer(token + "x"), bearer(strings.ToUpper(token)), "Authorization: Basic " + token} {
		expect(t, g, http.StatusUnauthorized, "127.0.0.1", wrong)
	}
	expect(t, g, http.StatusOK, "127.0.0.1", "Authorization: bearer "+token)
}

func TestGuessingIsSlowed(t *testing.T) {
	for name, guess := range map[string]func(n int) string{
		"by token":  func(n int) string { return bearer(n) },
		"by cookie": func(n int) string { return fmt.Sprintf("Cookie: %s=9999999999.%d", cookieName, n) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := newGuard(token, "")
				for n := range freeGuesses { // one host can choose among all of these
					expect(t, g, http.StatusUnauthorized, fmt.Sprintf("[2001:db8::%d]", n), guess(n))
				}
				expect(t, g, http.StatusTooManyRequests, "[2001:db8::1]", guess(100))
				expect(t, g, http.StatusTooManyRequests, "[2001:db8::1]", bearer(token)) // or the guessing could go on
				expect(t, g, http.StatusOK, "192.0.2.1", bearer(token))
				time.Sleep(time.Second)
				expect(t, g, http.StatusOK, "[2001:db8::1]", bearer(token))
				expect(t, g, http.StatusUnauthorized, "[2001:db8::1]", guess(101))
				expect(t, g, http.StatusTooManyRequests, "[2001:db8::1]", guess(102))
			})
		})
	}
}

func TestLoggingInIsSlowedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(token, "")
		for n := range freeGuesses {
			logIn(g, fmt.Sprint(n))
		}
		if w := logIn(g, token); w.Code != http.StatusTooManyRequests || w.Header().Get("Retry-After") != "1" || w.Header().Get("Set-Cookie") != "" {
			t.Errorf("got %d, %v", w.Code, w.Header())
		}
	})
}

func TestAStaleTokenLocksNobodyOut(t *testing.T) {
	g := newGuard(token, "")
	for range 3 * freeGuesses {
		expect(t, g, http.StatusUnauthorized, "192.0.2.1", bearer("last year's"))
	}
	expect(t, g, http.StatusOK, "192.0.2.1", bearer(token))
}

func TestGuessersAreBoundedAndForgotten(t *testing.T) {
	var g guessLimiter
	now, allowed := time.Now(), 0
	for n := range 2 * maxClients {
		if g.allow(fmt.Sprintf("[2001:db8:%x::1]:1", n), digest{byte(n), byte(n >> 8)}, false, now) {
			allowed++
		}
	}
	if len(g.clients) > maxClients+1 || allowed != maxClients+freeGuesses {
		t.Errorf("%d are remembered, and %d guesses were allowed", len(g.clients), allowed)
	}
	g.allow("192.0.2.1:1", digest{}, true, now.Add(time.Minute))
	if len(g.clients) != 0 {
		t.Errorf("%d are remembered after a minute", len(g.clients))
	}
}

func TestACookieStandsForTheTokenForAWeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(token, "")
		cookie := cookieOf(t, logIn(g, token))
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure || strings.Contains(cookie.Value, token) {
			t.Errorf("got %v", cookie)
		}
		if !cookieOf(t, logIn(g, token, "Origin: https://console.example")).Secure {
			t.Error("a cookie that came by HTTPS may leave by HTTP")
		}
		held := "Cookie: " + cookie.Name + "=" + cookie.Value
		expect(t, newGuard(token, ""), http.StatusOK, "192.0.2.1", held) // a replica
		expect(t, newGuard("a-new-token", ""), http.StatusUnauthorized, "192.0.2.1", held)
		expect(t, g, http.StatusUnauthorized, "192.0.2.1", strings.Replace(held, "=", "=1", 1)) // a later end
		time.Sleep(sessionLifetime)
		expect(t, g, http.StatusUnauthorized, "192.0.2.1", held)
		if cookieOf(t, send(http.HandlerFunc(g.LogOut), http.MethodDelete, "192.0.2.1", "")).MaxAge >= 0 {
			t.Error("logging out keeps the cookie")
		}
	})
}

func TestACookieIsOfNoUseToAnotherOrigin(t *testing.T) {
	g := newGuard(token, "https://public.example/")
	cookie := cookieOf(t, logIn(g, token))
	for header, want := range map[string]int{
		"Origin: http://console.example":      http.StatusOK,
		"Origin: https://public.example":      http.StatusOK,
		"Sec-Fetch-Site: same-origin":         http.StatusOK,
		"Origin: http://console.example:8081": http.StatusForbidden,
		"Origin: null":                        http.StatusForbidden,
		"Sec-Fetch-Site: same-site":           http.StatusForbidden,
		"Sec-Fetch-Site: cross-site":          http.StatusForbidden,
	} {
		expect(t, g, want, "192.0.2.1", "Cookie: "+cookie.Name+"="+cookie.Value, header)
		if got := logIn(g, token, header).Code; (got == http.StatusForbidden) != (want == http.StatusForbidden) {
			t.Errorf("logging in with %s: got %d", header, got)
		}
	}
}
