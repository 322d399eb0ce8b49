package bots

import (
	"context"
	"slices"

	"gatewayd/internal/chat"
)

// A Route gives the people of some departments, and of all below them, an agent of their own.
type Route struct {
	Departments []string `mapstructure:"departments" required:"true"`
	Agent       string   `mapstructure:"agent" ref:"agents,optional" required:"true"`
}

// AgentNames lists the agents that answer for the bot: its own, and those of its chats and routes.
func (c Config) AgentNames() []string {
	names := []string{c.Agent}
	for _, entry := range c.Chats {
		if entry.Agent != "" {
			names = append(names, entry.Agent)
		}
	}
	for _, route := range c.Routes {
		names = append(names, route.Agent)
	}
	return names
}

// HasRoutesIn reports whether the agent that answers in a chat depends on who asks. A chat's own agent comes before any route.
func (b *Bot) HasRoutesIn(id chat.ChatID) bool {
	return len(b.Config.Routes) > 0 && b.chatConfig(id).Agent == ""
}

// RoutedFor returns the bot as one person has it in a chat: with the agent of their first route in the place of the bot's own.
// It may wait for the platform. If their departments are unknown, it returns the bot as it is, and the error.
func (b *Bot) RoutedFor(ctx context.Context, person chat.UserID, in chat.ChatID) (*Bot, error) {
	if !b.HasRoutesIn(in) {
		return b, nil
	}
	own, err := b.People.Departments.Of(ctx, person)
	if err != nil {
		return b, err
	}
	for _, route := range b.Config.Routes {
		if slices.ContainsFunc(own, func(id string) bool { return slices.Contains(route.Departments, id) }) {
			return b.withAgent(route.Agent), nil
		}
	}
	return b, nil
}

func (b *Bot) withAgent(name string) *Bot {
	routed := *b
	routed.Config.Agent = name
	return &routed
}

// PossibleWorkspaces lists each folder that a conversation may have worked in, whoever asked.
func (b *Bot) PossibleWorkspaces(key chat.ConversationKey) []string {
	folders := []string{b.Workspace(key)}
	for _, route := range b.Config.Routes {
		if folder := b.withAgent(route.Agent).Workspace(key); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}
