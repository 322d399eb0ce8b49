package guard

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/server/login"
)

func cookieOf(t *testing.T, w *httptest.ResponseRecorder) *http.Cookie {
	t.Helper()
	lines := w.Header().Values("Set-Cookie")
	if len(lines) == 0 {
		t.Fatalf("got %d %s, and no cookie", w.Code, w.Body)
	}
	cookie, err := http.ParseSetCookie(lines[len(lines)-1])
	if err != nil {
		t.Fatal(err)
	}
	return cookie
}

func holding(cookies ...*http.Cookie) string {
	var pairs []string
	for _, cookie := range cookies {
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	return "Cookie: " + strings.Join(pairs, "; ")
}

func TestACookieStandsForTheTokenForAWeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGuard(t, "")
		cookie := cookieOf(t, logIn(g, token))
		if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure || strings.Contains(cookie.Value, token) {
			t.Errorf("got %v", cookie)
		}
		if !cookieOf(t, logIn(g, token, "Origin: https://console.example")).Secure {
			t.Error("a cookie that came by HTTPS may leave by HTTP")
		}
		expect(t, replicaOf(g, token), http.StatusOK, "192.0.2.1", holding(cookie))
		expect(t, replicaOf(g, "a-new-token"), http.StatusUnauthorized, "192.0.2.1", holding(cookie))
		expect(t, g, http.StatusUnauthorized, "192.0.2.1", "Cookie: "+cookie.Name+"="+sessionID(cookie.Value)) // as the database has it
		time.Sleep(tokenSessionLifetime)
		expect(t, g, http.StatusUnauthorized, "192.0.2.1", holding(cookie))
	})
}

func TestACookieIsOfNoUseToAnotherOrigin(t *testing.T) {
	g := newGuard(t, "https://public.example")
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
		expect(t, g, want, "192.0.2.1", holding(cookie), header)
		if got := logIn(g, token, header).Code; (got == http.StatusForbidden) != (want == http.StatusForbidden) {
			t.Errorf("logging in with %s: got %d", header, got)
		}
	}
}

// A scriptedProvider takes a code for the subject, followed by the groups.
type scriptedProvider string

func (scriptedProvider) Kind() string { return "oidc" }
func (p scriptedProvider) ID() string { return string(p) }

func (scriptedProvider) AuthURL(_ context.Context, attempt login.Attempt) (string, error) {
	return "https://provider.example/?state=" + attempt.State, nil
}

func (scriptedProvider) Identify(_ context.Context, _ login.Attempt, code string) (login.Identity, error) {
	names := strings.Split(code, ",")
	return login.Identity{Subject: names[0], Groups: names[1:]}, nil
}

func beginSignIn(t *testing.T, g *Guard) (state string, attempt *http.Cookie) {
	w := send(http.HandlerFunc(g.beginSignIn), http.MethodGet, "192.0.2.1", "")
	address, _ := url.Parse(w.Header().Get("Location"))
	return address.Query().Get("state"), cookieOf(t, w)
}

func callBack(g *Guard, query string, cookies ...*http.Cookie) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, "http://console.example"+CallbackPath+"?"+query, nil)
	for _, cookie := range cookies {
		r.AddCookie(cookie)
	}
	w := httptest.NewRecorder()
	g.finishSignIn(w, r)
	return w
}

func signIn(t *testing.T, g *Guard, code string) *http.Cookie {
	state, attempt := beginSignIn(t, g)
	return cookieOf(t, callBack(g, "state="+state+"&code="+code, attempt))
}

func members(role Role, bots ...string) Config {
	return Config{Members: []Member{{ID: "staff", Assignment: Assignment{Role: role, Bots: bots}}}}
}

