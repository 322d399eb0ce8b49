package guard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/server/login"
	"gatewayd/internal/server/rest"
	"gatewayd/internal/store"
)

const (
	signInPath = "/auth/login"
	// CallbackPath is where the provider sends people back. Its address must be registered there.
	CallbackPath = "/auth/callback"

	attemptLifetime = 10 * time.Minute
	providerTimeout = 20 * time.Second
)

var (
	errNoAttempt = errors.New("this browser began no such sign-in, or too long ago")
	errDeclined  = errors.New("the person or the provider declined")
)

// Routes adds the routes by which sessions begin and end.
func (g *Guard) Routes(r Router) {
	r.Post("/api/v1/session", Public, g.logIn)
	r.Handle(http.MethodDelete, "/api/v1/session", Authenticated, http.HandlerFunc(g.logOut))
	r.Get("/api/v1/login", Public, g.describeSignIn)
	r.Get(signInPath, Public, g.beginSignIn)
	r.Get(CallbackPath, Public, g.finishSignIn)
}

// describeSignIn tells the console's log-in page whether people can sign in, and where.
func (g *Guard) describeSignIn(w http.ResponseWriter, _ *http.Request) {
	var body struct {
		Provider string `json:"provider,omitempty"`
		URL      string `json:"url,omitempty"`
	}
	if provider := g.policy.Load().provider; provider != nil {
		body.Provider = provider.Kind()
		body.URL = g.options.PublicURL + signInPath
	}
	rest.Write(w, http.StatusOK, body)
}

// attemptOf derives an attempt from the random value of its cookie. Nothing is stored, so any replica can finish it.
func (g *Guard) attemptOf(secret string) login.Attempt {
	return login.Attempt{
		RedirectURL: g.options.PublicURL + CallbackPath,
		State:       proofOf(secret, []byte("state")),
		Nonce:       proofOf(secret, []byte("nonce")),
		Verifier:    proofOf(secret, []byte("verifier")),
	}
}

// beginSignIn sends the browser to the provider.
func (g *Guard) beginSignIn(w http.ResponseWriter, r *http.Request) {
	provider := g.policy.Load().provider
	if provider == nil {
		Refuse(w, r, noProvider())
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), providerTimeout)
	defer cancel()
	secret := rand.Text()
	address, err := provider.AuthURL(ctx, g.attemptOf(secret))
	if err != nil {
		g.refuseSignIn(w, r, err)
		return
	}
	g.setAttemptCookie(w, r, secret, attemptLifetime)
	http.Redirect(w, r, address, http.StatusFound)
}

// finishSignIn takes the provider's answer, and sends the browser on to the console.
func (g *Guard) finishSignIn(w http.ResponseWriter, r *http.Request) {
	p := g.policy.Load()
	if p.provider == nil {
		Refuse(w, r, noProvider())
		return
	}
	identity, err := g.redeemAttempt(w, r, p.provider)
	if err != nil {
		g.refuseSignIn(w, r, err)
		return
	}
	session := store.Session{Person: chat.Person{ID: chat.MemberID(identity.Subject), Name: identity.Name}, Groups: p.namedGroups(identity.Groups)}
	err = g.startSession(w, r, p, session, memberSessionLifetime)
	if errors.Is(err, errNoRole) { // they may have had one, through a group that they have left
		saveErr := g.write(r.Context(), func(tx *store.Tx) error { return tx.SaveMemberGroups(session.Person.ID, nil) })
		err = errors.Join(err, saveErr)
	}
	if err != nil {
		g.refuseSignIn(w, r, err, zap.String("id", identity.Subject), zap.Strings("groups", identity.Groups))
		return
	}
	http.Redirect(w, r, g.options.PublicURL+"/", http.StatusSeeOther)
}

// redeemAttempt asks the provider who has signed in, if this browser began the attempt that is being answered.
func (g *Guard) redeemAttempt(w http.ResponseWriter, r *http.Request, provider login.Provider) (login.Identity, error) {
	cookie, err := r.Cookie(g.cookieName(r, attemptCookie))
	if err != nil {
		return login.Identity{}, errNoAttempt
	}
	attempt := g.attemptOf(cookie.Value)
	query := r.URL.Query()
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(attempt.State)) != 1 {
		return login.Identity{}, errNoAttempt
	}
	g.setAttemptCookie(w, r, "", deleteCookie)
	switch refusal := query.Get("error"); refusal {
	case "":
	case "access_denied":
		return login.Identity{}, errDeclined
	default:
		return login.Identity{}, fmt.Errorf("the provider answered %.100q: %.300q", refusal, query.Get("error_description"))
	}
	ctx, cancel := context.WithTimeout(r.Context(), providerTimeout)
	defer cancel()
	return provider.Identify(ctx, attempt, query.Get("code"))
}

// refuseSignIn logs why a sign-in failed, and sends the browser to the log-in page with one word for the reason.
func (g *Guard) refuseSignIn(w http.ResponseWriter, r *http.Request, err error, fields ...zap.Field) {
	reason := "failed"
	switch {
	case errors.Is(err, errNoAttempt):
		reason = "expired"
	case errors.Is(err, errDeclined):
		reason = "declined"
	case errors.Is(err, errNoRole):
		reason = "no_role"
	}
	g.signInRefused.Inc()
	if !errors.Is(err, errNoAttempt) { // any request without a cookie gets this error, so it could fill the log
		g.options.Log.Warn("a sign-in was refused", append(fields, zap.Error(err))...)
	}
	http.Redirect(w, r, g.options.PublicURL+"/#login="+reason, http.StatusSeeOther)
}

func noProvider() *rest.Refusal {
	return rest.Refuse(http.StatusNotFound, "nobody can sign in here, because http.login is not set")
}
