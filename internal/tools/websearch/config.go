package websearch

import "time"

// Config is the section web_search.
type Config struct {
	// Provider is empty if there is no search.
	Provider string `mapstructure:"provider" oneof:"searxng bocha zhipu tavily brave"`
	// BaseURL replaces the provider's own address. SearXNG has none, so it needs one.
	BaseURL string        `mapstructure:"base_url" format:"url"`
	APIKey  string        `mapstructure:"api_key" secret:"true"`
	Results int           `mapstructure:"results" default:"8" min:"1" max:"20"`
	Timeout time.Duration `mapstructure:"timeout" default:"20s" min:"1s" max:"10m"`
}

// Validate reports what the chosen provider lacks.
func (c Config) Validate(fault func(key, cause, fix string)) {
	p, chosen := providers[c.Provider]
	if !chosen {
		return
	}
	selfHosted := p.describe().baseURL == ""
	if selfHosted && c.BaseURL == "" {
		fault("base_url", c.Provider+" needs the address of your instance", "write it like http://searxng.corp.example:8080")
	}
	if !selfHosted && c.APIKey == "" {
		fault("api_key", c.Provider+" needs a key", "add the key from the provider's console")
	}
}
