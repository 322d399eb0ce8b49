package login

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/google/go-cmp/cmp"
)

// The scenarios sign in at a real provider. This one issues the ID tokens that a real one would not.
func TestOnlyAnIDTokenForThisAttemptIdentifies(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	issuer := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	mux := http.NewServeMux()
	mux.Handle("/", issuer)
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) { // the code holds the claims
		w.Header().Set("Content-Type", "application/json")
		signed := oidctest.SignIDToken(key, "key", oidc.RS256, r.FormValue("code"))
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "access", "id_token": signed})
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	issuer.SetIssuer(server.URL)
	provider := NewOIDC(OIDCConfig{Issuer: server.URL, ClientID: "console", GroupsClaim: "roles"}, server.Client())

	type object = map[string]any
	identify := func(changes object) (Identity, error) {
		claims := object{"iss": server.URL, "aud": "console", "sub": "7", "nonce": "ours", "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(claims, changes)
		code, _ := json.Marshal(claims)
		return provider.Identify(t.Context(), Attempt{Nonce: "ours"}, string(code))
	}
	for _, roles := range []any{"staff", []string{"staff"}} {
		got, err := identify(object{"preferred_username": "ann", "roles": roles, "groups": []string{"other"}})
		if diff := cmp.Diff(Identity{Subject: "7", Name: "ann", Groups: []string{"staff"}}, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
	for cause, changes := range map[string]object{
		"another sign-in":    {"nonce": "theirs"},
		"names nobody":       {"sub": ""},
		"audience":           {"aud": "wiki"},
		"different provider": {"iss": "https://other.example"},
		"expired":            {"exp": 1},
	} {
		if _, err := identify(changes); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: got %v, want %q", changes, err, cause)
		}
	}
}
