package guard

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	sessionCookie = "gatewayd_session"
	attemptCookie = "gatewayd_login"
	// deleteCookie, as a lifetime, has the browser forget a cookie.
	deleteCookie = -time.Second
	// maxOtherCookies bounds the lookups that one request can cause.
	maxOtherCookies = 4
)

// cookieName adds a mark of this daemon's address to a name. A browser keeps
// one cookie of a name for a host, whatever the port, so two daemons there need two names.
func (g *Guard) cookieName(r *http.Request, name string) string {
	address := sha256.Sum256([]byte(cmp.Or(g.options.PublicURL, r.Host)))
	return fmt.Sprintf("%s_%x", name, address[:4])
}

// sessionCookies returns the cookies that may belong to a session here. The one that this address
// sets comes first. The others may be from another daemon, or from a replica with another address.
func (g *Guard) sessionCookies(r *http.Request) []*http.Cookie {
	ownName := g.cookieName(r, sessionCookie)
	var own, others []*http.Cookie
	for _, cookie := range r.Cookies() {
		switch {
		case cookie.Name == ownName && len(own) == 0:
			own = append(own, cookie)
		case strings.HasPrefix(cookie.Name, sessionCookie) && len(others) < maxOtherCookies:
			others = append(others, cookie)
		}
	}
	return slices.Concat(own, others)
}

func (g *Guard) setSessionCookie(w http.ResponseWriter, r *http.Request, value string, lifetime time.Duration) {
	g.setCookie(w, r, sessionCookie, value, lifetime, http.SameSiteStrictMode)
}

// setAttemptCookie sets a Lax cookie, because the browser must send it when it comes back from the provider's site.
func (g *Guard) setAttemptCookie(w http.ResponseWriter, r *http.Request, value string, lifetime time.Duration) {
	g.setCookie(w, r, attemptCookie, value, lifetime, http.SameSiteLaxMode)
}

func (g *Guard) setCookie(w http.ResponseWriter, r *http.Request, name, value string, lifetime time.Duration, sameSite http.SameSite) {
	origin := r.Header.Get("Origin")
	http.SetCookie(w, &http.Cookie{
		Name: g.cookieName(r, name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: sameSite,
		Secure: strings.HasPrefix(origin, "https:") || (origin == "" && g.secure),
	})
}
