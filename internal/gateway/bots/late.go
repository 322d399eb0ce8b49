package bots

import "gatewayd/internal/chat"

// LateDirectory is a [Directory] for tools, which are made before the gateway that has the bots.
// The gateway sets it before any turn runs.
type LateDirectory struct{ directory Directory }

// Set makes Bot answer from directory.
func (d *LateDirectory) Set(directory Directory) { d.directory = directory }

// Bot returns the bot with a name as it is now configured, or nil.
func (d *LateDirectory) Bot(name chat.BotID) *Bot { return d.directory(name) }
