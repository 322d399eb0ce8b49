package config

import (
	"maps"
	"slices"

	"gatewayd/internal/server/guard"
)

// validateHooks refuses a hook's token that could be guessed, or that would open anything else.
func (c *Config) validateHooks(fault func(key, cause, fix string)) {
	taken := []string{c.HTTP.Token}
	for _, key := range c.HTTP.Access.Keys {
		taken = append(taken, key.Token)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Hooks)) {
		token := c.Hooks[name].Token
		switch {
		case len(token) < guard.MinToken:
			fault("hooks."+name+".token", "it is short enough to be guessed", "use at least 8 characters")
		case slices.Contains(taken, token):
			fault("hooks."+name+".token", "http.token or a key is the same", "give the hook a token of its own, since its sender must open nothing else")
		}
	}
}
