package feishu

import (
	"strings"
	"time"

	"gatewayd/internal/platforms/feishu/api"
)

const modeWebhook = "webhook"

// Config describes one Feishu or Lark app.
type Config struct {
	AppID     string `mapstructure:"app_id" required:"true"`
	AppSecret string `mapstructure:"app_secret" required:"true" secret:"true"`
	// Domain is "feishu", "lark", or the base URL of a private deployment.
	Domain string `mapstructure:"domain" default:"feishu" oneof:"feishu lark" format:"url"`
	Mode   string `mapstructure:"mode" default:"websocket" oneof:"websocket webhook"`
	// MaxConnectionAge is the age at which a socket is replaced, in case it looks alive but delivers nothing.
	MaxConnectionAge time.Duration `mapstructure:"max_connection_age" default:"30m" min:"1s"`
	// RecheckConversations is how many of the latest conversations are read for lost events when a socket is replaced. Each costs a call.
	RecheckConversations int `mapstructure:"recheck_conversations" default:"2" min:"0" max:"200"`
	// EncryptKey and VerificationToken authenticate webhook events.
	EncryptKey        string `mapstructure:"encrypt_key" secret:"true"`
	VerificationToken string `mapstructure:"verification_token" secret:"true"`
	// WorkingReaction puts an emoji on a message whose answer is slow and shows no card. It costs two calls.
	WorkingReaction bool `mapstructure:"working_reaction" default:"true"`
}

// Validate requires an encrypt key in webhook mode. Without one Feishu signs nothing, so anyone could post events.
func (c Config) Validate(fault func(key, cause, fix string)) {
	if c.Mode == modeWebhook && c.EncryptKey == "" {
		fault("encrypt_key", "is required in webhook mode",
			"set an Encrypt Key under Events and Callbacks in the developer console, and copy it here")
	}
}

// Identity returns the id by which Feishu knows the bot, and the config key that holds it.
func (c Config) Identity() (key, id string) { return "app_id", c.AppID }

// HasDepartments reports that Feishu has departments, so that allow_departments applies.
func (Config) HasDepartments() bool { return true }

// App returns the app's credentials and servers. The accounts server of a private deployment is assumed to be at
// "accounts." if its open platform is at "open.", and on the same host otherwise.
func (c Config) App() api.App {
	return api.App{
		ID:          c.AppID,
		Secret:      c.AppSecret,
		OpenURL:     c.baseURL(),
		AccountsURL: strings.Replace(c.baseURL(), "://open.", "://accounts.", 1),
	}
}

// domainAdvice says how to mend a domain that is not the app's.
func (c Config) domainAdvice() string {
	if c.Domain == "lark" {
		return "the app is Feishu's, not Lark's: set domain: feishu"
	}
	return "the app belongs to another domain: for one of Lark's, set domain: lark"
}

func (c Config) baseURL() string {
	switch c.Domain {
	case "feishu", "":
		return "https://open.feishu.cn"
	case "lark":
		return "https://open.larksuite.com"
	default:
		return c.Domain
	}
}
