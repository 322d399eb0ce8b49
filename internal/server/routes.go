package server

import (
	"net/http"
	"net/http/pprof" // it also registers on http.DefaultServeMux, which nothing serves

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/gateway/hooks"
	"gatewayd/internal/server/console"
	"gatewayd/internal/server/guard"
	"gatewayd/internal/server/rest"
	"gatewayd/internal/tracing"
)

// Parts are the handlers and services behind the routes.
type Parts struct {
	Health   Health
	Webhooks Webhooks
	Hooks    *hooks.Service
	Log      *zap.Logger
	Metrics  prometheus.Gatherer
	Guard    *guard.Guard
	OAuth    CallbackHandler
	// API and Completions add the routes under /api/v1 and /v1.
	API, Completions func(guard.Router)
}

// Routes returns the routers of http.listen and of http.ops_listen. If ops_listen
// is not set, main has all routes and ops is nil.
func Routes(config Config, p Parts) (main, ops chi.Router) {
	main = newRouter()
	r := p.Guard.Router(main)
	opsRoutes := r
	if config.OpsListen != "" {
		ops = newRouter()
		opsRoutes = p.Guard.Router(ops)
	}
	mountProbes(opsRoutes, p.Health, p.Metrics)
	mountWebhooks(opsRoutes, p.Webhooks)
	opsRoutes.Handle(http.MethodPost, "/hooks/{name}", guard.Public, hookHandler{hooks: p.Hooks, guard: p.Guard, log: p.Log})

	mountOAuth(r, p.OAuth)
	p.Guard.Routes(r)
	p.API(r.Under("/api/v1"))
	p.Completions(r.Under("/v1"))
	if config.Pprof {
		mountProfiles(r)
	}
	r.Handle(http.MethodGet, "/", guard.Public, console.Handler())
	r.Handle(http.MethodGet, "/assets/*", guard.Public, console.Handler())
	return main, ops
}

func newRouter() chi.Router {
	r := chi.NewRouter()
	r.Use(secureHeaders, followCaller)
	r.NotFound(rest.Refuse(http.StatusNotFound, "there is no such route").ServeHTTP)
	r.MethodNotAllowed(rest.Refuse(http.StatusMethodNotAllowed, "there is no such route for this method").ServeHTTP)
	return r
}

// secureHeaders keeps a browser from running, framing, sniffing or storing a response.
// The console overrides the content security policy with its own.
func secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// followCaller lets the work that a request starts go on in its caller's trace.
func followCaller(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if caller := r.Header.Get(tracing.ParentHeader); caller != "" {
			r = r.WithContext(tracing.WithCaller(r.Context(), tracing.Parent(caller)))
		}
		next.ServeHTTP(w, r)
	})
}

// mountProfiles serves Go's profiles. The command line and the symbol table are left out: profiles carry their own symbols.
func mountProfiles(r guard.Router) {
	r.Get("/debug/pprof/profile", guard.Administer, pprof.Profile)
	r.Get("/debug/pprof/trace", guard.Administer, pprof.Trace)
	r.Get("/debug/pprof/*", guard.Administer, pprof.Index)
}
