package wecom

import "strings"

// Config describes one WeCom bot.
type Config struct {
	BotID  string `mapstructure:"bot_id" required:"true"`
	Secret string `mapstructure:"secret" required:"true" secret:"true"`
	// BotName is the name under which people mention the bot. WeCom's events do not say where a mention ends.
	BotName string `mapstructure:"bot_name"`
	// Domain is "wecom", or the URL of a private deployment's socket.
	Domain string `mapstructure:"domain" default:"wecom"`
}

// Identity returns what WeCom knows the bot by, and the config key that holds it.
func (c Config) Identity() (key, id string) { return "bot_id", c.BotID }

// Validate reports a domain that cannot be dialled.
func (c Config) Validate(fault func(key, cause, fix string)) {
	scheme, rest, _ := strings.Cut(c.socketURL(), "://")
	if (scheme != "ws" && scheme != "wss") || rest == "" {
		fault("domain", "it is neither wecom nor a URL", "write wecom, or the wss:// address that the admin console shows")
	}
}

// socketURL returns the address to dial. An http or https URL stands for the socket at the same place.
func (c Config) socketURL() string {
	if c.Domain == "" || strings.EqualFold(c.Domain, "wecom") {
		return "wss://openws.work.weixin.qq.com"
	}
	if rest, isHTTP := strings.CutPrefix(c.Domain, "http"); isHTTP {
		return "ws" + rest
	}
	return c.Domain
}
