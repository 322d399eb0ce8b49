package slack

import (
	"net/url"
	"strings"
)

// Config describes one Slack app, installed in one workspace.
type Config struct {
	// BotToken authorizes calls, and AppToken opens Socket Mode sessions.
	BotToken string `mapstructure:"bot_token" required:"true" secret:"true"`
	AppToken string `mapstructure:"app_token" required:"true" secret:"true"`
	// Domain is "slack", or a base URL with the Web API under /api/.
	Domain string `mapstructure:"domain" default:"slack" oneof:"slack" format:"url"`
}

// Identity returns what Slack knows the bot by, and the config key that holds it.
// The id is a secret, so it must not be shown.
func (c Config) Identity() (key, id string) { return "bot_token", c.BotToken }

// Validate reports tokens of the wrong kind.
func (c Config) Validate(fault func(key, cause, fix string)) {
	if strings.HasPrefix(c.BotToken, "xapp-") && strings.HasPrefix(c.AppToken, "xoxb-") {
		fault("bot_token", "bot_token and app_token are swapped", "bot_token starts with xoxb-, and app_token with xapp-")
		return
	}
	if c.BotToken != "" && !strings.HasPrefix(c.BotToken, "xoxb-") {
		fault("bot_token", "not a bot token, which starts with xoxb-", botTokenFix)
	}
	if c.AppToken != "" && !strings.HasPrefix(c.AppToken, "xapp-") {
		fault("app_token", "not an app-level token, which starts with xapp-", appTokenFix)
	}
}

const (
	botTokenFix = `copy the Bot User OAuth Token from the app's "OAuth & Permissions" page`
	appTokenFix = `turn Socket Mode on, and generate an app-level token with the scope connections:write ` +
		`on the app's "Basic Information" page`
)

func (c Config) baseURL() string {
	if c.Domain == "slack" || c.Domain == "" {
		return "https://slack.com"
	}
	return c.Domain
}

func (c Config) apiURL() string { return c.baseURL() + "/api/" }

// trustsHost reports whether the bot token may be sent to u to download a file.
func (c Config) trustsHost(u *url.URL) bool {
	switch origin := u.Scheme + "://" + strings.ToLower(u.Host); origin {
	case "https://files.slack.com", "https://files-origin.slack.com", "https://files.slack-gov.com":
		return true
	default:
		base, err := url.Parse(c.baseURL())
		return err == nil && origin == base.Scheme+"://"+strings.ToLower(base.Host)
	}
}
