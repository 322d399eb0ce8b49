package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// MaxText is the limit, in bytes, on a message's text. It is above what any platform lets a person send.
const MaxText = 1 << 20

// Message is something that a person, or another bot, sent.
type Message struct {
	ID      MessageID `json:"id"`
	Chat    ChatID    `json:"chat"`
	Thread  ThreadID  `json:"thread,omitempty"` // set only in a real topic
	Direct  bool      `json:"direct,omitempty"`
	Sender  Person    `json:"sender"`
	Created time.Time `json:"created"`
	// ChatName is empty if the event does not carry it.
	ChatName string `json:"chat_name,omitempty"`

	// Text is Markdown, with mentions as names. A mention that only addresses the bot is removed.
	Text string `json:"text,omitempty"`
	// Transcribed means that Text is the platform's own transcript of a voice note.
	Transcribed bool `json:"transcribed,omitempty"`
	// Mentioned is true only for an exact mention of this bot.
	Mentioned bool `json:"mentioned,omitempty"`
	// Mentions lists the others whom Text mentions, each once, as far as the platform gives their ids.
	Mentions    []Person     `json:"mentions,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Quotes is the message that this one replies to.
	Quotes MessageID `json:"quotes,omitempty"`
	// Quoted is the message that Quotes names, on a platform whose events carry it.
	Quoted *Message `json:"quoted,omitempty"`
	// Authors lists the people, besides the sender, whose words Text repeats, so that erasing one of them finds it.
	Authors []UserID `json:"authors,omitempty"`
	// Root is the first message of the topic. It is empty on that first message itself.
	Root MessageID `json:"root,omitempty"`
	// Anchor is set on a message that the gateway made up, whose ID the platform
	// does not know. It is the real message to answer instead, or NoAnchor.
	Anchor MessageID `json:"anchor,omitempty"`
	// Unreadable names the platform's type of a message that the adapter cannot translate.
	Unreadable string `json:"unreadable,omitempty"`
	// AskAdvisors makes all of Text a question for the agent's advisors, as /moa does. An adapter
	// sets it if its client has a control for that. The inbox item stores the choice.
	AskAdvisors bool `json:"-"`
	// Language is the one that the sender chose in their client, if the adapter knows it.
	// The gateway's own words then follow it, whatever the language of Text.
	Language Language `json:"language,omitempty"`
	// Platform is whatever the adapter needs to finish translating after the ack.
	Platform json.RawMessage `json:"platform,omitempty"`
}

// NoAnchor is the Anchor of a made-up message whose answer replies to no message.
const NoAnchor MessageID = "-"

// ReplyAddress returns where an answer to m belongs.
func (m Message) ReplyAddress() Address {
	to := Address{Chat: m.Chat, Thread: m.Thread, ReplyTo: cmp.Or(m.Anchor, m.ID), Direct: m.Direct}
	if m.Anchor == NoAnchor {
		to.ReplyTo = ""
	}
	return to
}

// Envelope returns m without its content: only who wrote it, where and when.
func (m Message) Envelope() Message {
	return Message{ID: m.ID, Chat: m.Chat, Thread: m.Thread, Direct: m.Direct, Sender: m.Sender, Created: m.Created, Anchor: m.Anchor}
}

// AddMention adds a person to Mentions, unless they have no id or are there already.
func (m *Message) AddMention(person Person) {
	listed := slices.ContainsFunc(m.Mentions, func(other Person) bool { return other.ID == person.ID })
	if person.ID != "" && !listed {
		m.Mentions = append(m.Mentions, person)
	}
}

// UnknownAuthor is the name under which a quoted message is shown if the platform does not say who wrote it.
const UnknownAuthor = "(author unknown)"

// Person is a message's sender, or someone whom it mentions.
type Person struct {
	ID    UserID `json:"id"`
	Name  string `json:"name,omitempty"` // empty if the event does not carry it
	IsBot bool   `json:"is_bot,omitempty"`
}

// MediaKind is what an attachment holds, according to the platform.
type MediaKind string

// The kinds of attachment.
const (
	Image MediaKind = "image"
	File  MediaKind = "file"
	Audio MediaKind = "audio"
	Video MediaKind = "video"
)

// Attachment refers to a file that stays on the platform until it is downloaded.
type Attachment struct {
	Kind    MediaKind `json:"kind"`
	Name    string    `json:"name,omitempty"` // as the sender named it: not a safe path
	Message MessageID `json:"message"`        // the message that holds it
	Key     string    `json:"key"`
	// Voice marks audio that the sender recorded in the chat, in place of typing.
	Voice bool `json:"voice,omitempty"`
}

// Press is a press of a card's button. Anyone who sees a card can press its buttons, any number of times.
type Press struct {
	Action  string // the button's Action
	Person  Person
	Chat    ChatID
	Message MessageID // the message that holds the card
	// Reason is what the person wrote with a press of a thumb, on a platform that asks them.
	Reason string
	// Language is the one that the person chose in their client, if the adapter knows it.
	Language Language
}

// Reaction is an emoji that a person put on a message, or took off it.
type Reaction struct {
	Message MessageID
	Person  UserID
	Emoji   string // the platform's name for it
	Rating  Rating // set if the emoji is a thumb up or down
	Removed bool
	At      time.Time
}
