package mcp

import (
	"strings"
	"testing"
)

func TestOAuthSettingsAreChecked(t *testing.T) {
	const address = "https://login.example/x"
	for want, oauth := range map[string]OAuthConfig{
		"":                   {AuthorizationURL: address, TokenURL: address, RegistrationURL: address, Params: []string{"prompt=consent"}},
		"only one of":        {TokenURL: address},
		"no client":          {AuthorizationURL: address, TokenURL: address},
		"oauth.issuer":       {Issuer: "login.example"},
		"is not a parameter": {Params: []string{"offline"}},
		"sets redirect_uri":  {Params: []string{"redirect_uri=" + address}},
	} {
		var faults string
		Config{URL: address, Auth: "oauth", OAuth: oauth}.Validate(func(key, cause, _ string) { faults += key + ": " + cause })
		if !strings.Contains(faults, want) || (want == "") != (faults == "") {
			t.Errorf("got %q, want %q", faults, want)
		}
	}
}
