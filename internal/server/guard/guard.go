// Package guard decides who makes an HTTP request and whether they may. A client proves who it is with
// a token, or with the cookie of a session that began with a token or with a sign-in.
package guard

import (
	"context"
	"crypto/sha256"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"gatewayd/internal/server/login"
	"gatewayd/internal/server/rest"
	"gatewayd/internal/store"
)

// Options are what a [Guard] is made from. Only PublicURL may be empty.
type Options struct {
	// Token is http.token, whose holder may do everything.
	Token      string
	PublicURL  string
	Store      *store.Store
	Log        *zap.Logger
	Registerer prometheus.Registerer
}

// Guard is safe for concurrent use. Guards with the same store and settings accept each other's cookies.
type Guard struct {
	options Options
	policy  atomic.Pointer[policy]
	secure  bool // the public URL is HTTPS
	origins *http.CrossOriginProtection
	guesses guessLimiter

	noToken, wrongToken, tooManyGuesses, crossOrigin, noRight, signInRefused prometheus.Counter
}

// New returns a guard that knows only the token, until [Guard.Apply].
func New(options Options) *Guard {
	refusals := promauto.With(options.Registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_http_refusals_total", Help: "Requests that the guard turned away, by reason.",
	}, []string{"reason"})
	g := &Guard{
		options:        options,
		origins:        http.NewCrossOriginProtection(),
		noToken:        refusals.WithLabelValues("no_token"),
		wrongToken:     refusals.WithLabelValues("wrong_token"),
		tooManyGuesses: refusals.WithLabelValues("too_many_guesses"),
		crossOrigin:    refusals.WithLabelValues("cross_origin"),
		noRight:        refusals.WithLabelValues("no_right"),
		signInRefused:  refusals.WithLabelValues("sign_in"),
	}
	g.policy.Store(newPolicy(options.Token, Config{}, nil))
	if public, err := url.Parse(options.PublicURL); err == nil && public.Host != "" {
		g.secure = public.Scheme == "https"
		_ = g.origins.AddTrustedOrigin(public.Scheme + "://" + public.Host) // it cannot fail for a scheme and a host
	}
	return g
}

// Apply puts keys, members and a sign-in provider in force, for open requests too. The provider may be nil.
func (g *Guard) Apply(ctx context.Context, config Config, provider login.Provider) {
	g.policy.Store(newPolicy(g.options.Token, config, provider))
	if err := g.endOwnerlessSessions(ctx); err != nil {
		g.options.Log.Warn("the sessions of removed keys and members are refused, but could not be deleted", zap.Error(err))
	}
}

// An identifier finds who holds a request's token or cookie, by the policy and the sessions of the moment.
type identifier func(context.Context) (Principal, *rest.Refusal)

// authenticate returns who makes a request, and the means to ask that again later.
func (g *Guard) authenticate(r *http.Request) (Principal, identifier, *rest.Refusal) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		principal, refusal := g.checkToken(r, token)
		return principal, func(context.Context) (Principal, *rest.Refusal) { return g.identifyByToken(token) }, refusal
	}
	principal, secret, refusal := g.checkCookies(r)
	if refusal == nil {
		refusal = g.checkOrigin(r)
	}
	return principal, func(ctx context.Context) (Principal, *rest.Refusal) { return g.identifyBySession(ctx, secret) }, refusal
}

func digestOfToken(token string) digest { return sha256.Sum256([]byte(strings.TrimSpace(token))) }

func (g *Guard) identifyByToken(token string) (Principal, *rest.Refusal) {
	principal, found := g.policy.Load().holderOf(digestOfToken(token))
	if !found {
		return Principal{}, rest.Refuse(http.StatusUnauthorized, "the token is wrong")
	}
	return principal, nil
}

// checkToken is identifyByToken for a token that may be a guess.
func (g *Guard) checkToken(r *http.Request, token string) (Principal, *rest.Refusal) {
	principal, refusal := g.identifyByToken(token)
	if tooMany := g.limitGuesses(r, token, refusal == nil); tooMany != nil {
		return Principal{}, tooMany
	}
	return principal, refusal
}

// limitGuesses counts a wrong token against the request's address, and refuses an address that has sent too many.
func (g *Guard) limitGuesses(r *http.Request, token string, isRight bool) *rest.Refusal {
	client := g.policy.Load().proxies.clientOf(r)
	if !g.guesses.allow(client, digestOfToken(token), isRight, time.Now()) {
		g.tooManyGuesses.Inc()
		return rest.Refuse(http.StatusTooManyRequests, "too many wrong tokens have come from this address: wait a second")
	}
	if !isRight {
		g.wrongToken.Inc()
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

// CheckProof judges the token or signature of a [Public] route that has checked it itself. A wrong one counts as a guess.
func (g *Guard) CheckProof(r *http.Request, proof string, isRight bool) *rest.Refusal {
	if proof == "" {
		g.noToken.Inc()
		return rest.Refuse(http.StatusUnauthorized, "the request has neither a token nor a signature")
	}
	if refusal := g.limitGuesses(r, proof, isRight); refusal != nil {
		return refusal
	}
	if !isRight {
		return rest.Refuse(http.StatusUnauthorized, "the token or signature is wrong")
	}
	return nil
}

// Refuse answers with one of the guard's refusals.
func Refuse(w http.ResponseWriter, r *http.Request, refusal *rest.Refusal) {
	switch refusal.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	refusal.ServeHTTP(w, r)
}
