package hooks

import (
	"strings"
	"time"
	"unicode"
)

// Config describes one hook.
type Config struct {
	Bot  string `mapstructure:"bot" ref:"bots"`
	Chat string `mapstructure:"chat" required:"true"`
	// Token opens this hook and nothing else.
	Token  string `mapstructure:"token" required:"true" secret:"true"`
	Format string `mapstructure:"format" default:"json" oneof:"json alertmanager gitlab github"`
	// Prompt, if set, is given to the chat's agent with each payload. Otherwise the payload is posted as a message.
	Prompt string `mapstructure:"prompt" verbatim:"true"`
	// RetryWindow is how long the same payload counts as a retry, if its sender gives its deliveries no id.
	RetryWindow time.Duration `mapstructure:"retry_window" default:"1m" min:"0s" max:"24h"`
	RateLimit   RateLimit     `mapstructure:"rate_limit"`
}

// RateLimit bounds a hook's deliveries: Burst at once, and then one in each interval of Every.
type RateLimit struct {
	Burst int           `mapstructure:"burst" default:"30" min:"1" max:"1000000"`
	Every time.Duration `mapstructure:"every" default:"10s" min:"1ms" max:"24h"`
}

// Validate reports a chat that is given by its name.
func (c Config) Validate(fault func(key, cause, fix string)) {
	if strings.ContainsFunc(c.Chat, unicode.IsSpace) {
		fault("chat", "it has a space in it, as no id does", "give the chat's id, which /whoami shows there")
	}
}
