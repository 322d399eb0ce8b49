package mcp

import (
	"net/url"
	"slices"
	"strings"

	"gatewayd/internal/redact"
)

// Secrets lists, longest first, the credentials that a server might echo: the client secret, and
// what [redact.SecretsIn] finds in Env, Headers and the URL.
func (c Config) Secrets() []string {
	secrets := slices.Concat(redact.SecretsIn("client_secret", c.ClientSecret), redact.SecretsIn("url", c.URL))
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		secrets = append(secrets, redact.SecretsIn(name, value)...)
	}
	for _, entry := range c.Headers {
		name, value, _ := cutHeader(entry)
		secrets = append(secrets, redact.SecretsIn(name, value)...)
	}
	slices.Sort(secrets)
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return slices.Compact(secrets)
}

// redact removes the server's secrets from an error or from a line that it logged.
func (c Config) redact(text string) string {
	// net/http quotes the URL in its errors, and hosted servers keep their key in its path or query.
	if u, err := url.Parse(c.URL); err == nil && u.Host != "" {
		text = strings.ReplaceAll(text, u.Host+u.RequestURI(), u.Host)
	}
	for _, secret := range c.Secrets() {
		text = strings.ReplaceAll(text, secret, redact.Mask)
	}
	return text
}

// errorText returns an error's text without secrets and within maxError, for a log, the console or the model.
func (c Config) errorText(err error) string { return truncate(c.redact(err.Error()), maxError) }
