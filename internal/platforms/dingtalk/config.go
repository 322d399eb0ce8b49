package dingtalk

import "time"

// Config describes one DingTalk app whose robot is in Stream mode.
type Config struct {
	// ClientID is also the robot's code.
	ClientID     string `mapstructure:"client_id" required:"true"`
	ClientSecret string `mapstructure:"client_secret" required:"true" secret:"true"`
	// Domain is "dingtalk", or a base URL that serves both of DingTalk's APIs.
	Domain string `mapstructure:"domain" default:"dingtalk" oneof:"dingtalk" format:"url"`
	// MaxConnectionAge is the age at which a socket is replaced, in case it looks alive but delivers nothing.
	MaxConnectionAge time.Duration `mapstructure:"max_connection_age" default:"30m" min:"1s"`
	// CardTemplate is the id of the AI card that shows a streamed answer. The default is one that DingTalk shares with all apps.
	CardTemplate string `mapstructure:"card_template" default:"02fcf2f4-5e02-4a85-b672-46d1f715543e.schema"`
	// WorkingReaction puts a reaction on a message whose answer is slow and shows no card. It costs two calls.
	WorkingReaction bool `mapstructure:"working_reaction" default:"true"`
}

// Identity returns the id by which DingTalk knows the bot, and the config key that holds it.
func (c Config) Identity() (key, id string) { return "client_id", c.ClientID }

// HasDepartments reports that DingTalk has departments, so that allow_departments applies.
func (Config) HasDepartments() bool { return true }

// apiURL returns the address of a path of the current API, whose paths begin with /v1.0.
func (c Config) apiURL(path string) string { return c.baseURL("https://api.dingtalk.com") + path }

// oapiURL returns the address of a path of the older API, which DingTalk calls oapi.
func (c Config) oapiURL(path string) string { return c.baseURL("https://oapi.dingtalk.com") + path }

func (c Config) baseURL(public string) string {
	if c.Domain == "dingtalk" || c.Domain == "" {
		return public
	}
	return c.Domain
}
