// Package bots holds a configured bot: its settings, its adapter and outbox, and
// what its settings mean for a given person and chat.
package bots

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/outbox"
	"gatewayd/internal/gateway/people"
	"gatewayd/internal/gateway/prefetch"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tracing"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// nameTimeout bounds the look-up of a name, and leaves time to store an event before its ack is due.
const nameTimeout = 500 * time.Millisecond

// Bot is one bot under one configuration. It never changes: a reload makes a new one.
type Bot struct {
	Name     chat.BotID
	Platform string
	Config   Config
	Adapter  chat.Adapter
	Outbox   *outbox.Outbox
	// Prefetcher is nil unless the platform's links to attachments expire.
	Prefetcher *prefetch.Fetcher
	// HookChats are the chats in which hooks post.
	HookChats []chat.ChatID
	// Waits holds the kinds of wait that the bot's turns can enter.
	Waits waits.Set
	// OperatorOwned marks a bot whose chats are all direct chats with the operator.
	OperatorOwned bool
	Agents        map[string]*agent.Agent
	Calendar      assistant.Calendar
	// Workspaces is the absolute path under which conversations have their private folders.
	Workspaces string
	Disk       *workspace.Disk
	TaskLimits TaskLimits
	Documents  tools.DocumentReader
	People     *people.Directory
	Secrets    *redact.Redactor
	Log        *zap.Logger
	Tracer     *tracing.Tracer
	// Roles is nil if every key and member has every role.
	Roles Roles
}

// Roles tells what the configuration lets a key or a member do with a bot.
type Roles interface {
	// MaySend reports whether they can start its turns.
	MaySend(store.Queries, chat.UserID, chat.BotID) (bool, error)
	// MayOperate reports whether they can read and act on its conversations.
	MayOperate(store.Queries, chat.UserID, chat.BotID) (bool, error)
}

// Directory returns the bot with a name as it is now configured, or nil.
type Directory func(chat.BotID) *Bot

// chatConfig returns the entry of Config.Chats with a chat's exact id, or else the first
// whose pattern matches it. The result is empty if the chat has no entry.
func (b *Bot) chatConfig(id chat.ChatID) ChatConfig {
	var byPrefix ChatConfig
	for _, c := range b.Config.Chats {
		if c.ID == string(id) {
			return c
		}
		prefix, isPattern := strings.CutSuffix(c.ID, "*")
		if isPattern && byPrefix.ID == "" && strings.HasPrefix(string(id), prefix) {
			byPrefix = c
		}
	}
	return byPrefix
}

// Agent returns the agent that answers in a chat. Routes count only in a bot from [Bot.RoutedFor].
func (b *Bot) Agent(id chat.ChatID) *agent.Agent {
	return b.Agents[cmp.Or(b.chatConfig(id).Agent, b.Config.Agent)]
}

// Prompt returns a chat's addition to the system prompt.
func (b *Bot) Prompt(id chat.ChatID) string { return b.chatConfig(id).Prompt }

// Downloader returns what reads the bot's attachments, if its platform has any.
func (b *Bot) Downloader() (downloader chat.Downloader, ok bool) {
	if b.Prefetcher != nil {
		return b.Prefetcher, true
	}
	downloader, ok = b.Adapter.(chat.Downloader)
	return downloader, ok
}

// MaxAttachmentBytes returns the size of the largest attachment that is downloaded.
func (b *Bot) MaxAttachmentBytes() int64 { return int64(b.Config.MaxAttachmentMB) << 20 }

// IsAdmin reports whether a person administers the bot.
func (b *Bot) IsAdmin(person chat.UserID) bool {
	return person.IsOperator() || slices.Contains(b.Config.Admins, string(person))
}

// HasAdminTools reports whether tools that run for a person may change what belongs to everyone, such as shared facts.
// A program's may not, and a member's only if their role does more than send.
func (b *Bot) HasAdminTools(q store.Queries, person chat.UserID) (bool, error) {
	switch {
	case person.IsKey(), person.IsHook():
		return false, nil
	case person.HasRole() && b.Roles != nil:
		return b.Roles.MayOperate(q, person, b.Name)
	}
	return b.IsAdmin(person), nil
}

// HasHookIn reports whether a hook posts in a chat.
func (b *Bot) HasHookIn(id chat.ChatID) bool { return slices.Contains(b.HookChats, id) }

// IsGuest reports whether a person is an operator, writing through the API into chats that belong to
// other people. A direct chat is then not the person's own.
func (b *Bot) IsGuest(person chat.UserID) bool { return person.IsOperator() && !b.OperatorOwned }

// Approvers lists those who may approve a tool call.
func (b *Bot) Approvers() []string {
	if len(b.Config.Approvers) > 0 {
		return b.Config.Approvers
	}
	return b.Config.Admins
}

// IsApprover reports whether a person may approve a tool call.
func (b *Bot) IsApprover(person chat.UserID) bool {
	return (b.OperatorOwned && person.IsOperator()) || slices.Contains(b.Approvers(), string(person))
}

