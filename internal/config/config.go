// Package config loads, checks and explains gatewayd's settings.
//
// Each package declares its settings in a struct of its own, and field tags say how to fill it:
//
//	mapstructure:"key"      the key; ",squash" lifts a struct's keys into its parent
//	when:"platform=feishu"  a squashed struct applies only if that earlier key has that value
//	default:"30s"           the value when none, or an empty one, is given
//	required:"true"         a value must be given
//	oneof:"a b"             the words allowed; beside format, either will do
//	format:"url"            http(s), less any trailing slash; or "hostport"
//	min:"1" max:"10"        the bounds of a number or a duration
//	secret:"true"           masked, never quoted in a fault, and listed by [Config.Secrets]
//	pairs:"="               with secret: each item is a name, this separator and a value; only the secrets in it are listed
//	verbatim:"true"         neither trimmed nor, in a list, split at commas
//	ref:"models"            names an entry of that top-level map; empty means the only entry, or
//	                        main, or default, unless the tag ends in ",optional"
//
// Rules across fields go in a method Validate(fault func(key, cause, mend string)), with keys
// relative to the struct. It runs even if fields were faulty; those hold their defaults.
package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"gatewayd/internal/agent"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/retention"
	"gatewayd/internal/llm"
	"gatewayd/internal/platforms/feishu"
	"gatewayd/internal/platforms/slack"
	"gatewayd/internal/platforms/telegram"
	"gatewayd/internal/server"
	"gatewayd/internal/store"
	"gatewayd/internal/tools/mcp"
	"gatewayd/internal/tools/memory"
	"gatewayd/internal/tools/schedule"
	"gatewayd/internal/tools/shell"
	"gatewayd/internal/tools/skill"
	"gatewayd/internal/tools/webfetch"
)

// Config is every setting, with defaults applied and references between sections resolved.
type Config struct {
	DataDir string                  `mapstructure:"data_dir" default:"./data"`
	Store   store.Config            `mapstructure:"store"`
	Log     Log                     `mapstructure:"log"`
	HTTP    server.Config           `mapstructure:"http"`
	Gateway gateway.Config          `mapstructure:"gateway"`
	Models  map[string]llm.Config   `mapstructure:"models" required:"true"`
	Agents  map[string]agent.Config `mapstructure:"agents"`
	Bots    map[string]Bot          `mapstructure:"bots"`

	MCPServers map[string]mcp.Config `mapstructure:"mcp_servers"`
	Shell      shell.Config          `mapstructure:"shell"`
	WebFetch   webfetch.Config       `mapstructure:"web_fetch"`
	Memory     memory.Config         `mapstructure:"memory"`
	Schedules  schedule.Config       `mapstructure:"schedules"`
	Skills     skill.Config          `mapstructure:"skills"`
	Retention  retention.Config      `mapstructure:"retention"`

	file    string
	sources *[]string // the files read so far, which is all of them by the time of Validate
	secrets []string
}

// Log says what to log and how.
type Log struct {
	Level string `mapstructure:"level" default:"info" oneof:"debug info warn error"`
	// Format "auto" is console on a terminal and JSON elsewhere.
	Format string `mapstructure:"format" default:"auto" oneof:"auto json console"`
}

// Bot is one bot. Only the settings of the platform that it names are filled.
type Bot struct {
	Platform    string `mapstructure:"platform" default:"feishu" oneof:"feishu slack telegram"`
	bots.Config `mapstructure:",squash"`
	Feishu      feishu.Config   `mapstructure:",squash" when:"platform=feishu"`
	Slack       slack.Config    `mapstructure:",squash" when:"platform=slack"`
	Telegram    telegram.Config `mapstructure:",squash" when:"platform=telegram"`
}

// app returns what the platform knows the bot by, and the key that holds it.
func (b Bot) app() (key, id string) {
	switch b.Platform {
	case "slack":
		return "bot_token", b.Slack.BotToken
	case "telegram":
		id, _, _ = strings.Cut(b.Telegram.BotToken, ":")
		return "bot_token", id
	}
	return "app_id", b.Feishu.AppID
}

// SameConnection reports whether one adapter can serve both b and other.
func (b Bot) SameConnection(other Bot) bool {
	b.Config, other.Config = bots.Config{Pacing: b.Pacing}, bots.Config{Pacing: other.Pacing}
	return reflect.DeepEqual(b, other)
}

// File is the path of the file that was loaded, or empty if there was none.
func (c *Config) File() string { return c.file }

// Origin says where the settings came from: the file's path, or "the environment".
func (c *Config) Origin() string { return origin(c.file) }

func origin(file string) string {
	if file == "" {
		return "the environment"
	}
	return file
}

// Secrets lists the texts to redact, longest first, so that replacing them in order leaves no part of one.
func (c *Config) Secrets() []string { return slices.Clone(c.secrets) }

// Validate applies the rules that span sections.
func (c *Config) Validate(fault func(key, cause, mend string)) {
	if _, taken := c.Bots["web"]; taken {
		fault("bots.web", "that is the name of the console's chat", "give the bot another name")
	}
	c.validateApps(fault)
	c.validateWorkspaces(fault)
	c.validateRedirect(fault)
	c.validateDepartments(fault)
	c.validateApprovals(fault)
}

// validateDepartments refuses a list that could never admit anyone.
func (c *Config) validateDepartments(fault func(key, cause, mend string)) {
	for _, name := range slices.Sorted(maps.Keys(c.Bots)) {
		if bot := c.Bots[name]; bot.Platform != "feishu" && len(bot.AllowDepartments) > 0 {
			fault("bots."+name+".allow_departments", "only Feishu has departments", "list people in allow_users, or let an admin admit them")
		}
	}
}

// validateRedirect refuses OAuth without an address to which people's browsers can come back.
func (c *Config) validateRedirect(fault func(key, cause, mend string)) {
	for _, name := range slices.Sorted(maps.Keys(c.MCPServers)) {
		if c.MCPServers[name].Auth == "oauth" && c.HTTP.PublicURL == "" {
			fault("mcp_servers."+name+".auth", "oauth needs http.public_url", "set that to the address at which people's browsers reach http.listen")
		}
	}
}

// validateApps refuses two bots on one app: the platform would give each event to just one of them.
func (c *Config) validateApps(fault func(key, cause, mend string)) {
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Bots)) {
		key, app := c.Bots[name].app()
		if owner, taken := owners[app]; taken {
			fault("bots."+name+"."+key, "bot "+owner+" uses the same app, so each would get only some of its messages",
				"give each bot its own app, or keep one bot and choose agents under chats")
		} else if app != "" {
			owners[app] = name
		}
	}
}
