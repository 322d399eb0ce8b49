package guard

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/server/rest"
	"gatewayd/internal/store"
)

const (
	tokenSessionLifetime = 7 * 24 * time.Hour
	// memberSessionLifetime is short because the provider is asked about a person and their groups only when they sign in.
	memberSessionLifetime = 12 * time.Hour

	maxLoginBody = 4 << 10
	storeTimeout = 10 * time.Second
)

var errNoRole = errors.New("the configuration gives this person no role")

// sessionID returns the id under which the session with this cookie value is stored. No cookie can be made from it.
func sessionID(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// proofOf binds a session to the credential with which it began, so that changing a token ends its sessions.
// It is keyed by the cookie's value, so the database alone is of no help in guessing a token.
func proofOf(secret string, credential []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(credential)
	return hex.EncodeToString(mac.Sum(nil))
}

func noSession() *rest.Refusal {
	return rest.Refuse(http.StatusUnauthorized, "log in, or send Authorization: Bearer with a key, or the token of http.token or data_dir/token")
}

// storeFailure logs an error of the store, and returns what the client is told of it.
func (g *Guard) storeFailure(err error) *rest.Refusal {
	if !errors.Is(err, context.Canceled) {
		g.options.Log.Error("a session could not be read or stored", zap.Error(err))
	}
	return rest.Refuse(http.StatusServiceUnavailable, "the store of sessions failed, and the daemon's log has the cause: try again")
}

func (g *Guard) identifyBySession(ctx context.Context, secret string) (Principal, *rest.Refusal) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	session, err := g.options.Store.Read(ctx).Session(sessionID(secret))
	if errors.Is(err, store.ErrNotFound) {
		return Principal{}, noSession()
	}
	if err != nil {
		return Principal{}, g.storeFailure(err)
	}
	owner, credential, found := g.policy.Load().ownerOf(session)
	if !found || !hmac.Equal([]byte(session.Proof), []byte(proofOf(secret, credential))) {
		return Principal{}, noSession()
	}
	return owner, nil
}

// checkCookies returns the owner of the first of a request's cookies that has a session here, and that cookie's value.
func (g *Guard) checkCookies(r *http.Request) (owner Principal, secret string, refusal *rest.Refusal) {
	for _, cookie := range g.sessionCookies(r) {
		owner, refusal = g.identifyBySession(r.Context(), cookie.Value)
		if refusal == nil || refusal.Status != http.StatusUnauthorized {
			return owner, cookie.Value, refusal
		}
	}
	g.noToken.Inc()
	return Principal{}, "", noSession()
}

// logIn starts a session if the request's body holds a right token.
func (g *Guard) logIn(w http.ResponseWriter, r *http.Request) {
	principal, refusal := g.checkLogin(w, r)
	if refusal != nil {
		Refuse(w, r, refusal)
		return
	}
	if err := g.startSession(w, r, g.policy.Load(), store.Session{Person: principal.Person}, tokenSessionLifetime); err != nil {
		Refuse(w, r, g.storeFailure(err))
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (g *Guard) checkLogin(w http.ResponseWriter, r *http.Request) (Principal, *rest.Refusal) {
	if refusal := g.checkOrigin(r); refusal != nil {
		return Principal{}, refusal
	}
	var body struct {
		Token string `json:"token"`
	}
	if r.ContentLength != 0 {
		if refusal := rest.Read(w, r, maxLoginBody, &body); refusal != nil {
			return Principal{}, refusal
		}
	}
	return g.checkToken(r, body.Token)
}

// startSession stores a session for a person and their groups in place of any that the browser has, and sets its cookie.
func (g *Guard) startSession(w http.ResponseWriter, r *http.Request, p *policy, session store.Session, lifetime time.Duration) error {
	_, credential, found := p.ownerOf(session)
	if !found {
		return errNoRole
	}
	secret := rand.Text()
	session.ID = sessionID(secret)
	session.Proof = proofOf(secret, credential)
	session.Expires = g.options.Store.Now().Add(lifetime)
	err := g.write(r.Context(), func(tx *store.Tx) error {
		if err := g.endSessionsOf(tx, r); err != nil {
			return err
		}
		return tx.StartSession(session, p.proxies.clientOf(r).String())
	})
	if err != nil {
		return err
	}
	g.setSessionCookie(w, r, secret, lifetime)
	return nil
}

// logOut ends the browser's session, for every tab and on every replica.
func (g *Guard) logOut(w http.ResponseWriter, r *http.Request) {
	if err := g.write(r.Context(), func(tx *store.Tx) error { return g.endSessionsOf(tx, r) }); err != nil {
		Refuse(w, r, g.storeFailure(err))
		return
	}
	g.setSessionCookie(w, r, "", deleteCookie)
	w.WriteHeader(http.StatusNoContent)
}

// endSessionsOf ends the sessions whose cookies a request carries.
func (g *Guard) endSessionsOf(tx *store.Tx, r *http.Request) error {
	for _, cookie := range g.sessionCookies(r) {
		if err := tx.EndSession(sessionID(cookie.Value)); err != nil {
			return err
		}
	}
	return nil
}

// endOwnerlessSessions ends the sessions of those who no longer have a role, so that giving them one again revives none.
func (g *Guard) endOwnerlessSessions(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	for session, err := range g.options.Store.Read(ctx).Sessions() {
		if err != nil {
			return err
		}
		if _, _, found := g.policy.Load().ownerOf(session); found {
			continue
		}
		if err := g.write(ctx, func(tx *store.Tx) error { return tx.EndSession(session.ID) }); err != nil {
			return err
		}
	}
	return nil
}

func (g *Guard) write(ctx context.Context, change func(*store.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return g.options.Store.Write(ctx, change)
}
