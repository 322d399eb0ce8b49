package oauth

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools/mcp"
	provider "gatewayd/test/oauth"
)

const redirect = "https://gateway.example/oauth/callback" // no request is ever sent there

func start(t *testing.T) (*provider.Server, Flow) {
	t.Parallel()
	server := provider.Start(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return server, Flow{Server: mcp.Config{URL: server.Resource}, RedirectURL: redirect}
}

// consent takes a flow as far as its callback.
func consent(t *testing.T, f Flow) connections.Attempt {
	t.Helper()
	progress, err := f.Prepare(t.Context(), connections.Attempt{Nonce: "nonce"})
	if err != nil {
		t.Fatal(err)
	}
	back, err := provider.SignIn(progress.URL, "alice")
	if err != nil {
		t.Fatal(err)
	}
	q := back.Query()
	callback := connections.Callback{Code: q.Get("code"), Issuer: q.Get("iss"), Error: q.Get("error")}
	return connections.Attempt{FlowState: progress.FlowState, Callback: &callback}
}

func granted(t *testing.T, f Flow) connections.Grant {
	t.Helper()
	progress, err := f.Observe(t.Context(), consent(t, f))
	if err != nil {
		t.Fatal(err)
	}
	return *progress.Grant
}

func TestRegisteredClientKeepsItsSecretForRefreshes(t *testing.T) {
	server, f := start(t)
	server.Publish("token_endpoint_auth_methods_supported", nil)
	first := granted(t, f)
	if second, err := f.Refresh(t.Context(), first); err != nil || second.RefreshToken == first.RefreshToken {
		t.Errorf("%+v, %v", second, err)
	}
	if _, err := f.Refresh(t.Context(), first); !errors.Is(err, connections.ErrLapsed) {
		t.Errorf("with a spent token: %v", err)
	}
}

func TestConfiguredSecretCanBeRotatedWithoutLosingGrants(t *testing.T) {
	server, f := start(t)
	server.Publish("registration_endpoint", "")
	server.AddClient("ours", "old", redirect)
	f.Server.ClientID, f.Server.ClientSecret = "ours", "old"
	grant := granted(t, f)

	server.AddClient("ours", "new", redirect)
	if _, err := f.Refresh(t.Context(), grant); err == nil || errors.Is(err, connections.ErrLapsed) {
		t.Errorf("with the old secret: %v", err)
	}
	f.Server.ClientSecret = "new"
	if _, err := f.Refresh(t.Context(), grant); err != nil {
		t.Errorf("with the new secret: %v", err)
	}
}

func TestUnsuitableAuthorisationServersAreRefused(t *testing.T) {
	for field, c := range map[string]struct {
		value any
		want  string
	}{
		"code_challenge_methods_supported": {[]string{"plain"}, "PKCE"},
		"registration_endpoint":            {"", "client_id"},
		"issuer":                           {"https://another.example", "does not match"},
		"authorization_endpoint":           {"javascript:alert(1)", "scheme"},
	} {
		t.Run(field, func(t *testing.T) {
			server, f := start(t)
			server.Publish(field, c.value)
			if _, err := f.Prepare(t.Context(), connections.Attempt{}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%v, want %q", err, c.want)
			}
		})
	}
}

func TestCodeGoesOnlyToTheIssuerThatWasAsked(t *testing.T) {
	server, f := start(t)
	for _, issuer := range []string{"", "https://another.example"} {
		attempt := consent(t, f)
		attempt.Callback.Issuer = issuer
		if _, err := f.Observe(t.Context(), attempt); !errors.As(err, new(connections.Failure)) || len(server.Issued()) > 0 {
			t.Errorf("from %q: %v", issuer, err)
		}
	}
}

func TestOutageNeitherFailsATargetNorLapsesAGrant(t *testing.T) {
	server, f := start(t)
	grant := granted(t, f)
	attempt := consent(t, f)
	server.SetOutage(true)
	if _, err := f.Observe(t.Context(), attempt); err == nil || errors.As(err, new(connections.Failure)) {
		t.Errorf("Observe: %v", err)
	}
	if _, err := f.Refresh(t.Context(), grant); err == nil || errors.Is(err, connections.ErrLapsed) {
		t.Errorf("Refresh: %v", err)
	}
}

func TestWhichAddressesAreTrusted(t *testing.T) {
	const remote, local = "https://mcp.example/mcp", "http://127.0.0.1:9/mcp"
	for _, c := range []struct {
		server, address string
		want            bool
	}{
		{remote, "https://login.example", true}, {remote, "http://login.example", false},
		{remote, "http://127.0.0.1:8080", false}, {remote, "https://LocalHost", false}, {remote, "https://[::1]", false},
		{local, "http://localhost:8080", true}, {local, "http://login.example", false}, {local, "ftp://localhost", false},
	} {
		address, _ := url.Parse(c.address)
		if got := (Flow{Server: mcp.Config{URL: c.server}}).trusts(address); got != c.want {
			t.Errorf("for %s, trusts(%s) = %v", c.server, c.address, got)
		}
	}
}
