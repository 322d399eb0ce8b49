package main

import (
	"maps"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/bots"
)

// newWebBot is the console's chat, which every daemon has. A chat's name begins with that of its agent.
func (d *daemon) newWebBot(cfg *config.Config) gateway.Bot {
	agents := slices.Sorted(maps.Keys(cfg.Agents))
	settings := bots.Config{Agent: agents[0], Admins: []string{string(chat.Operator)}, GroupScope: "chat", Streaming: true, Language: "auto"}
	for _, name := range agents {
		settings.Chats = append(settings.Chats, bots.ChatConfig{ID: name + ".*", Agent: name})
	}
	return gateway.Bot{Platform: "web", Config: settings, Adapter: d.web, OperatorOwned: true}
}
