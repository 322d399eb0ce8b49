// Package registrationtest stands in for Feishu's accounts server, as the SDK and Lark's own command-line tool describe it.
package registrationtest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

const deviceCode = "device-1"

// Server registers one app.
type Server struct {
	URL          string
	begun, polls atomic.Int64
}

// Start serves until the test ends. A link is valid for lifetimeSeconds. The polls, which are a
// second apart, get the responses in order, and then the last one again.
func Start(t testing.TB, lifetimeSeconds int, responses ...http.HandlerFunc) *Server {
	s := &Server{}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /oauth/v1/app/registration", func(w http.ResponseWriter, r *http.Request) {
		switch action := r.PostFormValue("action"); {
		case action == "begin" && r.PostFormValue("request_user_info") == "open_id":
			s.begun.Add(1)
			respond(w, http.StatusOK, object{
				"device_code": deviceCode, "interval": 1, "expires_in": lifetimeSeconds,
				"verification_uri_complete": "http://" + r.Host + "/page/launcher?user_code=ABCD-EFGH",
			})
		case action == "poll" && r.PostFormValue("device_code") == deviceCode:
			poll := int(s.polls.Add(1))
			responses[min(poll, len(responses))-1](w, r)
		default:
			Refuse("invalid_request")(w, r)
		}
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Begun returns how many registrations were started.
func (s *Server) Begun() int { return int(s.begun.Load()) }

// Refuse answers with an error such as authorization_pending or access_denied.
func Refuse(code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		respond(w, http.StatusBadRequest, object{"error": code, "error_description": "as scripted"})
	}
}

// Confirm answers with a new app, created by owner in a tenant of the given brand.
func Confirm(id, secret, owner, brand string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		respond(w, http.StatusOK, object{
			"client_id": id, "client_secret": secret, "user_info": object{"open_id": owner, "tenant_brand": brand},
		})
	}
}

type object = map[string]any

func respond(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}
