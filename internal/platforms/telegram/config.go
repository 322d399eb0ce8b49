package telegram

import (
	"regexp"
	"strings"
)

// Config describes one Telegram bot.
type Config struct {
	BotToken string `mapstructure:"bot_token" required:"true" secret:"true"`
	// Domain is "telegram", or the base URL of another Bot API server.
	Domain string `mapstructure:"domain" default:"telegram" oneof:"telegram" format:"url"`
}

var tokenShape = regexp.MustCompile(`^\d+:[\w-]+$`)

// Identity returns what Telegram knows the bot by, and the config key that holds it.
// The id is the number before the token's colon, which stays the same when the token is replaced.
func (c Config) Identity() (key, id string) {
	id, _, _ = strings.Cut(c.BotToken, ":")
	return "bot_token", id
}

// Validate reports a malformed token, without showing it.
func (c Config) Validate(fault func(key, cause, fix string)) {
	if c.BotToken != "" && !tokenShape.MatchString(c.BotToken) {
		fault("bot_token", "it is not a bot's token", "copy the whole token from @BotFather: digits, a colon, then the secret")
	}
}

func (c Config) baseURL() string {
	if c.Domain == "telegram" || c.Domain == "" {
		return "https://api.telegram.org"
	}
	return c.Domain
}
