// Package guard authenticates HTTP requests, by the operator's token or by a session cookie issued for that token.
package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"gatewayd/internal/server/rest"
)

type digest = [sha256.Size]byte

// Guard is safe for concurrent use. Guards with the same token accept each other's cookies.
type Guard struct {
	token   digest
	secure  bool // the public URL is HTTPS
	origins *http.CrossOriginProtection
	guesses guessLimiter

	noToken, wrongToken, tooManyGuesses, crossOrigin prometheus.Counter
}

// New returns a guard. publicURL may be empty.
func New(token, publicURL string, registerer prometheus.Registerer) *Guard {
	refusals := promauto.With(registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_http_refusals_total", Help: "Requests that the guard turned away, by reason.",
	}, []string{"reason"})
	g := &Guard{
		token:          sha256.Sum256([]byte(token)),
		origins:        http.NewCrossOriginProtection(),
		noToken:        refusals.WithLabelValues("no_token"),
		wrongToken:     refusals.WithLabelValues("wrong_token"),
		tooManyGuesses: refusals.WithLabelValues("too_many_guesses"),
		crossOrigin:    refusals.WithLabelValues("cross_origin"),
	}
	if public, err := url.Parse(publicURL); err == nil && public.Host != "" {
		g.secure = public.Scheme == "https"
		_ = g.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // it cannot fail for a scheme and a host
	}
	return g
}

// Require is the middleware of every route that is not public.
func (g *Guard) Require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusal := g.authenticate(r); refusal != nil {
			refuse(w, r, refusal)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g *Guard) authenticate(r *http.Request) *rest.Refusal {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return g.checkToken(r, token)
	}
	if refusal := g.checkSession(r); refusal != nil {
		return refusal
	}
	return g.checkOrigin(r)
}

func (g *Guard) checkToken(r *http.Request, token string) *rest.Refusal {
	return g.compare(r, sha256.Sum256([]byte(strings.TrimSpace(token))), g.token)
}

// compare checks a secret by its digest, so that the time taken reveals nothing, not even the secret's length.
func (g *Guard) compare(r *http.Request, given, want digest) *rest.Refusal {
	right := subtle.ConstantTimeCompare(given[:], want[:]) == 1
	switch {
	case !g.guesses.allow(r.RemoteAddr, given, right, time.Now()):
		g.tooManyGuesses.Inc()
		return rest.Refuse(http.StatusTooManyRequests, "too many wrong tokens have come from this address: wait a second")
	case !right:
		g.wrongToken.Inc()
		return rest.Refuse(http.StatusUnauthorized, "the token is wrong")
	}
	return nil
}

// checkOrigin refuses cross-origin requests. A SameSite cookie alone would allow those from another port or subdomain.
func (g *Guard) checkOrigin(r *http.Request) *rest.Refusal {
	if g.origins.Check(r) != nil {
		g.crossOrigin.Inc()
		return rest.Refuse(http.StatusForbidden, "the request comes from another origin; behind a proxy, set http.public_url")
	}
	return nil
}

func refuse(w http.ResponseWriter, r *http.Request, refusal *rest.Refusal) {
	switch refusal.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	refusal.ServeHTTP(w, r)
}
