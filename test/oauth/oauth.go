// Package oauth is a strict authorisation server and the MCP endpoint that it protects, each on a loopback port of its own.
//
// It demands PKCE, an exact redirect URI and the resource. Codes and refresh tokens are good for one use.
package oauth

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Scope is the one that the endpoint asks for.
const Scope = "tickets"

// Server is both parties.
type Server struct {
	Issuer   string
	Resource string // the MCP endpoint's URL

	authority, endpoint *httptest.Server

	mu       sync.Mutex
	metadata map[string]any
	clients  map[string]client
	codes    map[string]consent
	access   map[string]string  // people, by token
	refresh  map[string]consent // by token
	issued   []string
	life     int
	outage   bool
	requests int

	refusesResource, needsOffline bool
}

type client struct{ secret, redirect string }

type consent struct {
	user, client, challenge string
	offline                 bool // the link had access_type=offline
}

// Start serves mcp to callers who have a token.
func Start(mcp http.Handler) *Server {
	s := &Server{clients: map[string]client{}, codes: map[string]consent{}, access: map[string]string{}, refresh: map[string]consent{}, life: 3600}
	authority, endpoint := http.NewServeMux(), http.NewServeMux()
	s.authority, s.endpoint = httptest.NewServer(authority), httptest.NewServer(endpoint)
	s.Issuer, s.Resource = s.authority.URL, s.endpoint.URL+"/mcp"
	s.metadata = map[string]any{
		"issuer": s.Issuer, "authorization_endpoint": s.Issuer + "/authorize", "token_endpoint": s.Issuer + "/token",
		"registration_endpoint": s.Issuer + "/register", "code_challenge_methods_supported": []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic"}, "authorization_response_iss_parameter_supported": true,
	}
	authority.Handle("GET /.well-known/oauth-authorization-server", s.locked(func(w http.ResponseWriter, _ *http.Request) {
		respond(w, http.StatusOK, s.metadata)
	}))
	authority.Handle("POST /register", s.locked(s.register))
	authority.Handle("GET /authorize", s.locked(s.authorize))
	authority.Handle("POST /token", s.locked(s.token))
	endpoint.HandleFunc("GET /about", func(w http.ResponseWriter, _ *http.Request) {
		respond(w, http.StatusOK, map[string]any{"resource": s.Resource, "authorization_servers": []string{s.Issuer}})
	})
	endpoint.Handle("POST /mcp", s.protect(mcp))
	return s
}

// Close stops both parties.
func (s *Server) Close() {
	s.authority.Close()
	s.endpoint.Close()
}

func (s *Server) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *Server) locked(h http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.with(func() { h(w, r) }) }
}

// Publish changes a field of the authorisation server's metadata.
func (s *Server) Publish(field string, value any) { s.with(func() { s.metadata[field] = value }) }

// AddClient registers a confidential client.
func (s *Server) AddClient(id, secret, redirect string) {
	s.with(func() { s.clients[id] = client{secret, redirect} })
}

// SetTokenLife sets the expires_in of later tokens. It is not enforced: use DropAccessTokens.
func (s *Server) SetTokenLife(seconds int) { s.with(func() { s.life = seconds }) }

// RefuseResource makes the server refuse the resource parameter, as Microsoft Entra often does.
func (s *Server) RefuseResource() { s.with(func() { s.refusesResource = true }) }

// RequireOffline makes the server issue refresh tokens as Google does: only for access_type=offline, and only once.
func (s *Server) RequireOffline() { s.with(func() { s.needsOffline = true }) }

// SetOutage makes the token endpoint fail, or work again.
func (s *Server) SetOutage(on bool) { s.with(func() { s.outage = on }) }

// DropAccessTokens ends all access tokens early.
func (s *Server) DropAccessTokens() { s.with(func() { clear(s.access) }) }

// RevokeAll withdraws every consent.
func (s *Server) RevokeAll() { s.with(func() { clear(s.access); clear(s.refresh) }) }

// Issued lists every token so far: an access token and a refresh token for each grant.
func (s *Server) Issued() (tokens []string) {
	s.with(func() { tokens = slices.Clone(s.issued) })
	return tokens
}

// Requests counts those to the endpoint that carried a token.
func (s *Server) Requests() (count int) {
	s.with(func() { count = s.requests })
	return count
}

type userKey struct{}

// User is whose token a request to the endpoint carried.
func User(ctx context.Context) string {
	user, _ := ctx.Value(userKey{}).(string)
	return user
}

func (s *Server) protect(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var user string
		if token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
			s.with(func() { user, s.requests = s.access[token], s.requests+1 })
		}
		if user == "" {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+s.endpoint.URL+`/about", scope="`+Scope+`"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, user)))
	}
}

// SignIn plays a person who opens a link and consents or, with no name, declines.
// It returns where their browser is sent next.
func SignIn(link, user string) (*url.URL, error) {
	request, err := http.NewRequest(http.MethodGet, link, nil)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(user, "")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return response.Location()
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func newSecret(prefix string) string { return prefix + "-" + rand.Text() }
