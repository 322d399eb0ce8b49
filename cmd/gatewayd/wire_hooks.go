package main

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/config"
)

// hookChats lists the chats in which hooks post through a bot.
func hookChats(cfg *config.Config, bot string) (chats []chat.ChatID) {
	for _, hook := range cfg.Hooks {
		if hook.Bot == bot {
			chats = append(chats, chat.ChatID(hook.Chat))
		}
	}
	return chats
}
