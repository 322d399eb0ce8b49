package mcp

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gatewayd/internal/connections"
)

// NoResource, as [OAuthConfig.Resource], leaves the resource parameter out.
const NoResource = "none"

// OAuthConfig replaces what is discovered of an authorisation server that departs from the specification.
// The addresses are not tagged as URLs, because a trailing slash matters in each.
type OAuthConfig struct {
	// Issuer replaces the authorisation server that the MCP server announces.
	Issuer string `mapstructure:"issuer"`
	// AuthorizationURL and TokenURL are set together. The authorisation server's metadata is then not read.
	AuthorizationURL string `mapstructure:"authorization_url"`
	TokenURL         string `mapstructure:"token_url"`
	RegistrationURL  string `mapstructure:"registration_url"`
	// Resource is the resource to ask a token for, or [NoResource].
	Resource string `mapstructure:"resource"`
	// Params, each "name=value", are added to the sign-in link.
	Params []string `mapstructure:"params"`
}

// reservedParams are the parameters of a sign-in link that gatewayd writes itself.
var reservedParams = []string{
	"response_type", "client_id", "redirect_uri", "scope", "state", "code_challenge", "code_challenge_method", "resource",
}

func (c Config) validateOAuth(fault func(key, cause, fix string)) {
	o := c.OAuth
	switch {
	case c.Kind() != connections.OAuth && !reflect.ValueOf(o).IsZero():
		fault("oauth", "it is used only with auth: oauth", "set that, or remove it")
	case (o.AuthorizationURL == "") != (o.TokenURL == ""):
		fault("oauth", "only one of authorization_url and token_url is set", "set both, or neither")
	case o.AuthorizationURL != "" && o.RegistrationURL == "" && c.ClientID == "":
		fault("oauth", "the endpoints are set, but no client is", "set client_id, or oauth.registration_url")
	}
	for _, address := range []struct{ key, value string }{
		{"issuer", o.Issuer}, {"authorization_url", o.AuthorizationURL}, {"token_url", o.TokenURL}, {"registration_url", o.RegistrationURL},
	} {
		if address.value != "" && !isHTTPURL(address.value) {
			fault("oauth."+address.key, "the value is not an http or https URL", "write it as https://host/path")
		}
	}
	for i, entry := range o.Params {
		name, _, ok := strings.Cut(entry, "=")
		switch {
		case !ok || name == "" || strings.ContainsAny(name, " \t\n"):
			fault("oauth.params", fmt.Sprintf("item %d is not a parameter", i+1), `write it as "name=value"`)
		case slices.Contains(reservedParams, name):
			fault("oauth.params", "an item sets "+name+", which gatewayd writes itself",
				"remove it; scopes, client_id and oauth.resource are settings of the server")
		}
	}
}
