package llm

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"gatewayd/internal/redact"
)

// Config describes one model.
type Config struct {
	API     string `mapstructure:"api" default:"openai" oneof:"openai anthropic responses"`
	BaseURL string `mapstructure:"base_url" required:"true" format:"url"`
	// Name is the provider's name for the model.
	Name string `mapstructure:"name" required:"true"`
	// APIKeys may be empty for a server that needs no key.
	APIKeys       []string `mapstructure:"api_keys" secret:"true"`
	ContextWindow int      `mapstructure:"context_window" default:"128000" min:"1024" max:"100000000"`

	Vision          string `mapstructure:"vision" default:"auto" oneof:"auto true false"`
	ReasoningReplay string `mapstructure:"reasoning_replay" default:"auto" oneof:"auto strip preserve"`
	// Fallback names the models to try next. Their own fallbacks follow them.
	Fallback []string `mapstructure:"fallback" ref:"models"`

	// MaxTokens caps the output. Zero leaves it to the provider.
	MaxTokens   int      `mapstructure:"max_tokens" min:"0" max:"10000000"`
	Temperature *float64 `mapstructure:"temperature" min:"0" max:"2"`
	// ExtraBody is a JSON object that is merged, by key, into every request.
	ExtraBody string `mapstructure:"extra_body"`
	// Headers, each "Name: value", are added to every request.
	Headers []string `mapstructure:"headers" secret:"true" pairs:":"`

	// MaxConcurrent bounds the requests in flight. Zero is no limit.
	MaxConcurrent int `mapstructure:"max_concurrent" min:"0" max:"1000000"`
	// IdleTimeout ends an attempt that has written nothing for so long. Keep-alives do not count.
	IdleTimeout time.Duration `mapstructure:"idle_timeout" default:"3m" min:"1s" max:"1h"`
	Prices      Prices        `mapstructure:"prices"`
}

// Prices are per million tokens, in any one currency.
type Prices struct {
	Input  float64 `mapstructure:"input" min:"0"`
	Output float64 `mapstructure:"output" min:"0"`
	// CacheRead and CacheWrite default to the price of Input.
	CacheRead  *float64 `mapstructure:"cache_read" min:"0"`
	CacheWrite *float64 `mapstructure:"cache_write" min:"0"`
}

// Validate reports the faults that the fields' tags cannot express.
func (c Config) Validate(fault func(key, cause, fix string)) {
	var extra map[string]json.RawMessage
	if c.ExtraBody != "" && (json.Unmarshal([]byte(c.ExtraBody), &extra) != nil || extra == nil) {
		fault("extra_body", "is not a JSON object", `write it in single quotes, as in '{"enable_thinking": true}'`)
	}
	for _, member := range c.reservedMembers() {
		if extra[member] != nil {
			fault("extra_body", "sets "+member+", which gatewayd writes itself",
				"remove it; name, max_tokens and temperature are settings of the model")
		}
	}
	for _, header := range c.Headers {
		name, value, found := strings.Cut(header, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			fault("headers", "an item is not a header", `write each as "Name: value"`)
		}
	}
	for _, key := range c.APIKeys {
		if !httpguts.ValidHeaderFieldValue(key) {
			fault("api_keys", "a key holds a line break or another control character", "paste it again, one key to an item")
		}
	}
}

// reservedMembers lists the members of a request that extra_body may not set.
func (c Config) reservedMembers() []string {
	members := []string{"model", "system", "messages", "tools", "tool_choice", "stream", "max_tokens", "max_completion_tokens", "temperature"}
	if c.API == "responses" {
		return append(members, "instructions", "input", "max_output_tokens", "previous_response_id", "conversation", "background")
	}
	return members
}

// secrets lists the credentials that a server may repeat in an error message.
func (c Config) secrets() []string {
	secrets := slices.Clone(c.APIKeys)
	for _, header := range c.Headers {
		name, value, _ := strings.Cut(header, ":")
		secrets = append(secrets, redact.SecretsIn(name, value)...)
	}
	return secrets
}

func (c Config) address() *url.URL {
	address, err := url.Parse(c.BaseURL)
	if err != nil {
		return &url.URL{} // the provider reports the invalid URL at the first request
	}
	return address
}

// origin identifies the model in a transcript. It stays the same if the model is renamed in the configuration.
func (c Config) origin() string { return c.API + ":" + c.address().Host + "/" + c.Name }

// nameContains reports whether the provider's name for the model holds any of these parts.
func (c Config) nameContains(parts ...string) bool {
	name := strings.ToLower(c.Name)
	for _, part := range parts {
		if strings.Contains(name, part) {
			return true
		}
	}
	return false
}

// isClaude reports whether the model is Claude, whose rules for thinking and caching hold behind any server.
func (c Config) isClaude() bool { return c.nameContains("claude") }
