package bots

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Config holds the settings that a bot has on any platform.
type Config struct {
	Agent string `mapstructure:"agent" ref:"agents"`
	// AllowUsers holds ids, or "*" for everyone. If it is empty, only the admins have access.
	AllowUsers []string `mapstructure:"allow_users"`
	// AllowDepartments gives access to everyone in these departments and in all below them.
	AllowDepartments []string `mapstructure:"allow_departments"`
	Admins           []string `mapstructure:"admins"`
	// Approvers may approve tool calls. If it is empty, the admins may.
	Approvers      []string `mapstructure:"approvers"`
	RequireMention bool     `mapstructure:"require_mention" default:"true"`
	// GroupScope says whether a group shares one conversation or each person has their own.
	GroupScope string `mapstructure:"group_scope" default:"chat" oneof:"chat user"`
	Streaming  bool   `mapstructure:"streaming" default:"true"`
	// Pacing keeps the adapter's calls under the platform's published rate limits.
	Pacing   bool   `mapstructure:"pacing" default:"true"`
	Language string `mapstructure:"language" default:"auto" oneof:"auto en zh"`
	// BatchWindow is how long a message with only attachments waits for text to follow. A message with text never waits.
	BatchWindow     time.Duration `mapstructure:"batch_window" default:"1500ms" min:"0s" max:"1m"`
	MaxAttachmentMB int           `mapstructure:"max_attachment_mb" default:"100" min:"1" max:"2048"`
	RateLimit       RateLimit     `mapstructure:"rate_limit"`
	// GroupContext is how many of a group's latest messages that were not for the bot are given to the model with a request.
	GroupContext int `mapstructure:"group_context" min:"0" max:"100"`
	// AllowBots holds the ids of other bots that may talk to this one, or "*".
	AllowBots []string `mapstructure:"allow_bots"`
	// MaxBotHops is how many bots' messages in a row are answered before a person must speak.
	MaxBotHops int `mapstructure:"max_bot_hops" default:"10" min:"1" max:"100"`
	// AnswerReactions makes a reaction to one of the bot's messages start a turn. It is recorded either way.
	AnswerReactions bool `mapstructure:"answer_reactions"`
	// Feedback puts thumbs under each finished answer.
	Feedback bool `mapstructure:"feedback"`
	// Welcome is said to a person who opens the bot for the first time, and to a group that it is added to.
	Welcome string `mapstructure:"welcome" verbatim:"true"`
	// Mentions lets an answer in a group mention its members.
	Mentions bool         `mapstructure:"mentions"`
	Chats    []ChatConfig `mapstructure:"chats"`
	Routes   []Route      `mapstructure:"routes"`
}

// RateLimit bounds one person's messages to a bot: Burst at once, and then one in each interval of Every.
// A Burst of zero is no limit.
type RateLimit struct {
	Burst int           `mapstructure:"burst" default:"100" min:"0" max:"1000000"`
	Every time.Duration `mapstructure:"every" default:"1s" min:"1ms" max:"1h"`
}

// ChatConfig overrides a bot's settings in one chat. A setting that it leaves out keeps the bot's value.
type ChatConfig struct {
	// ID is a chat's id. With a * at its end, it matches every id that starts so.
	ID               string   `mapstructure:"id" required:"true"`
	Agent            string   `mapstructure:"agent" ref:"agents,optional"`
	AllowUsers       []string `mapstructure:"allow_users"`
	AllowDepartments []string `mapstructure:"allow_departments"`
	RequireMention   *bool    `mapstructure:"require_mention"`
	GroupScope       string   `mapstructure:"group_scope" oneof:"chat user"`
	// Prompt is added to the agent's system prompt.
	Prompt string `mapstructure:"prompt" verbatim:"true"`
}

// Validate reports the entries that could never match a person or a chat.
func (c Config) Validate(fault func(key, cause, fix string)) {
	checkIDs := func(key string, ids []string) {
		hasSpace := func(id string) bool { return strings.ContainsFunc(id, unicode.IsSpace) }
		if i := slices.IndexFunc(ids, hasSpace); i >= 0 {
			fault(key, fmt.Sprintf("item %d has a space in it, as no id does", i+1), "give ids, not names, with commas between them")
		}
	}
	checkIDs("allow_users", c.AllowUsers)
	checkIDs("allow_departments", c.AllowDepartments)
	checkIDs("allow_bots", c.AllowBots)
	checkIDs("admins", c.Admins)
	checkIDs("approvers", c.Approvers)
	if slices.Contains(c.Admins, "*") {
		fault("admins", `"*" does not stand for everyone here`, `list their ids; to let everyone talk, put "*" in allow_users`)
	}
	if slices.Contains(c.Approvers, "*") {
		fault("approvers", `"*" does not stand for everyone here`, "list their ids, or set the tool to never under the agent's approval")
	}
	for i, route := range c.Routes {
		checkIDs(fmt.Sprintf("routes[%d].departments", i), route.Departments)
	}
	for i, entry := range c.Chats {
		checkIDs(fmt.Sprintf("chats[%d].allow_departments", i), entry.AllowDepartments)
		checkIDs(fmt.Sprintf("chats[%d].allow_users", i), entry.AllowUsers)
		key := fmt.Sprintf("chats[%d].id", i)
		if slices.ContainsFunc(c.Chats[:i], func(earlier ChatConfig) bool { return earlier.ID == entry.ID }) {
			fault(key, "an earlier entry has the same id, so this one would never apply", "merge the two")
		} else if strings.Contains(strings.TrimSuffix(entry.ID, "*"), "*") {
			fault(key, "a * matches only at the end of an id", "give the whole id, or its start and then *")
		}
	}
}
