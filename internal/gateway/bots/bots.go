// Package bots is the gateway's picture of a bot: its settings, what follows from
// them for a given person and chat, and its ways in and out.
package bots

import (
	"cmp"
	"slices"
	"strings"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/outbox"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// Bot is one bot under one configuration. It does not change once made.
type Bot struct {
	Name     chat.BotID
	Platform string
	Config   Config
	Adapter  chat.Adapter
	Outbox   *outbox.Outbox
	// OperatorOwned marks a bot whose chats are all direct chats with the operator.
	OperatorOwned bool
	Agents        map[string]*agent.Agent
	// Workspaces is the absolute path under which conversations have their private folders.
	Workspaces  string
	Departments *Departments
	Secrets     *redact.Redactor
	Log         *zap.Logger
}

// Directory returns the bot with a name as it is now configured, or nil.
type Directory func(chat.BotID) *Bot

// in returns the overrides for a chat, which are empty if it has none: its own, or else those of the first prefix that fits.
func (b *Bot) in(id chat.ChatID) ChatConfig {
	var byPrefix ChatConfig
	for _, c := range b.Config.Chats {
		if c.ID == string(id) {
			return c
		}
		if prefix, ok := strings.CutSuffix(c.ID, "*"); ok && byPrefix.ID == "" && strings.HasPrefix(string(id), prefix) {
			byPrefix = c
		}
	}
	return byPrefix
}

// Agent returns the agent that answers in a chat.
func (b *Bot) Agent(id chat.ChatID) *agent.Agent {
	return b.Agents[cmp.Or(b.in(id).Agent, b.Config.Agent)]
}

// Prompt is a chat's addition to the system prompt.
func (b *Bot) Prompt(id chat.ChatID) string { return b.in(id).Prompt }

// IsAdmin reports whether a person administers the bot.
func (b *Bot) IsAdmin(person chat.UserID) bool {
	return person == chat.Operator || slices.Contains(b.Config.Admins, string(person))
}

// IsGuest reports whether a person reaches the bot's chats only from outside, so that none is their own.
func (b *Bot) IsGuest(person chat.UserID) bool { return person == chat.Operator && !b.OperatorOwned }

// Approvers lists those who may approve a tool call.
func (b *Bot) Approvers() []string {
	if len(b.Config.Approvers) > 0 {
		return b.Config.Approvers
	}
	return b.Config.Admins
}

// IsApprover reports whether a person may approve a tool call.
func (b *Bot) IsApprover(person chat.UserID) bool {
	return slices.Contains(b.Approvers(), string(person))
}

// BusyMode says what a message does to a running turn of c.
func (b *Bot) BusyMode(c store.Conversation) store.Mode {
	return cmp.Or(c.BusyMode, store.Mode(b.Agent(c.Key.Chat).Config().BusyMode))
}

// Lists reports whether the configuration lets a person talk to the bot in a chat.
func (b *Bot) Lists(person chat.UserID, id chat.ChatID) bool {
	allowed := b.Config.AllowUsers
	if own := b.in(id).AllowUsers; own != nil {
		allowed = own
	}
	return b.IsAdmin(person) || slices.Contains(allowed, "*") || slices.Contains(allowed, string(person))
}

// HasOwnList reports whether a chat admits only those on its own list, and the admins.
func (b *Bot) HasOwnList(id chat.ChatID) bool { return b.in(id).AllowUsers != nil }

// ListsBot reports whether the configuration lets another bot talk to this one.
func (b *Bot) ListsBot(id chat.UserID) bool {
	return slices.Contains(b.Config.AllowBots, "*") || slices.Contains(b.Config.AllowBots, string(id))
}

// Addressed reports whether a message is meant for the bot.
func (b *Bot) Addressed(m chat.Message) bool {
	needsMention := cmp.Or(b.in(m.Chat).RequireMention, &b.Config.RequireMention)
	return m.Direct || m.Mentioned || !*needsMention
}

// ConversationOf returns the key of the conversation that a message belongs to.
func (b *Bot) ConversationOf(m chat.Message) chat.ConversationKey {
	key := chat.ConversationKey{Bot: b.Name, Chat: m.Chat, Thread: m.Thread}
	if !m.Direct && m.Thread == "" && cmp.Or(b.in(m.Chat).GroupScope, b.Config.GroupScope) == "user" {
		key.User = m.Sender.ID
	}
	return key
}

// Language is what the gateway speaks to people who last wrote in the given language.
func (b *Bot) Language(written chat.Language) chat.Language {
	if b.Config.Language != "auto" {
		return chat.Language(b.Config.Language)
	}
	return cmp.Or(written, chat.English)
}

// Workspace returns the absolute path of a conversation's folder.
func (b *Bot) Workspace(key chat.ConversationKey) string {
	if shared := b.Agent(key.Chat).Config().Workspace; shared != "" {
		return shared
	}
	return workspace.PrivatePath(b.Workspaces, key)
}

// Request is a message's own words as a transcript holds them.
func (b *Bot) Request(item store.InboxItem) transcript.User {
	m := item.Message
	u := transcript.User{Text: m.Text, Sender: string(m.Sender.ID), Created: m.Created, Advised: item.Advised}
	if !m.Direct {
		u.Speaker = cmp.Or(strings.Join(strings.Fields(m.Sender.Name), " "), u.Sender)
	}
	return u
}

// Payer says whose budget a person's turn in c draws on.
func (b *Bot) Payer(c store.Conversation, person chat.UserID) store.Payer {
	return store.Payer{Agent: b.Agent(c.Key.Chat).Name(), Bot: b.Name, Person: person, Conversation: c.ID}
}
