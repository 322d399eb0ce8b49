// Package commands holds what people can tell the gateway itself, by typing or by a button.
//
// A command is a function of one transaction: its effect, its answer and the
// record of its message commit together, so it happens exactly once.
package commands

import (
	"slices"
	"strings"
	"unicode"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// Command is one row of the table.
type Command struct {
	Name    string
	Aliases []string
	Usage   string // of its argument
	Help    i18n.Phrase
	Right   Right
	// DuringTurn commands run as they arrive. The others change the transcript,
	// so they wait in line for the running turn to end.
	DuringTurn bool
	// Forwards marks a command that only says how its argument goes to the model. Age does not spoil it.
	Forwards bool
	// BeginsTurn marks a command that /stop cancels while it waits, as it does a message.
	BeginsTurn bool
	Run        func(*Call) error
}

// RunWaiting runs a command whose inbox item has waited for a turn to end, and settles that item.
// An item that the command passes on as an ordinary message goes on waiting, for a turn of its own.
func (cmd *Command) RunWaiting(c *Call) error {
	if err := cmd.Run(c); err != nil {
		return err
	}
	if c.Item.Command == "" {
		return c.Tx.UpdateItem(c.Item)
	}
	// Settle leaves the item alone if the command began a turn, which has taken it.
	_, err := c.Tx.Settle(c.Item.ID, store.Done, "command")
	return err
}

// SkipsRateLimit reports whether a call is taken even from someone who is over their rate limit. That
// holds for an approver's or admin's command, and for a /stop that has something to stop. Neither starts a turn.
func (cmd *Command) SkipsRateLimit(c *Call) (bool, error) {
	if cmd.Name == "stop" {
		return hasWorkToStop(c)
	}
	return cmd.Right != Talk && cmd.Right.HeldBy(c.Bot, c.sender()), nil
}

// Right is what a person needs in order to give a command.
type Right int

// The rights.
const (
	Talk Right = iota
	Approve
	Administer
)

// HeldBy reports whether a person who may talk to the bot has the right.
func (r Right) HeldBy(bot *bots.Bot, person chat.UserID) bool {
	return r == Talk || r == Approve && bot.IsApprover(person) || r == Administer && bot.IsAdmin(person)
}

// Named returns the command with this name or alias, or nil.
func Named(name string) *Command {
	for _, cmd := range table() {
		if cmd.Name == name || slices.Contains(cmd.Aliases, name) {
			return &cmd
		}
	}
	return nil
}

// Of returns the command that a message gives and its argument, or nil.
func Of(m chat.Message) (cmd *Command, argument string) {
	if m.AskAdvisors {
		return Named("moa"), strings.TrimSpace(m.Text)
	}
	return Parse(m.Text)
}

// Parse returns the command that text gives and its argument, or nil. Only a known
// name counts, so "/etc/hosts is empty" and "/tmp is full" are ordinary messages.
func Parse(text string) (cmd *Command, argument string) {
	text = strings.TrimSpace(text)
	name, slashed := strings.CutPrefix(text, "/")
	if !slashed {
		if name, slashed = strings.CutPrefix(text, "／"); !slashed {
			return nil, ""
		}
	}
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, argument = name[:end], strings.TrimSpace(name[end:])
	}
	return Named(strings.ToLower(name)), argument
}

// ParseBare returns the command that a single word stands for while a turn is running, or nil.
func ParseBare(text string) *Command {
	if word := strings.Trim(text, " \n\t.!。！"); strings.EqualFold(word, "stop") || word == "停止" {
		return Named("stop")
	}
	return nil
}

// Call is one use of a command. Its conversation is locked.
type Call struct {
	Tx           *store.Tx
	Bot          *bots.Bot
	Conversation store.Conversation
	// Item is the command's message. A command that clears its Command passes it on as an ordinary one.
	Item     store.InboxItem
	Language chat.Language
}

// NewCall prepares a call.
func NewCall(tx *store.Tx, bot *bots.Bot, c store.Conversation, item store.InboxItem) *Call {
	return &Call{Tx: tx, Bot: bot, Conversation: c, Item: item, Language: bot.Language(c.Language)}
}

func (c *Call) argument() string { return c.Item.Message.Text }

func (c *Call) sender() chat.UserID { return c.Item.Message.Sender.ID }

// word puts a phrase in the caller's language.
func (c *Call) word(phrase i18n.Phrase, args ...any) string { return phrase.In(c.Language, args...) }

func (c *Call) say(phrase i18n.Phrase, args ...any) error { return c.answer(c.word(phrase, args...)) }

// answer replies with lines of Markdown.
func (c *Call) answer(lines ...string) error {
	return c.Bot.Outbox.Post(c.Tx, c.Conversation.ID, chat.Reply{
		To: c.Item.Message.ReplyAddress(), Language: c.Language, Text: i18n.Lines(lines...),
	})
}

// misused answers with the command's line of help.
func (c *Call) misused() error {
	return c.answer(c.word(i18n.Usage), c.helpLine(*Named(c.Item.Command)))
}

func (c *Call) helpLine(cmd Command) string {
	return "- `" + strings.TrimSpace("/"+cmd.Name+" "+cmd.Usage) + "` " + c.word(cmd.Help)
}

func help(c *Call) error {
	var lines []string
	for _, cmd := range table() {
		if cmd.Right.HeldBy(c.Bot, c.sender()) {
			lines = append(lines, c.helpLine(cmd))
		}
	}
	return c.answer(lines...)
}
