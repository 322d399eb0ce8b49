// Package config loads, checks and explains gatewayd's settings.
//
// Each package declares its settings in a struct of its own, and field tags say how to fill it:
//
//	mapstructure:"key"      the key; ",squash" lifts a struct's keys into its parent
//	when:"platform"         the struct is a variant: its keys are lifted likewise, but apply only
//	                        if that earlier key holds the variant's mapstructure name
//	default:"30s"           the value when none, or an empty one, is given
//	required:"true"         a value must be given
//	oneof:"a b"             the words allowed; beside format, either will do
//	format:"url"            http(s), less any trailing slash; or "hostport"; or "tool", one of [tools.BuiltIn]
//	min:"1" max:"10"        the bounds of a number or a duration
//	secret:"true"           masked, never quoted in a fault, and listed by [Config.Secrets]
//	pairs:"="               with secret: each item is a name, this separator and a value; only the secrets in it are listed
//	verbatim:"true"         neither trimmed nor, in a list, split at commas
//	ref:"models"            names an entry of that top-level map; empty means the only entry, or
//	                        main, or default, unless the tag ends in ",optional"
//
// Rules across fields go in a method Validate(fault func(key, cause, fix string)), with keys
// relative to the struct. It runs even if fields were faulty; those hold their defaults.
//
// Viper layers the environment over the file over the defaults, and mapstructure decodes the
// result into the structs. Three parts that viper also offers are this package's own:
//
//   - Reading YAML. Viper keeps no line numbers, lower-cases keys and splits them at dots, and takes
//     YAML's guess at a type, which turns the id 0123 into 83. So it is handed each value as text.
//   - Naming variables. Viper binds only keys that it already knows, so no variable could add a
//     model or a bot, and it reads only the process's environment, not .env.
//   - Parsing text. Mapstructure's weak conversions read 010 as 8, refuse "yes" and "7d", and
//     quote the value, which may be a secret, in their errors.
package config

import (
	"reflect"
	"slices"

	"gatewayd/internal/agent"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/hooks"
	"gatewayd/internal/gateway/retention"
	"gatewayd/internal/knowledge"
	"gatewayd/internal/llm"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms/dingtalk"
	"gatewayd/internal/platforms/feishu"
	"gatewayd/internal/platforms/slack"
	"gatewayd/internal/platforms/telegram"
	"gatewayd/internal/platforms/wecom"
	"gatewayd/internal/server"
	"gatewayd/internal/store"
	"gatewayd/internal/tools/mcp"
	"gatewayd/internal/tools/memory"
	"gatewayd/internal/tools/schedule"
	"gatewayd/internal/tools/shell"
	"gatewayd/internal/tools/skill"
	"gatewayd/internal/tools/webfetch"
	"gatewayd/internal/tools/websearch"
	"gatewayd/internal/tracing"
)

// Config is every setting, with defaults applied and references between sections resolved.
type Config struct {
	DataDir  string                  `mapstructure:"data_dir" default:"./data"`
	TimeZone string                  `mapstructure:"time_zone"` // see [Config.Location]
	Store    store.Config            `mapstructure:"store"`
	Log      Log                     `mapstructure:"log"`
	HTTP     server.Config           `mapstructure:"http"`
	Network  outbound.Config         `mapstructure:"network"`
	Tracing  tracing.Config          `mapstructure:"tracing"`
	Gateway  gateway.Config          `mapstructure:"gateway"`
	Models   map[string]llm.Config   `mapstructure:"models" required:"true"`
	Agents   map[string]agent.Config `mapstructure:"agents"`
	Bots     map[string]Bot          `mapstructure:"bots"`

	Hooks     map[string]hooks.Config     `mapstructure:"hooks"`
	Knowledge map[string]knowledge.Config `mapstructure:"knowledge"`

	MCPServers map[string]mcp.Config `mapstructure:"mcp_servers"`
	Shell      shell.Config          `mapstructure:"shell"`
	WebFetch   webfetch.Config       `mapstructure:"web_fetch"`
	WebSearch  websearch.Config      `mapstructure:"web_search"`
	Memory     memory.Config         `mapstructure:"memory"`
	Schedules  schedule.Config       `mapstructure:"schedules"`
	Skills     skill.Config          `mapstructure:"skills"`
	Retention  retention.Config      `mapstructure:"retention"`

	file    string
	sources []string // every file that settings may come from
	secrets []string
	network *outbound.Network
	tracing tracing.Settings
}

// Log says what to log and how.
type Log struct {
	Level string `mapstructure:"level" default:"info" oneof:"debug info warn error"`
	// Format "auto" is console on a terminal and JSON elsewhere.
	Format string `mapstructure:"format" default:"auto" oneof:"auto json console"`
}

// Bot is one bot. Only the settings of the platform that it names are filled.
type Bot struct {
	Platform    string `mapstructure:"platform" default:"feishu" oneof:"feishu dingtalk slack telegram wecom"`
	bots.Config `mapstructure:",squash"`
	Feishu      feishu.Config   `mapstructure:"feishu" when:"platform"`
	DingTalk    dingtalk.Config `mapstructure:"dingtalk" when:"platform" defaults:"streaming=false"`
	Slack       slack.Config    `mapstructure:"slack" when:"platform"`
	Telegram    telegram.Config `mapstructure:"telegram" when:"platform"`
	WeCom       wecom.Config    `mapstructure:"wecom" when:"platform"`
}

// platformConfig is what the settings of every platform provide.
type platformConfig interface {
	// Identity returns what the platform knows the bot by, and the key that holds it.
	Identity() (key, id string)
}

// Every variant of Bot must be a platformConfig.
var _ = []platformConfig{Bot{}.Feishu, Bot{}.DingTalk, Bot{}.Slack, Bot{}.Telegram, Bot{}.WeCom}

// platformConfig returns the settings of the platform that the bot names.
func (b Bot) platformConfig() platformConfig {
	bot := reflect.ValueOf(b)
	for _, f := range fields(bot.Type()) {
		if f.selector() != "" && f.appliesIn(bot) {
			return bot.FieldByIndex(f.Index).Interface().(platformConfig)
		}
	}
	panic("config: Bot has no field for the platform " + b.Platform)
}

func (b Bot) hasDepartments() bool {
	platform, ok := b.platformConfig().(interface{ HasDepartments() bool })
	return ok && platform.HasDepartments()
}

// SameConnection reports whether one adapter can serve both b and other.
func (b Bot) SameConnection(other Bot) bool {
	// Of the settings that all platforms share, an adapter is made with Pacing alone.
	b.Config = bots.Config{Pacing: b.Pacing}
	other.Config = bots.Config{Pacing: other.Pacing}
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
