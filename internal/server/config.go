package server

import (
	"gatewayd/internal/server/guard"
	"gatewayd/internal/server/login"
)

// Config describes the HTTP listeners.
type Config struct {
	Listen string `mapstructure:"listen" default:"127.0.0.1:8080" format:"hostport"`
	// OpsListen, if set, serves health, metrics and webhooks on an address of their own, and nothing else there.
	OpsListen string `mapstructure:"ops_listen" format:"hostport"`
	// PublicURL is where browsers reach Listen.
	PublicURL string `mapstructure:"public_url" format:"url"`
	// Token opens the API and the console. If it is empty, one is made and kept in data_dir.
	Token string `mapstructure:"token" secret:"true"`
	// Pprof serves Go's profiles under /debug/pprof/, behind the token.
	Pprof bool `mapstructure:"pprof"`

	// Access and Login take effect at a reload. The settings above need a restart.
	Access guard.Config `mapstructure:",squash"`
	Login  login.Config `mapstructure:"login"`
}

// Validate refuses a short token, faulty keys, and a sign-in that lacks one of its parts.
func (c Config) Validate(fault func(key, cause, mend string)) {
	if c.Token != "" && len(c.Token) < guard.MinToken {
		fault("token", "it is short enough to be guessed", "use at least 8 characters, or leave it out to have one made")
	}
	c.Access.Check(c.Token, fault)
	if c.Login.Enabled() && c.PublicURL == "" {
		fault("public_url", "is required with http.login", "set it to the address at which people's browsers reach http.listen")
	}
	if len(c.Access.Members) > 0 && !c.Login.Enabled() {
		fault("members", "they have no way to sign in", "set http.login.feishu or http.login.oidc")
	}
}
