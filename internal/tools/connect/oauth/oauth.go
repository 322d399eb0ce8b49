// Package oauth signs a person in to an MCP server: the authorisation code flow with PKCE, and refresh.
//
// The MCP SDK's own handler waits in memory for the browser to come back. Here each half
// of the flow is a call of its own, so another process can finish what this one began.
package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools/mcp"
)

// linkLifetime is how long a link can be used.
const linkLifetime = 10 * time.Minute

// Flow signs people in to one MCP server.
type Flow struct {
	Server      mcp.Config
	RedirectURL string
}

// A client is the daemon's identity at a token endpoint. It is stored with each grant.
type client struct {
	TokenURL string `json:"token_url"`
	Resource string `json:"resource"` // empty if the parameter is left out
	ID       string `json:"id"`
	// Secret is empty for a configured client, whose secret the operator may change.
	Secret    string `json:"secret,omitempty"`
	BasicAuth bool   `json:"basic,omitempty"`
}

// A flowState is what Observe needs from Prepare. It is stored between the two.
type flowState struct {
	Client      client `json:"client"`
	Server      string `json:"server"`
	RedirectURL string `json:"redirect_url"`
	Verifier    string `json:"verifier"`
	Issuer      string `json:"issuer"`
	// SendsIssuer means that the authorisation server has promised to name itself in the callback (RFC 9207).
	SendsIssuer bool `json:"signs,omitempty"`
}

// Prepare finds the authorisation server and issues a link to it.
func (f Flow) Prepare(ctx context.Context, a connections.Attempt) (connections.Progress, error) {
	found, err := f.discover(ctx)
	if err != nil {
		return connections.Progress{}, err
	}
	c, err := f.registerClient(ctx, found)
	if err != nil {
		return connections.Progress{}, err
	}
	state := flowState{
		Client: c, Server: f.Server.URL, RedirectURL: f.RedirectURL, Verifier: oauth2.GenerateVerifier(),
		Issuer: found.Issuer, SendsIssuer: found.AuthorizationResponseIssParameterSupported,
	}
	request := oauth2.Config{
		ClientID: c.ID, RedirectURL: f.RedirectURL, Scopes: found.scopes, Endpoint: oauth2.Endpoint{AuthURL: found.AuthorizationEndpoint},
	}
	link := request.AuthCodeURL(a.Nonce, f.linkParams(state)...)
	encoded, err := json.Marshal(state)
	return connections.Progress{URL: link, ValidFor: linkLifetime, FlowState: encoded}, err
}

// linkParams returns what a link holds besides the parameters of plain OAuth.
func (f Flow) linkParams(state flowState) []oauth2.AuthCodeOption {
	params := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(state.Verifier)}
	if state.Client.Resource != "" {
		params = append(params, oauth2.SetAuthURLParam("resource", state.Client.Resource))
	}
	for _, entry := range f.Server.OAuth.Params {
		name, value, _ := strings.Cut(entry, "=")
		params = append(params, oauth2.SetAuthURLParam(name, value))
	}
	return params
}

// Observe exchanges the code, once a callback has brought one.
func (f Flow) Observe(ctx context.Context, a connections.Attempt) (connections.Progress, error) {
	if a.Callback == nil {
		return connections.Progress{}, nil
	}
	var state flowState
	if err := json.Unmarshal(a.FlowState, &state); err != nil {
		return connections.Progress{}, err
	}
	if reason := f.reasonToReject(state, *a.Callback); reason != "" {
		return connections.Progress{}, connections.Failure{Reason: reason}
	}
	grant, err := f.requestTokens(ctx, state.Client, url.Values{
		"grant_type": {"authorization_code"}, "code": {a.Callback.Code},
		"code_verifier": {state.Verifier}, "redirect_uri": {state.RedirectURL},
	})
	if code, refused := errors.AsType[errorCode](err); refused {
		return connections.Progress{}, connections.Failure{Reason: code.Error()}
	}
	if err != nil {
		return connections.Progress{}, err
	}
	return connections.Progress{Grant: &grant}, nil
}

// reasonToReject returns why a callback's code must not be exchanged, or "".
func (f Flow) reasonToReject(state flowState, callback connections.Callback) string {
	switch {
	case state.Server != f.Server.URL:
		return "the server's address has changed since the link was made"
	case callback.Error == "access_denied":
		return connections.Declined
	case callback.Error != "":
		return errorCode(callback.Error).Error()
	case callback.Issuer != state.Issuer && (state.SendsIssuer || callback.Issuer != ""):
		return "the answer came from another authorisation server than the one that was asked"
	}
	return ""
}

// Refresh is a [connections.Refresher].
func (f Flow) Refresh(ctx context.Context, old connections.Grant) (connections.Grant, error) {
	var c client
	if old.RefreshToken == "" || json.Unmarshal(old.Client, &c) != nil {
		return connections.Grant{}, connections.ErrLapsed
	}
	grant, err := f.requestTokens(ctx, c, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {old.RefreshToken}})
	// If the configured client is refused, the operator can correct its secret, so the grant is kept.
	code, _ := errors.AsType[errorCode](err)
	registeredClientRefused := code == "invalid_client" && c.ID != f.Server.ClientID
	if code == "invalid_grant" || registeredClientRefused {
		err = connections.ErrLapsed
	}
	grant.Audience = old.Audience
	return grant, err
}

// An errorCode is an OAuth error code. The error's description is left out, since the model would read that untrusted text.
type errorCode string

func (code errorCode) Error() string {
	return fmt.Sprintf("the authorisation server answered %.40q", string(code))
}

// requestTokens calls the token endpoint. It uses clientcredentials because, unlike
// oauth2.Config, that can send the resource parameter in a refresh too.
func (f Flow) requestTokens(ctx context.Context, c client, form url.Values) (connections.Grant, error) {
	if c.Resource != "" {
		form.Set("resource", c.Resource)
	}
	config := clientcredentials.Config{
		ClientID: c.ID, ClientSecret: c.Secret, TokenURL: c.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams,
	}
	if c.ID == f.Server.ClientID {
		config.ClientSecret = f.Server.ClientSecret
	}
	if c.BasicAuth {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, f.httpClient()))
	if err != nil {
		return connections.Grant{}, classifyTokenError(err)
	}
	encoded, err := json.Marshal(c)
	return connections.Grant{AccessToken: token.AccessToken, RefreshToken: token.RefreshToken, Expires: token.Expiry, Client: encoded}, err
}

// classifyTokenError returns an errorCode if the token endpoint refused the request, and another error if a retry may succeed.
func classifyTokenError(err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	status := answer.Response.StatusCode
	switch {
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return fmt.Errorf("the authorisation server failed with HTTP %d", status)
	case answer.ErrorCode == "":
		return errorCode(fmt.Sprint("HTTP ", status))
	}
	return errorCode(answer.ErrorCode)
}