// BusyMode returns what a new message does to a running turn of the conversation.
func (b *Bot) BusyMode(c store.Conversation) store.BusyMode {
	return cmp.Or(c.BusyMode, store.BusyMode(b.Agent(c.Key.Chat).Config().BusyMode))
}

// ListsUser reports whether a person is an admin, or on the allow_users list that applies in a chat.
func (b *Bot) ListsUser(person chat.UserID, id chat.ChatID) bool {
	allowed := b.Config.AllowUsers
	if b.HasOwnAllowList(id) {
		allowed = b.chatConfig(id).AllowUsers
	}
	return b.IsAdmin(person) || slices.Contains(allowed, "*") || slices.Contains(allowed, string(person))
}

// HasOwnAllowList reports whether a chat has its own allow_users or allow_departments.
// Only the people whom those list, and the admins, have access there.
func (b *Bot) HasOwnAllowList(id chat.ChatID) bool {
	c := b.chatConfig(id)
	return c.AllowUsers != nil || c.AllowDepartments != nil
}

// AllowedDepartments returns the allow_departments list that applies in a chat.
func (b *Bot) AllowedDepartments(id chat.ChatID) []string {
	if b.HasOwnAllowList(id) {
		return b.chatConfig(id).AllowDepartments
	}
	return b.Config.AllowDepartments
}

// ListsBot reports whether the configuration lets another bot talk to this one.
func (b *Bot) ListsBot(id chat.UserID) bool {
	return slices.Contains(b.Config.AllowBots, "*") || slices.Contains(b.Config.AllowBots, string(id))
}

// IsAddressedBy reports whether a message is meant for the bot.
func (b *Bot) IsAddressedBy(m chat.Message) bool {
	needsMention := b.Config.RequireMention
	if override := b.chatConfig(m.Chat).RequireMention; override != nil {
		needsMention = *override
	}
	return m.Direct || m.Mentioned || !needsMention
}

// ConversationOf returns the key of the conversation that a message belongs to.
func (b *Bot) ConversationOf(m chat.Message) chat.ConversationKey {
	key := chat.ConversationKey{Bot: b.Name, Chat: m.Chat, Thread: m.Thread}
	if !m.Direct && m.Thread == "" && !b.SharesConversation(m.Chat) {
		key.User = m.Sender.ID
	}
	return key
}

// SharesConversation reports whether the members of a group share one conversation outside its topics.
func (b *Bot) SharesConversation(group chat.ChatID) bool {
	return cmp.Or(b.chatConfig(group).GroupScope, b.Config.GroupScope) != "user"
}

// Language returns the language of the gateway's own replies to someone who last wrote in the given one, which may be "".
func (b *Bot) Language(written chat.Language) chat.Language {
	if b.Config.Language != "auto" {
		return chat.Language(b.Config.Language)
	}
	return cmp.Or(written, chat.English)
}

// Workspace returns the absolute path of a conversation's folder.
func (b *Bot) Workspace(key chat.ConversationKey) string {
	if shared := b.AgentOf(key).Config().Workspace; shared != "" {
		return shared
	}
	return workspace.PrivatePath(b.Workspaces, key)
}

// UserEntry returns an inbox item as a transcript holds it, without its note, quote or attachments.
func (b *Bot) UserEntry(item store.InboxItem) transcript.User {
	if item.Request != nil {
		return *item.Request
	}
	m := item.Message
	u := transcript.User{Text: m.Text, Sender: string(m.Sender.ID), Created: m.Created, Advised: item.Advised}
	for _, author := range m.Authors {
		u.Forwarded = append(u.Forwarded, string(author))
	}
	if !m.Direct {
		u.Speaker = cmp.Or(people.CleanName(m.Sender.Name), u.Sender)
		u.AnswersInChat = item.AnswersInChat
	}
	return u
}

// Payer returns whose budgets a person's turn in the conversation counts against. A task counts against those of the agent that started it.
func (b *Bot) Payer(c store.Conversation, person chat.UserID) store.Payer {
	payer := store.Payer{Agent: b.Agent(c.Key.Chat).Name(), Bot: b.Name, Person: person, Conversation: c.ID}
	if runsAs := b.AgentOf(c.Key).Name(); runsAs != payer.Agent {
		payer.Delegate = runsAs
	}
	return payer
}

// WithName returns the person with their name filled in, if it is stored or the platform gives it quickly. It stores
// nothing, so it serves for strangers too. It may call the platform, so it must not run inside a transaction.
func (b *Bot) WithName(ctx context.Context, person chat.Person) chat.Person {
	namer, ok := b.Adapter.(chat.Namer)
	if !ok || person.Name != "" || person.IsBot {
		return person
	}
	ctx, cancel := context.WithTimeout(ctx, nameTimeout)
	defer cancel()
	person.Name = b.People.Stored(ctx, person.ID).Name
	if person.Name != "" {
		return person
	}
	name, err := namer.NameOf(ctx, person.ID)
	if err != nil {
		b.Log.Debug("cannot look up a name", zap.Error(err))
	}
	person.Name = name
	return person
}
