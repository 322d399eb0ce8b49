package oauth

import (
	"cmp"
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
	"gatewayd/internal/tools/mcp"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

// An authServer is an MCP server's authorisation server, with the resource and scopes to ask it for.
type authServer struct {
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

// discover finds the MCP server's authorisation server, and checks that this flow can work with it.
func (f Flow) discover(ctx context.Context) (authServer, error) {
	server, err := url.Parse(f.Server.URL)
	if err != nil || !f.trusts(server) {
		return authServer{}, permanentFailure("OAuth needs a server at an https address")
	}
	challenge, err := f.fetchChallenge(ctx)
	if err != nil {
		return authServer{}, err
	}
	resource := f.fetchResourceMetadata(ctx, server, challenge["resource_metadata"])
	meta, err := f.findEndpoints(ctx, resource.AuthorizationServers[0])
	if err != nil {
		return authServer{}, err
	}
	meta.RegistrationEndpoint = cmp.Or(f.Server.OAuth.RegistrationURL, meta.RegistrationEndpoint)
	if meta.RegistrationEndpoint == "" && f.Server.ClientID == "" {
		return authServer{}, permanentFailure("the authorisation server does not register clients, so the operator must set client_id")
	}
	if page, err := url.Parse(meta.AuthorizationEndpoint); err != nil || !f.trusts(page) {
		return authServer{}, permanentFailure("the sign-in page is not at an https address")
	}
	if endpoint, err := url.Parse(meta.TokenEndpoint); err != nil || !f.trusts(endpoint) {
		return authServer{}, permanentFailure("the token endpoint is not at an https address")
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
	found := authServer{AuthServerMeta: meta, resource: cmp.Or(f.Server.OAuth.Resource, resource.Resource), scopes: scopes}
	if found.resource == mcp.NoResource {
		found.resource = ""
	}
	return found, nil
}

// findEndpoints returns the endpoints that the operator has set, or else those in the issuer's metadata.
// An operator who sets them vouches that the server checks PKCE.
func (f Flow) findEndpoints(ctx context.Context, announcedIssuer string) (*oauthex.AuthServerMeta, error) {
	configured := f.Server.OAuth
	if configured.AuthorizationURL != "" {
		page, err := url.Parse(configured.AuthorizationURL)
		if err != nil {
			return nil, err
		}
		return &oauthex.AuthServerMeta{
			Issuer:                cmp.Or(configured.Issuer, page.Scheme+"://"+page.Host),
			AuthorizationEndpoint: configured.AuthorizationURL,
			TokenEndpoint:         configured.TokenURL,
		}, nil
	}
	meta, err := auth.GetAuthServerMetadata(ctx, cmp.Or(configured.Issuer, announcedIssuer), f.httpClient())
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the authorisation server's metadata: %w", err)
	case meta == nil:
		return nil, errors.New("the server publishes no OAuth metadata")
	case !slices.Contains(meta.CodeChallengeMethodsSupported, "S256"):
		return nil, permanentFailure("the authorisation server does not offer PKCE with S256")
	}
	return meta, nil
}

func permanentFailure(reason string) error {
	return connections.Failure{Reason: reason, Permanent: true}
}

// fetchChallenge sends a request without a token, and returns the parameters of the Bearer challenge in the response.
func (f Flow) fetchChallenge(ctx context.Context) (map[string]string, error) {
	ping := strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"ping"}`)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.Server.URL, ping)
	if err != nil {
		return nil, err
	}
	request.Header = f.Server.Header()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := f.httpClient().Do(request)
	if err != nil {
		// Unwrapping drops the URL from the message, since the URL may hold a key.
		return nil, fmt.Errorf("the server cannot be reached: %w", errors.Unwrap(err))
	}
	response.Body.Close()
	// A malformed header counts as none: the metadata can still be found at the well-known addresses.
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate"))
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return c.Params, nil
		}
	}
	return map[string]string{}, nil
}

// fetchResourceMetadata returns the MCP server's protected resource metadata, which is accepted only if it names that
// server or the configured resource. A server without any is taken to be its own authorisation server, as in older
// revisions of MCP.
func (f Flow) fetchResourceMetadata(ctx context.Context, server *url.URL, announced string) *oauthex.ProtectedResourceMetadata {
	origin := server.Scheme + "://" + server.Host
	serverURL := origin + server.EscapedPath()
	wellKnown := origin + resourceMetadataPath
	metadataURLs := []string{announced, wellKnown + strings.TrimSuffix(server.EscapedPath(), "/"), wellKnown}
	names := slices.Compact([]string{serverURL, strings.TrimSuffix(serverURL, "/"), origin, origin + "/"})
	if configured := f.Server.OAuth.Resource; configured != "" && configured != mcp.NoResource {
		names = append(names, configured)
	}
	for _, metadataURL := range slices.Compact(metadataURLs) {
		for _, name := range names {
			found, err := oauthex.GetProtectedResourceMetadata(ctx, metadataURL, name, f.httpClient())
			if err == nil && len(found.AuthorizationServers) > 0 {
				return found
			}
		}
	}
	return &oauthex.ProtectedResourceMetadata{Resource: serverURL, AuthorizationServers: []string{origin}}
}

// registerClient returns the configured OAuth client, or else registers a new one. A registration is
// not reused for later links, because the authorisation server may drop it without notice.
func (f Flow) registerClient(ctx context.Context, found authServer) (client, error) {
	c := client{TokenURL: found.TokenEndpoint, Resource: found.resource, ID: f.Server.ClientID}
	methods := found.TokenEndpointAuthMethodsSupported
	method := "client_secret_basic"
	if !slices.Contains(methods, method) && slices.Contains(methods, "client_secret_post") {
		method = "client_secret_post"
	}
	if c.ID != "" {
		c.BasicAuth = f.Server.ClientSecret != "" && method == "client_secret_basic"
		return c, nil
	}
	if slices.Contains(methods, "none") {
		method = "none"
	}
	registration := oauthex.ClientRegistrationMetadata{
		ClientName: "gatewayd", RedirectURIs: []string{f.RedirectURL}, TokenEndpointAuthMethod: method,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		Scope: strings.Join(found.scopes, " "),
	}
	registered, err := oauthex.RegisterClient(ctx, found.RegistrationEndpoint, &registration, f.httpClient())
	if err != nil {
		return client{}, fmt.Errorf("register with the authorisation server: %w", err)
	}
	if registered.TokenEndpointAuthMethod != "" {
		method = registered.TokenEndpointAuthMethod
	}
	c.ID = registered.ClientID
	c.Secret = registered.ClientSecret
	c.BasicAuth = c.Secret != "" && method == "client_secret_basic"
	return c, nil
}
