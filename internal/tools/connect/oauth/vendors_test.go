package oauth

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools/mcp"
	provider "gatewayd/test/oauth"
)

func endpointsOf(server *provider.Server) mcp.OAuthConfig {
	return mcp.OAuthConfig{AuthorizationURL: server.Issuer + "/authorize", TokenURL: server.Issuer + "/token"}
}

func wantRefusal(t *testing.T, f Flow, cause string) {
	t.Helper()
	if _, err := f.Diagnose(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got %v, want %q", err, cause)
	}
}

// wantLastingGrant signs in and refreshes twice.
func wantLastingGrant(t *testing.T, f Flow) {
	t.Helper()
	grant := granted(t, f)
	for range 2 {
		var err error
		grant, err = f.Refresh(t.Context(), grant)
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestIssuerThatDiffersFromItsMetadataAsAtAtlassian(t *testing.T) {
	server, f := start(t)
	server.Publish("issuer", "https://cf.mcp.example")
	wantRefusal(t, f, "does not match")

	f.Server.OAuth = endpointsOf(server)
	f.Server.OAuth.RegistrationURL = server.Issuer + "/register"
	wantLastingGrant(t, f)

	f.Server.OAuth.Issuer = "https://another.example"
	if _, err := f.Observe(t.Context(), consent(t, f)); !errors.As(err, new(connections.Failure)) {
		t.Errorf("a callback from another issuer than the configured one gave %v", err)
	}
}

func TestConfiguredIssuerReplacesTheAnnouncedOne(t *testing.T) {
	_, f := start(t)
	other := provider.Start(nil)
	t.Cleanup(other.Close)
	f.Server.OAuth.Issuer = other.Issuer
	if issuer, err := f.Diagnose(t.Context()); issuer != other.Issuer {
		t.Errorf("got %q, %v", issuer, err)
	}
}

func TestUnannouncedPKCEAndRefusedResourceAsAtEntra(t *testing.T) {
	server, f := start(t)
	server.Publish("code_challenge_methods_supported", nil)
	server.RefuseResource()
	server.AddClient("ours", "secret", redirect)
	f.Server.ClientID, f.Server.ClientSecret = "ours", "secret"
	wantRefusal(t, f, "PKCE")

	f.Server.OAuth = endpointsOf(server)
	if got := consent(t, f).Callback.Error; got != "invalid_request" {
		t.Errorf("with the resource, the callback's error is %q", got)
	}
	f.Server.OAuth.Resource = mcp.NoResource
	wantLastingGrant(t, f)
}

func TestRefreshTokenOnlyOnRequestAsAtGoogle(t *testing.T) {
	server, f := start(t)
	server.RequireOffline()
	if _, err := f.Refresh(t.Context(), granted(t, f)); !errors.Is(err, connections.ErrLapsed) {
		t.Errorf("without the parameter: %v", err)
	}
	f.Server.OAuth.Params = []string{"access_type=offline", "prompt=consent"}
	wantLastingGrant(t, f)
}

func TestConfiguredValuesAreEscapedInTheLink(t *testing.T) {
	_, f := start(t)
	f.Server.OAuth = mcp.OAuthConfig{Resource: "api://tickets", Params: []string{"login_hint=a=b&state=x"}}
	progress, err := f.Prepare(t.Context(), connections.Attempt{Nonce: "nonce"})
	if err != nil {
		t.Fatal(err)
	}
	link, _ := url.Parse(progress.URL)
	if q := link.Query(); q.Get("resource") != "api://tickets" || q.Get("login_hint") != "a=b&state=x" || q.Get("state") != "nonce" {
		t.Errorf("the link is %s", link)
	}
}
