package guard

import (
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"
)

// MinToken is the length below which a token could be guessed even at the pace that the guard allows.
const MinToken = 8

// maxKeyName is in characters. As a count in the pattern, it would cost every start 5 ms.
const maxKeyName = 64

var keyName = regexp.MustCompile(`^[\pL\pN_.-]+$`)

// Config says who may use the API and the console beside the token's holder. It can change while the daemon runs.
type Config struct {
	Keys    []Key    `mapstructure:"keys"`
	Members []Member `mapstructure:"members"`
	// TrustedProxies are the addresses and ranges whose X-Forwarded-For header is believed.
	TrustedProxies []string `mapstructure:"trusted_proxies"`
}

// Key is a token with a role.
type Key struct {
	Name       string `mapstructure:"name" required:"true"`
	Token      string `mapstructure:"token" required:"true" secret:"true"`
	Assignment `mapstructure:",squash"`
}

// Member gives a role to a person who signs in, or to everyone in a group.
type Member struct {
	// ID is a Feishu open_id, an OIDC subject, or the name of an OIDC group.
	ID         string `mapstructure:"id" required:"true"`
	Assignment `mapstructure:",squash"`
}

// Check reports keys that could be guessed or confused with each other or with the token, and proxies that are no address.
func (c Config) Check(token string, fault func(key, cause, fix string)) {
	for i, key := range c.Keys {
		at := fmt.Sprintf("keys[%d]", i)
		earlier := c.Keys[:i]
		switch {
		case !keyName.MatchString(key.Name) || utf8.RuneCountInString(key.Name) > maxKeyName:
			fault(at+".name", "it cannot name a key", "use up to 64 letters, digits, dots, - and _")
		case slices.ContainsFunc(earlier, func(other Key) bool { return other.Name == key.Name }):
			fault(at+".name", "another key has this name", "give each key its own, since the audit log tells them apart by it")
		}
		switch {
		case len(key.Token) < MinToken:
			fault(at+".token", "it is short enough to be guessed", "use at least 8 characters")
		case key.Token == token || slices.ContainsFunc(earlier, func(other Key) bool { return other.Token == key.Token }):
			fault(at+".token", "http.token or another key is the same", "give each key a token of its own")
		}
	}
	for _, proxy := range c.TrustedProxies {
		if _, err := parseRange(proxy); err != nil {
			fault("trusted_proxies", fmt.Sprintf("%q is no IP address or range", proxy), "write it as 10.0.0.5 or 10.0.0.0/8")
		}
	}
}