func TestASignInNeedsItsOwnBrowserAndARole(t *testing.T) {
	g := newGuard(t, "https://public.example")
	g.Apply(t.Context(), members(Operator), scriptedProvider("a"))
	state, attempt := beginSignIn(t, g)
	otherState, _ := beginSignIn(t, g)
	for want, w := range map[string]*httptest.ResponseRecorder{
		"":                   callBack(g, "code=ann,staff&state="+state, attempt),
		"#login=expired (1)": callBack(g, "code=ann,staff&state="+state),
		"#login=expired (2)": callBack(g, "code=ann,staff&state="+otherState, attempt),
		"#login=no_role":     callBack(g, "code=ann,guests&state="+state, attempt),
		"#login=declined":    callBack(g, "error=access_denied&state="+state, attempt),
		"#login=failed":      callBack(g, "error=invalid_scope&state="+state, attempt),
	} {
		fragment, _, _ := strings.Cut(want, " ")
		hasSession := strings.Contains(strings.Join(w.Header().Values("Set-Cookie"), " "), sessionCookie)
		if got := w.Header().Get("Location"); got != "https://public.example/"+fragment || hasSession != (want == "") {
			t.Errorf("want %q, got %s with %v", want, got, w.Header())
		}
	}
}

func TestAnOpenRequestEndsWithItsRights(t *testing.T) {
	apply := func(config Config, provider login.Provider) func(*Guard, *http.Cookie) {
		return func(g *Guard, _ *http.Cookie) { g.Apply(context.Background(), config, provider) }
	}
	for name, change := range map[string]func(*Guard, *http.Cookie){
		"logging out on a replica": func(g *Guard, cookie *http.Cookie) {
			send(http.HandlerFunc(replicaOf(g, token).logOut), http.MethodDelete, "192.0.2.1", "", holding(cookie))
		},
		"removal":          apply(Config{}, scriptedProvider("a")),
		"a lesser role":    apply(members(Viewer), scriptedProvider("a")),
		"fewer bots":       apply(members(Operator, "main"), scriptedProvider("a")),
		"another provider": apply(members(Operator), scriptedProvider("b")),
		"expiry":           func(*Guard, *http.Cookie) { time.Sleep(time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := newGuard(t, "")
				g.Apply(t.Context(), members(Operator), scriptedProvider("a"))
				cookie := signIn(t, g, "ann,staff")
				time.Sleep(memberSessionLifetime - time.Minute)
				stream := g.require(Operate, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
					time.Sleep(5 * recheckInterval)
					if r.Context().Err() != nil {
						t.Error("the request ended before anything changed")
					}
					change(g, cookie)
					time.Sleep(2 * recheckInterval)
					if r.Context().Err() == nil {
						t.Error("the request is still open")
					}
				}))
				if w := send(stream, http.MethodGet, "192.0.2.1", "", holding(cookie)); w.Code != http.StatusOK {
					t.Errorf("got %d %s", w.Code, w.Body)
				}
			})
		})
	}
}

func TestAddingAMemberAgainRevivesNoSession(t *testing.T) {
	g := newGuard(t, "")
	g.Apply(t.Context(), members(Operator), scriptedProvider("a"))
	cookie := signIn(t, g, "ann,staff")
	g.Apply(t.Context(), Config{}, scriptedProvider("a"))
	g.Apply(t.Context(), members(Operator), scriptedProvider("a"))
	expect(t, g, http.StatusUnauthorized, "192.0.2.1", holding(cookie))
}

func TestEachRoleCountsOnlyForItsOwnBots(t *testing.T) {
	p := Principal{Assignments: []Assignment{{Role: Viewer}, {Role: Operator, Bots: []string{"hr"}}, {Role: Admin, Bots: []string{"it"}}}}
	for right, want := range map[Right]chat.BotFilter{View: nil, Operate: {"hr", "it"}, Govern: {"it"}} {
		if got, held := p.botsFor(right); !held || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", right, got, held)
		}
	}
	if got, want := p.Rights(), []Right{Authenticated, Govern, Operate, Send, View}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
