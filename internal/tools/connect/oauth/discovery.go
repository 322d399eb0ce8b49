package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"gatewayd/internal/connections"
)

const wellKnown = "/.well-known/oauth-protected-resource"

// An authority is a server's authorisation server, and what to ask it for.
type authority struct {
	*oauthex.AuthServerMeta
	resource string
	scopes   []string
}

// Diagnose returns the issuer at which people would sign in. It registers nothing.
func (f Flow) Diagnose(ctx context.Context) (issuer string, err error) {
	found, err := f.discover(ctx)
	if err != nil {
		return "", err
	}
	return found.Issuer, nil
}

func (f Flow) discover(ctx context.Context) (authority, error) {
	server, err := url.Parse(f.Server.URL)
	if err != nil || !f.trusts(server) {
		return authority{}, hopeless("OAuth needs a server at an https address")
	}
	challenge, err := f.challenge(ctx)
	if err != nil {
		return authority{}, err
	}
	resource := f.describe(ctx, server, challenge["resource_metadata"])
	meta, err := auth.GetAuthServerMetadata(ctx, resource.AuthorizationServers[0], f.http())
	switch {
	case err != nil:
		return authority{}, fmt.Errorf("read the authorisation server's metadata: %w", err)
	case meta == nil:
		return authority{}, errors.New("the server publishes no OAuth metadata")
	case !slices.Contains(meta.CodeChallengeMethodsSupported, "S256"):
		return authority{}, hopeless("the authorisation server does not offer PKCE with S256")
	case meta.RegistrationEndpoint == "" && f.Server.ClientID == "":
		return authority{}, hopeless("the authorisation server does not register clients, so the operator must set client_id")
	}
	if page, err := url.Parse(meta.AuthorizationEndpoint); err != nil || !f.trusts(page) {
		return authority{}, hopeless("the sign-in page is not at an https address")
	}

	scopes := f.Server.Scopes
	if len(scopes) == 0 {
		scopes = strings.Fields(challenge["scope"])
	}
	if len(scopes) == 0 {
		scopes = resource.ScopesSupported
	}
	if slices.Contains(meta.ScopesSupported, "offline_access") && !slices.Contains(scopes, "offline_access") {
		scopes = append(slices.Clip(scopes), "offline_access")
	}
	return authority{AuthServerMeta: meta, resource: resource.Resource, scopes: scopes}, nil
}

func hopeless(reason string) error { return connections.Failure{Reason: reason, Final: true} }

// challenge returns what the server tells a caller who has no token.
func (f Flow) challenge(ctx context.Context) (map[string]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.Server.URL, strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"ping"}`))
	if err != nil {
		return nil, err
	}
	request.Header = f.Server.Header()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := f.http().Do(request)
	if err != nil {
		return nil, fmt.Errorf("the server cannot be reached: %w", errors.Unwrap(err)) // less its URL, which may hold a key
	}
	response.Body.Close()
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // the well-known places remain
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return c.Params, nil
		}
	}
	return map[string]string{}, nil
}

// describe reads the server's description of itself, which counts only if it is of this very
// server. One that has none is, as in older revisions of MCP, its own authorisation server.
func (f Flow) describe(ctx context.Context, server *url.URL, announced string) *oauthex.ProtectedResourceMetadata {
	origin := server.Scheme + "://" + server.Host
	own := origin + server.EscapedPath()
	places := []string{announced, origin + wellKnown + strings.TrimSuffix(server.EscapedPath(), "/"), origin + wellKnown}
	for _, place := range slices.Compact(places) {
		for _, name := range slices.Compact([]string{own, strings.TrimSuffix(own, "/"), origin, origin + "/"}) {
			found, err := oauthex.GetProtectedResourceMetadata(ctx, place, name, f.http())
			if err == nil && len(found.AuthorizationServers) > 0 {
				return found
			}
		}
	}
	return &oauthex.ProtectedResourceMetadata{Resource: own, AuthorizationServers: []string{origin}}
}

// enrol returns the configured client, or else registers a new one: a registration
// that is kept can be forgotten by the other side, and nothing would tell us.
func (f Flow) enrol(ctx context.Context, found authority) (client, error) {
	c := client{TokenURL: found.TokenEndpoint, Resource: found.resource, ID: f.Server.ClientID}
	methods := found.TokenEndpointAuthMethodsSupported
	method := "client_secret_basic"
	if !slices.Contains(methods, method) && slices.Contains(methods, "client_secret_post") {
		method = "client_secret_post"
	}
	if c.ID != "" {
		c.Basic = f.Server.ClientSecret != "" && method == "client_secret_basic"
		return c, nil
	}
	if slices.Contains(methods, "none") {
		method = "none"
	}
	wish := oauthex.ClientRegistrationMetadata{
		ClientName: "gatewayd", RedirectURIs: []string{f.RedirectURL}, TokenEndpointAuthMethod: method,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(found.scopes, " "),
	}
	registered, err := oauthex.RegisterClient(ctx, found.RegistrationEndpoint, &wish, f.http())
	if err != nil {
		return client{}, fmt.Errorf("register with the authorisation server: %w", err)
	}
	if registered.TokenEndpointAuthMethod != "" {
		method = registered.TokenEndpointAuthMethod
	}
	c.ID, c.Secret = registered.ClientID, registered.ClientSecret
	c.Basic = c.Secret != "" && method == "client_secret_basic"
	return c, nil
}
