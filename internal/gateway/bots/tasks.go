package bots

import (
	"slices"
	"time"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
)

// TaskLimits bound the tasks that people and agents start.
type TaskLimits struct {
	// MaxPerPerson bounds one person's open tasks with one bot. Zero turns tasks off.
	MaxPerPerson int `mapstructure:"max_per_person" default:"16" min:"0" max:"10000"`
	// MaxTotal bounds the open tasks of all bots and replicas.
	MaxTotal int `mapstructure:"max_total" default:"4096" min:"1" max:"100000"`
	// Timeout bounds the time from a task's start to its end, including any that it waits.
	Timeout time.Duration `mapstructure:"timeout" default:"1h" min:"1s" max:"168h"`
	// TreeTokens bounds the tokens of all tasks that go back to one message. Zero means no limit.
	TreeTokens int `mapstructure:"tree_tokens" default:"2000000" min:"0"`
}

// AgentOf returns the agent of a conversation. That is its chat's, unless it is a task of another agent that still exists.
func (b *Bot) AgentOf(key chat.ConversationKey) *agent.Agent {
	if chosen := b.Agents[key.Agent]; chosen != nil {
		return chosen
	}
	return b.Agent(key.Chat)
}

// MayDelegateTo reports whether a chat's agent may hand work to the named one. An empty name means itself.
func (b *Bot) MayDelegateTo(in chat.ChatID, name string) bool {
	own := b.Agent(in)
	return name == "" || name == own.Name() || slices.Contains(own.Config().Delegates, name)
}
