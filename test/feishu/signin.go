package feishu

import (
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"time"
)

const codeLife = 5 * time.Minute

var (
	errUnknownCode   = oauthRefusal(20003, "invalid_grant")
	errExpiredCode   = oauthRefusal(20004, "invalid_grant")
	errWrongVerifier = oauthRefusal(20049, "invalid_grant")
	errWrongRedirect = oauthRefusal(20071, "invalid_grant")
)

// A signIn is a person's consent on the web, which a code stands for until it is redeemed.
type signIn struct {
	consent
	request url.Values
}

// RegisterRedirect sets the address to which an app's web sign-in may send people back.
func (s *Server) RegisterRedirect(app *App, address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.redirects[app] = address
}

// authorize is the page of the web sign-in. A test adds the parameter account with a person's name, or empty to decline.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := r.URL.Query()
	app := s.apps[request.Get("client_id")]
	redirect := s.accounts.redirects[app]
	if redirect == "" || request.Get("redirect_uri") != redirect || request.Get("response_type") != "code" {
		http.Error(w, "20029: the app, its redirect_uri or the response_type is wrong", http.StatusBadRequest)
		return
	}
	if !request.Has("account") {
		_, _ = io.WriteString(w, "Who is signing in?") // the client may have gone
		return
	}
	answer := url.Values{"state": {request.Get("state")}}
	if user := request.Get("account"); user == "" {
		answer.Set("error", "access_denied")
	} else {
		code := newID("")
		s.accounts.signIns[code] = &signIn{consent{app: app, user: user, expires: time.Now().Add(codeLife)}, request}
		answer.Set("code", code)
	}
	http.Redirect(w, r, redirect+"?"+answer.Encode(), http.StatusFound)
}

// redeemSignIn exchanges the code of a web sign-in, once, for a person's token.
func (s *Server) redeemSignIn(c *call) (any, *apiError) {
	var req map[string]string
	if err := c.decode(&req); err != nil {
		return nil, err
	}
	app := s.apps[req["client_id"]]
	if app == nil || app.Secret != req["client_secret"] {
		return nil, errBadClient
	}
	given := s.accounts.signIns[req["code"]]
	delete(s.accounts.signIns, req["code"])
	switch {
	case given == nil || given.app != app || req["grant_type"] != "authorization_code":
		return nil, errUnknownCode
	case time.Now().After(given.expires):
		return nil, errExpiredCode
	case req["redirect_uri"] != given.request.Get("redirect_uri"):
		return nil, errWrongRedirect
	case challengeOf(req["code_verifier"], given.request.Get("code_challenge_method")) != given.request.Get("code_challenge"):
		return nil, errWrongVerifier
	}
	access := newID("u-")
	s.accounts.access[access] = &given.consent
	return topLevel{"access_token": access, "token_type": "Bearer", "expires_in": 7200}, nil
}

func challengeOf(verifier, method string) string {
	if method != "S256" {
		return verifier
	}
	sum := sha256.Sum256([]byte(verifier))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
