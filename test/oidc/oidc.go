// Package oidc runs npm's oidc-provider, a certified OpenID Connect provider, for tests of signing in.
package oidc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

// The credentials of the provider's one client.
const (
	clientID     = "gatewayd"
	clientSecret = "the client's secret: 100% + more" // it must survive the encoding of Basic authentication
)

// Account is a person whom the provider knows.
type Account struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
}

type settings struct {
	Client struct {
		ID        string   `json:"client_id"`
		Secret    string   `json:"client_secret"`
		Redirects []string `json:"redirect_uris"`
	} `json:"client"`
	Accounts map[string]Account `json:"accounts"`
}

// Start runs a provider until the test ends, with accounts by their subjects. It returns its issuer, and the settings
// with which the daemon at publicURL uses it. The provider's page takes a subject in the parameter account, and declines
// one that it does not know. The test's package must be directly under test/.
func Start(t testing.TB, publicURL string, accounts map[string]Account) (issuer string, config rig.Config) {
	t.Helper()
	s := settings{Accounts: accounts}
	s.Client.ID, s.Client.Secret, s.Client.Redirects = clientID, clientSecret, []string{publicURL + "/auth/callback"}
	encoded, _ := json.Marshal(s) // strings always encode

	var stderr bytes.Buffer
	provider := exec.CommandContext(t.Context(), needs.NodePackage(t, "oidc-provider"), "../oidc/provider.js", string(encoded))
	provider.Stderr = &stderr
	_, err := provider.StdinPipe() // the provider ends when this closes, so it cannot outlive a test that is killed
	must(t, err)
	stdout, err := provider.StdoutPipe()
	must(t, err)
	must(t, provider.Start())
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if issuer, found := strings.CutPrefix(lines.Text(), "issuer "); found {
			t.Cleanup(func() { _ = provider.Wait() }) // the end of the test has killed it
			return issuer, rig.Config{
				"http.public_url": publicURL,
				"http.login.oidc": map[string]string{"issuer": issuer, "client_id": clientID, "client_secret": clientSecret},
			}
		}
	}
	err = provider.Wait()
	t.Fatalf("the provider did not start: %v\n%s", err, &stderr)
	return "", nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
