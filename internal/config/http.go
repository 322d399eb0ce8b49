package config

import (
	"fmt"
	"maps"
	"slices"

	"gatewayd/internal/chat"
)

// validateHTTPAccess checks the bots that keys, members and the sign-in name.
func (c *Config) validateHTTPAccess(fault func(key, cause, fix string)) {
	known := append(slices.Sorted(maps.Keys(c.Bots)), string(chat.Web))
	checkBots := func(key string, names []string) {
		for _, name := range names {
			if !slices.Contains(known, name) {
				fault(key, fmt.Sprintf("no bot is named %q", name), suggest(name, known))
			}
		}
	}
	for i, key := range c.HTTP.Access.Keys {
		checkBots(fmt.Sprintf("http.keys[%d].bots", i), key.Bots)
	}
	for i, member := range c.HTTP.Access.Members {
		checkBots(fmt.Sprintf("http.members[%d].bots", i), member.Bots)
	}
	if bot, found := c.Bots[c.HTTP.Login.Feishu]; found && bot.Platform != "feishu" {
		fault("http.login.feishu", "that bot is on "+bot.Platform, "name a Feishu or Lark bot, or use http.login.oidc")
	}
}
