// Package chat holds the types that platforms and the gateway share: what
// people send, what bots answer, and the interfaces between the two sides.
//
// Everything here is plain data. Messages, addresses and parts are stored as
// JSON, so their field tags are a storage format.
package chat

// Ids are opaque to everything but the adapter that issued them.
type (
	// BotID is a bot's name in the configuration.
	BotID string
	// ChatID names a direct chat or a group.
	ChatID string
	// ThreadID names a topic within a chat.
	ThreadID string
	// UserID names a person. The same person may have another id with another bot.
	UserID string
	// MessageID names a message. It is unique among all that one bot sees.
	MessageID string
)

// ConversationKey identifies a conversation. It includes the bot, so two bots in one chat are two conversations.
type ConversationKey struct {
	Bot    BotID
	Chat   ChatID
	Thread ThreadID
	// User is set in a group where each person has a conversation of their own. A task has a made-up one, which is nobody's id.
	User UserID
	// Agent is set only for a task that was handed to another agent than the chat's.
	Agent string
}

// Address says where a reply goes.
type Address struct {
	Chat ChatID `json:"chat,omitempty"`
	// User, when Chat is empty, stands for the bot's direct chat with that person.
	User   UserID   `json:"user,omitempty"`
	Thread ThreadID `json:"thread,omitempty"`
	// ReplyTo is the message being answered. In a topic, it keeps the reply in that topic.
	// Elsewhere an adapter quotes it if that is the platform's custom.
	ReplyTo MessageID `json:"reply_to,omitempty"`
	// Direct marks a chat between the bot and one person.
	Direct bool `json:"direct,omitempty"`
}

// Language is a language that the gateway itself speaks.
type Language string

// The gateway's languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// Pick returns whichever of two wordings is in l.
func (l Language) Pick(english, chinese string) string {
	if l == Chinese {
		return chinese
	}
	return english
}
