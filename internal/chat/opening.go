package chat

import "time"

// Opening reports that a person has opened their direct chat with the bot, for the first time or not, or has added the bot to a group.
type Opening struct {
	// ID is the same in each delivery of one event. It is needed only for a group.
	ID     string
	Chat   ChatID
	Direct bool
	Person UserID // empty if the platform does not say who added the bot
}

// MenuChoice is a person's choice from the bot's menu. It names no chat, and belongs to their direct chat with the bot.
type MenuChoice struct {
	ID     string // the same in each delivery of one event
	Person UserID
	// Key is what the operator has given the entry: a command, with or without its slash.
	Key string
	At  time.Time
}
