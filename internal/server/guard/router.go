package guard

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/server/rest"
)

// recheckInterval is how often the rights of a request that is still open are checked again.
const recheckInterval = time.Second

// Router adds routes, each with the right that it needs. It is the only way to add one.
type Router struct {
	guard  *Guard
	mux    chi.Router
	prefix string
}

// Router returns a [Router] that adds its routes to mux.
func (g *Guard) Router(mux chi.Router) Router { return Router{guard: g, mux: mux} }

// Under returns a router whose patterns begin with prefix.
func (r Router) Under(prefix string) Router {
	r.prefix += prefix
	return r
}

// Get adds a route for GET.
func (r Router) Get(pattern string, right Right, handler http.HandlerFunc) {
	r.Handle(http.MethodGet, pattern, right, handler)
}

// Post adds a route for POST.
func (r Router) Post(pattern string, right Right, handler http.HandlerFunc) {
	r.Handle(http.MethodPost, pattern, right, handler)
}

// Handle adds a route. Unless it is [Public], its handler runs only for a client who holds the right,
// and its request's context ends when they no longer do.
func (r Router) Handle(method, pattern string, right Right, handler http.Handler) {
	if right != Public {
		handler = r.guard.require(right, handler)
	}
	r.mux.Method(method, r.prefix+pattern, handler)
}

// An authorization is what the guard knows of a request that it has let in.
type authorization struct {
	principal Principal
	right     Right
	identify  identifier
}

type authorizationKey struct{}

func authorizationOf(r *http.Request) authorization {
	return r.Context().Value(authorizationKey{}).(authorization)
}

// PrincipalOf returns who makes a request. It panics on a [Public] route, which has no principal.
func PrincipalOf(r *http.Request) Principal { return authorizationOf(r).principal }

// StillAllowed reports whether a request's client has the rights that it had when the request began.
// A stream asks before it sends anything that was written since.
func StillAllowed(r *http.Request) bool {
	a := authorizationOf(r)
	principal, refusal := a.identify(r.Context())
	bots, held := principal.botsFor(a.right)
	return refusal == nil && held && slices.Equal(bots, a.principal.Bots)
}

func (g *Guard) require(right Right, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a, refusal := g.authorize(r, right)
		if refusal != nil {
			Refuse(w, r, refusal)
			return
		}
		var watcher sync.WaitGroup
		defer watcher.Wait()
		ctx, cancel := context.WithCancel(context.WithValue(r.Context(), authorizationKey{}, a))
		defer cancel()
		r = r.WithContext(ctx)
		watcher.Go(func() {
			awaitLossOfRights(r)
			cancel()
		})
		next.ServeHTTP(w, r)
	})
}

// authorize is the one place where rights are checked.
func (g *Guard) authorize(r *http.Request, right Right) (authorization, *rest.Refusal) {
	principal, identify, refusal := g.authenticate(r)
	if refusal != nil {
		return authorization{}, refusal
	}
	bots, held := principal.botsFor(right)
	if !held {
		g.noRight.Inc()
		return authorization{}, rest.Refuse(http.StatusForbidden, "this needs the right %q, which %s lacks: it is for %v", right, principal.ID, rules[right])
	}
	principal.Bots = bots
	return authorization{principal: principal, right: right, identify: identify}, nil
}

// awaitLossOfRights returns when the request has ended or is no longer allowed.
func awaitLossOfRights(r *http.Request) {
	ticker := time.NewTicker(recheckInterval)
	defer ticker.Stop()
	for {
		select {
		case <-r.Context().Done():
			return
		case <-ticker.C:
			if !StillAllowed(r) {
				return
			}
		}
	}
}
