package guard

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/server/rest"
)

const (
	cookieName      = "gatewayd_session"
	sessionLifetime = 7 * 24 * time.Hour
	maxLoginBody    = 4 << 10
)

// LogIn sets a session cookie if the request body holds the right token.
func (g *Guard) LogIn(w http.ResponseWriter, r *http.Request) {
	if refusal := g.checkLogin(w, r); refusal != nil {
		refuse(w, r, refusal)
		return
	}
	g.setCookie(w, r, g.signSession(time.Now().Add(sessionLifetime).Unix()), int(sessionLifetime.Seconds()))
}

func (g *Guard) checkLogin(w http.ResponseWriter, r *http.Request) *rest.Refusal {
	if refusal := g.checkOrigin(r); refusal != nil {
		return refusal
	}
	var body struct {
		Token string `json:"token"`
	}
	if r.ContentLength != 0 {
		if refusal := rest.Read(w, r, maxLoginBody, &body); refusal != nil {
			return refusal
		}
	}
	return g.checkToken(r, body.Token)
}

// LogOut has the browser forget its cookie.
func (g *Guard) LogOut(w http.ResponseWriter, r *http.Request) { g.setCookie(w, r, "", -1) }

func (g *Guard) setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	origin := r.Header.Get("Origin")
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(origin, "https:") || (origin == "" && g.secure),
	})
	w.WriteHeader(http.StatusNoContent)
}

// signSession returns a cookie's value: the session's end time and a signature of it.
// Sessions are not stored, and changing the token ends them all.
func (g *Guard) signSession(ends int64) string {
	mac := hmac.New(sha256.New, g.token[:])
	fmt.Fprintf(mac, "session until %d", ends)
	return fmt.Sprintf("%d.%x", ends, mac.Sum(nil))
}

// checkSession verifies the session cookie. A wrong signature counts as a guess, since a guessed token could have made it.
func (g *Guard) checkSession(r *http.Request) *rest.Refusal {
	if cookie, err := r.Cookie(cookieName); err == nil {
		until, _, _ := strings.Cut(cookie.Value, ".")
		if ends, err := strconv.ParseInt(until, 10, 64); err == nil && time.Now().Unix() < ends {
			return g.compare(r, sha256.Sum256([]byte(cookie.Value)), sha256.Sum256([]byte(g.signSession(ends))))
		}
	}
	g.noToken.Inc()
	return rest.Refuse(http.StatusUnauthorized, "log in, or send Authorization: Bearer with the token of http.token or data_dir/token")
}
