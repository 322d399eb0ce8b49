// Package commands holds what people can tell the gateway itself, by typing a command or pressing a button.
//
// A command runs inside one transaction. Its effect, its reply and its inbox item
// commit together, so it happens exactly once.
package commands

import (
	"slices"
	"strings"
	"unicode"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// Command describes one slash command.
type Command struct {
	Name    string
	Aliases []string
	// Usage shows the form of the argument in /help. It is empty if the command takes none.
	Usage string
	Help  i18n.Phrase
	Right Right
	// DuringTurn marks a command that runs as soon as it arrives. The others
	// change the transcript, so they wait in the inbox until no turn is open.
	DuringTurn bool
	// Forwards marks a command that only chooses how its argument goes to the model.
	// Like an ordinary message, it is taken however late it arrives.
	Forwards bool
	// BeginsTurn marks a command that starts a turn, so /stop cancels it while it waits.
	BeginsTurn bool
	// Enabled, if set, reports whether a bot has the command. For other bots its name is ordinary text.
	Enabled func(*bots.Bot) bool
	Run     func(*Invocation) error
}

// existsFor reports whether a bot has the command.
func (cmd *Command) existsFor(bot *bots.Bot) bool { return cmd.Enabled == nil || cmd.Enabled(bot) }

// RunWaiting runs a command whose inbox item has waited for a turn to end, and settles that item.
// An item that the command passes on as an ordinary message goes on waiting, for a turn of its own.
func (cmd *Command) RunWaiting(in *Invocation) error {
	if err := cmd.Run(in); err != nil {
		return err
	}
	if in.Item.Command == "" {
		return in.Tx.UpdateItem(in.Item)
	}
	// Settle leaves the item alone if the command began a turn, which has taken it.
	_, err := in.Tx.Settle(in.Item.ID, store.Done, "command")
	return err
}

// SkipsRateLimit reports whether the command is taken even from someone who is over their rate limit. That
// holds for an approver's or admin's command, and for a /stop that has something to stop. Neither starts a turn.
func (cmd *Command) SkipsRateLimit(in *Invocation) (bool, error) {
	if cmd.Name == "stop" {
		return in.hasWorkToStop()
	}
	return cmd.Right.GrantedTo(in.Bot, in.sender()), nil
}

// IsAboutOwnTurn reports whether the command concerns what its sender has running, and not the conversation that a group shares.
func (cmd *Command) IsAboutOwnTurn() bool {
	return cmd.Forwards || cmd.Name == "stop" || cmd.Name == "status"
}

// IsAboutLastTurn reports whether the command takes back the latest turn.
func (cmd *Command) IsAboutLastTurn() bool { return cmd.Name == "undo" || cmd.Name == "retry" }

// AllowedTo reports whether a person who has access to the bot may give the command.
// A call that waits for their own confirmation lets them answer it as an approver would.
func (cmd *Command) AllowedTo(tx *store.Tx, bot *bots.Bot, person chat.UserID) (bool, error) {
	held := cmd.Right.HeldBy(bot, person)
	if held || cmd.Right != Approve {
		return held, nil
	}
	return approvals.AwaitsConfirmation(tx, bot, person)
}

// Right is what a person needs in order to give a command.
type Right int

// The rights. Everyone with access to a bot has Talk.
const (
	Talk Right = iota
	Approve
	Administer
)

// HeldBy reports whether a person who has access to the bot has the right.
func (r Right) HeldBy(bot *bots.Bot, person chat.UserID) bool {
	return r == Talk || r.GrantedTo(bot, person)
}

// GrantedTo reports whether the configuration gives a person the right by naming them as
// an approver or an admin. They may use such a right even if they have no access otherwise.
func (r Right) GrantedTo(bot *bots.Bot, person chat.UserID) bool {
	switch r {
	case Approve:
		return bot.IsApprover(person)
	case Administer:
		return bot.IsAdmin(person)
	}
	return false
}

// Lookup returns the command with this name or alias, or nil.
func Lookup(name string) *Command {
	for _, cmd := range table() {
		if cmd.Name == name || slices.Contains(cmd.Aliases, name) {
			return &cmd
		}
	}
	return nil
}

// Parse returns the command that a message gives and its argument, or nil. Only a known
// name counts, so "/etc/hosts is empty" and "/tmp is full" are ordinary messages.
func Parse(bot *bots.Bot, m chat.Message) (cmd *Command, argument string) {
	if m.AskAdvisors {
		return Lookup("moa"), strings.TrimSpace(m.Text)
	}
	name, argument := splitCommand(m.Text)
	if name == "" {
		return nil, argument
	}
	cmd = Lookup(name)
	if cmd != nil && !cmd.existsFor(bot) {
		return nil, argument
	}
	return cmd, argument
}

// splitCommand returns the word after text's leading slash, in lower case, and the rest. Without that slash both are empty.
func splitCommand(text string) (name, argument string) {
	text = strings.TrimSpace(text)
	name, found := strings.CutPrefix(text, "/")
	if !found {
		name, found = strings.CutPrefix(text, "／") // the slash of a Chinese keyboard
	}
	if !found {
		return "", ""
	}
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		argument = strings.TrimSpace(name[end:])
		name = name[:end]
	}
	return strings.ToLower(name), argument
}

// ParseStopWord returns /stop if text is just the word "stop", and otherwise nil. It applies only while a turn is open.
func ParseStopWord(text string) *Command {
	word := strings.Trim(text, " \n\t.!。！")
	if strings.EqualFold(word, "stop") || word == "停止" {
		return Lookup("stop")
	}
	return nil
}
