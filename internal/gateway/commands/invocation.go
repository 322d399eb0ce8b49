package commands

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gatewayd/internal/agent"
	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var usageHeading = i18n.Phrase{English: "Use it like this:", Chinese: "用法："}

// Invocation is one use of a command. Its transaction has locked the conversation.
type Invocation struct {
	Tx           *store.Tx
	Bot          *bots.Bot
	Conversation store.Conversation
	// Item is the command's inbox item, whose text is the argument. A command
	// that clears Item.Command passes the item on as an ordinary message.
	Item     store.InboxItem
	Language chat.Language
}

// NewInvocation prepares an invocation that replies in its sender's language, or else in the conversation's.
func NewInvocation(tx *store.Tx, bot *bots.Bot, c store.Conversation, item store.InboxItem) *Invocation {
	return &Invocation{Tx: tx, Bot: bot, Conversation: c, Item: item, Language: bot.Language(cmp.Or(item.Language, c.Language))}
}

func (in *Invocation) argument() string { return in.Item.Message.Text }

func (in *Invocation) sender() chat.UserID { return in.Item.Message.Sender.ID }

func (in *Invocation) agent() *agent.Agent { return in.Bot.Agent(in.Conversation.Key.Chat) }

// hasTool reports whether the chat's agent offers a tool to the sender. It takes their departments as they were last known.
func (in *Invocation) hasTool(name string) bool {
	config := in.agent().Config()
	departments := in.Bot.People.Departments.LastKnown(in.sender())
	return slices.Contains(config.Tools, name) && config.ToolAccess.AllowsUser(string(in.sender()), departments, name)
}

// caller describes who gave the command and where, which decides the facts and jobs that they may see.
func (in *Invocation) caller() assistant.Caller {
	m := in.Item.Message
	return assistant.Caller{
		Bot:          string(in.Bot.Name),
		Conversation: in.Conversation.ID,
		Chat:         string(m.Chat),
		Direct:       m.Direct,
		Person:       string(m.Sender.ID),
		Admin:        in.Bot.IsAdmin(m.Sender.ID),
	}
}

// subcommand splits an argument such as "forget #3". The id is zero if the object is not a positive number.
func (in *Invocation) subcommand() (verb, object string, id int64) {
	words := strings.Fields(strings.ToLower(in.argument()))
	verb, object, _ = strings.Cut(strings.Join(words, " "), " ")
	id, err := strconv.ParseInt(strings.TrimPrefix(object, "#"), 10, 64)
	if err != nil || id < 0 {
		return verb, object, 0
	}
	return verb, object, id
}

// text formats a phrase in the invocation's language.
func (in *Invocation) text(phrase i18n.Phrase, args ...any) string {
	return phrase.In(in.Language, args...)
}

// reply answers the command with a phrase.
func (in *Invocation) reply(phrase i18n.Phrase, args ...any) error {
	return in.replyLines(in.text(phrase, args...))
}

// replyLines answers the command with lines of Markdown. Empty lines are left out.
func (in *Invocation) replyLines(lines ...string) error {
	return in.Bot.Outbox.Post(in.Tx, in.Conversation.ID, chat.Reply{
		To:       in.Item.Message.ReplyAddress(),
		Language: in.Language,
		Text:     i18n.Lines(lines...),
	})
}

// replyUsage answers a wrong argument with the command's line of /help.
func (in *Invocation) replyUsage() error {
	return in.replyLines(in.text(usageHeading), in.helpLine(*Lookup(in.Item.Command)))
}
