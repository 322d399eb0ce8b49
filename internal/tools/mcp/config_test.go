package mcp

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestValidate(t *testing.T) {
	const url = "https://mcp.example/mcp/"
	command := []string{"server"}
	for _, c := range []struct {
		config Config
		want   string
	}{
		{Config{URL: url, Headers: []string{"X-Key: a: b"}}, ""},
		{Config{Command: command, Env: []string{"A=b=c", "EMPTY="}}, ""},
		{Config{}, "url"},
		{Config{URL: "hush.example/mcp"}, "url"},
		{Config{URL: url, Command: command}, "command"},
		{Config{Command: []string{" "}}, "command"},
		{Config{Command: command, Headers: []string{"A: hush"}}, "headers"},
		{Config{URL: url, Env: []string{"A=hush"}}, "env"},
		{Config{Command: command, Env: []string{"hush", "A =hush"}}, "envenv"},
		{Config{URL: url, Headers: []string{"Bearer hush", "A: hush\r\nB: c"}}, "headersheaders"},
		{Config{Command: command, Catalogue: true}, ""},
		{Config{URL: url, Auth: "oauth", Scopes: []string{"read"}, ClientID: "id", ClientSecret: "hush"}, ""},
		{Config{URL: url, Auth: "feishu", TokenHeader: "X-Token", Headers: []string{"Authorization: hush"}}, ""},
		{Config{Command: command, Auth: "oauth"}, "auth"},
		{Config{URL: url, Auth: "oauth", Headers: []string{"authorization: hush"}}, "headers"},
		{Config{URL: url, Auth: "feishu", ClientID: "id"}, "client_id"},
		{Config{URL: url, Auth: "oauth", ClientSecret: "hush"}, "client_secret"},
		{Config{URL: url, Catalogue: true, Scopes: []string{"read"}}, "scopes"},
		{Config{URL: url, TokenHeader: "X-Token"}, "token_header"},
		{Config{URL: url, Auth: "feishu", TokenHeader: "X-Token: hush"}, "token_header"},
	} {
		var keys string
		c.config.Validate(func(key, cause, fix string) {
			keys += key
			if strings.Contains(cause+fix, "hush") {
				t.Errorf("a value is quoted: %s; %s", cause, fix)
			}
		})
		if keys != c.want {
			t.Errorf("%+v: faults at %q, want %q", c.config, keys, c.want)
		}
	}
}

func TestSecrets(t *testing.T) {
	config := Config{
		URL:     "https://mcp.example/?key=0123456789abcdef&transport=streamable",
		Env:     []string{"KEY=first line\nsecond line", "DEBUG=true", "PATH=/usr/local/bin"},
		Headers: []string{"Authorization: Bearer 12345678"},
	}
	if diff := cmp.Diff([]string{"0123456789abcdef", "Bearer 12345678", "second line", "first line", "12345678"},
		config.Secrets()); diff != "" {
		t.Error(diff)
	}
}
