package oauth

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
)

func refuse(w http.ResponseWriter, code string) {
	respond(w, http.StatusBadRequest, map[string]string{"error": code})
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var wish struct {
		Redirects []string `json:"redirect_uris"`
		Method    string   `json:"token_endpoint_auth_method"`
	}
	if json.NewDecoder(r.Body).Decode(&wish) != nil || len(wish.Redirects) != 1 {
		refuse(w, "invalid_client_metadata")
		return
	}
	id, c := newSecret("client"), client{redirect: wish.Redirects[0]}
	if wish.Method != "none" {
		c.secret = newSecret("secret")
	}
	s.clients[id] = c
	respond(w, http.StatusCreated, map[string]string{"client_id": id, "client_secret": c.secret})
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	c, known := s.clients[q.Get("client_id")]
	if !known || q.Get("redirect_uri") != c.redirect {
		refuse(w, "invalid_client")
		return
	}
	answer := url.Values{"state": {q.Get("state")}, "iss": {s.Issuer}}
	switch user, _, _ := r.BasicAuth(); {
	case q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256" || !s.acceptsResource(q):
		answer.Set("error", "invalid_request")
	case q.Get("scope") != Scope:
		answer.Set("error", "invalid_scope")
	case user == "":
		answer.Set("error", "access_denied")
	default:
		answer.Set("code", newSecret("code"))
		s.codes[answer.Get("code")] = consent{
			user: user, client: q.Get("client_id"), challenge: q.Get("code_challenge"), offline: q.Get("access_type") == "offline",
		}
	}
	http.Redirect(w, r, c.redirect+"?"+answer.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	if s.outage {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	id, secret, basic := r.BasicAuth()
	if !basic {
		id = r.PostFormValue("client_id")
	}
	c, known := s.clients[id]
	if !known || secret != c.secret {
		refuse(w, "invalid_client")
		return
	}
	given, ok := s.redeem(r, c)
	if !ok || given.client != id || !s.acceptsResource(r.PostForm) {
		refuse(w, "invalid_grant")
		return
	}
	access, refresh := newSecret("access"), newSecret("refresh")
	s.access[access], s.refresh[refresh], s.issued = given.user, given, append(s.issued, access, refresh)
	tokens := map[string]any{"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": s.life}
	if s.needsOffline && (!given.offline || r.PostForm.Has("refresh_token")) {
		delete(tokens, "refresh_token")
	}
	respond(w, http.StatusOK, tokens)
}

func (s *Server) acceptsResource(params url.Values) bool {
	if s.refusesResource {
		return !params.Has("resource")
	}
	return params.Get("resource") == s.Resource
}

// redeem spends a code or a refresh token.
func (s *Server) redeem(r *http.Request, c client) (given consent, ok bool) {
	switch form := r.PostFormValue; form("grant_type") {
	case "authorization_code":
		given, ok = s.codes[form("code")]
		delete(s.codes, form("code"))
		digest := sha256.Sum256([]byte(form("code_verifier")))
		ok = ok && base64.RawURLEncoding.EncodeToString(digest[:]) == given.challenge && form("redirect_uri") == c.redirect
	case "refresh_token":
		given, ok = s.refresh[form("refresh_token")]
		if !s.needsOffline {
			delete(s.refresh, form("refresh_token"))
		}
	}
	return given, ok
}
