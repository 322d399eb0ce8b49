// Package login asks Feishu or an OpenID Connect provider who a person is, by OAuth's authorisation-code flow with PKCE.
package login

import "context"

// Config names the provider with which people sign in to the console. At most one is set.
type Config struct {
	// Feishu names the bot with whose app people sign in.
	Feishu string     `mapstructure:"feishu" ref:"bots,optional"`
	OIDC   OIDCConfig `mapstructure:"oidc"`
}

// Enabled reports whether a provider is set.
func (c Config) Enabled() bool { return c.Feishu != "" || c.OIDC.Issuer != "" }

// Validate refuses two providers.
func (c Config) Validate(fault func(key, cause, fix string)) {
	if c.Feishu != "" && c.OIDC.Issuer != "" {
		fault("feishu", "oidc is set too", "keep one of them")
	}
}

// Attempt holds the values that tie the two halves of one sign-in together.
type Attempt struct {
	RedirectURL string
	State       string
	Nonce       string
	Verifier    string // of PKCE
}

// Identity is what a provider says of a person.
type Identity struct {
	// Subject is the person's id at the provider. It is never empty.
	Subject string
	Name    string
	Groups  []string
}

// Provider signs people in.
type Provider interface {
	// Kind is "feishu", "lark" or "oidc".
	Kind() string
	// ID names the provider and the app there. A subject means one person only under one ID.
	ID() string
	// AuthURL returns the page on which a person signs in.
	AuthURL(ctx context.Context, attempt Attempt) (string, error)
	// Identify redeems the code with which the provider sent the person back.
	Identify(ctx context.Context, attempt Attempt, code string) (Identity, error)
}
