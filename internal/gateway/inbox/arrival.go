package inbox

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/accounts"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

const (
	// maxWaiting bounds the messages that wait in one conversation.
	maxWaiting = 100
	// staleAfter is the age at which a command may no longer be what its sender wants.
	staleAfter = time.Hour
)

// An arrival is one message on its way into the inbox. A duplicate shows only
// when it is stored, which undoes all that was done for it until then.
type arrival struct {
	bot          *bots.Bot
	allowances   *allowances
	unnoted      *atomic.Pointer[time.Time]
	message      chat.Message
	prompt       bool               // the message is an operator's prompt
	admitted     bool               // its sender may talk to the bot there
	conversation store.Conversation // zero for a message that reaches none
	outcome      outcome
}

// identify comes before the transaction, because it may have to ask the platform.
func (a *arrival) identify(ctx context.Context, q store.Queries) (err error) {
	switch m := a.message; {
	case m.Sender.IsBot:
		a.admitted = a.bot.ListsBot(m.Sender.ID)
	case a.bot.Addressed(m):
		a.admitted, err = access.Admits(ctx, q, a.bot, m.Sender.ID, m.Chat)
		if cmd, _ := commands.Parse(m.Text); err == nil && (m.Direct && !a.admitted || cmd != nil && cmd.Right == commands.Approve) {
			a.message.Sender = a.bot.Named(ctx, m.Sender) // a card will show who it was
		}
	case a.bot.Config.GroupContext > 0:
		a.admitted, err = access.Knows(q, a.bot, m.Sender.ID, m.Chat)
	}
	return err
}

func (a *arrival) admit(tx *store.Tx) (err error) {
	if err := a.noteGap(tx); err != nil {
		return err
	}
	m := a.message
	if a.admitted && !m.Sender.IsBot { // an admin may have revoked the sender's access since identify
		a.admitted, err = access.StillAdmits(tx.Queries, a.bot, m.Sender.ID, m.Chat)
		if err != nil {
			return err
		}
	}
	cmd, argument := commands.Of(m)
	if a.prompt {
		cmd = nil
	}
	switch {
	case m.Sender.IsBot && !a.admitted:
		return a.drop(tx, store.Ignored, fromBot)
	case !a.bot.Addressed(m):
		return a.overhear(tx)
	case m.Sender.IsBot:
		if hops, err := a.hops(tx); err != nil || hops >= a.bot.Config.MaxBotHops {
			return errors.Join(err, a.drop(tx, store.Ignored, tooManyHops))
		}
	case !a.admitted && (cmd == nil || cmd.Right == commands.Talk || !cmd.Right.HeldBy(a.bot, m.Sender.ID)):
		if err := a.drop(tx, store.Refused, notAllowed); err != nil || !m.Direct {
			return err
		}
		return access.TurnAway(tx, a.bot, m)
	}

	language := i18n.Detect(m.Text)
	if (cmd != nil || a.prompt) && language != chat.Chinese { // a command's English says nothing about its sender
		language = ""
	}
	if a.conversation, err = tx.OpenConversation(a.bot.ConversationOf(m), language); err != nil {
		return err
	}
	if cmd == nil && !a.prompt && a.conversation.Turn != 0 {
		cmd = commands.ParseBare(m.Text)
	}

	item := store.InboxItem{Bot: a.bot.Name, Conversation: a.conversation.ID, State: store.Waiting, Message: m, Mode: a.bot.BusyMode(a.conversation)}
	if refused, err := a.refuseIfTooFast(tx, cmd, item); err != nil || refused {
		return err
	}
	switch {
	case len(m.Text) > chat.MaxText:
		return a.refuse(tx, tooLong, i18n.TooLong, chat.MaxText>>10)
	case a.prompt:
		item.Mode = store.Queue
	case cmd != nil:
		item.Command, item.Message.Text = cmd.Name, argument
		return a.command(tx, cmd, item)
	case m.Unreadable != "":
		return a.refuse(tx, unreadable, i18n.Unreadable)
	case m.Text == "" && len(m.Attachments) == 0 && m.Quotes == "" && m.Platform == nil && m.Direct:
		return a.refuse(tx, empty, i18n.Empty)
	}
	return a.enqueue(tx, item)
}

// refuseIfTooFast counts the message against its sender's rate limit, and refuses it if they are over it.
func (a *arrival) refuseIfTooFast(tx *store.Tx, cmd *commands.Command, item store.InboxItem) (refused bool, err error) {
	if cmd != nil {
		skips, err := cmd.SkipsRateLimit(commands.NewCall(tx, a.bot, a.conversation, item))
		if err != nil || skips {
			return false, err
		}
	}
	limit := a.bot.Config.RateLimit
	allowed, tell := a.allowances.spend(tx, limit, a.message)
	switch {
	case allowed:
		return false, nil
	case tell:
		return true, a.refuse(tx, tooFast, i18n.TooFast, limit.Every)
	}
	return true, a.drop(tx, store.Refused, tooFast)
}

// command runs a command in this very transaction, so that it overtakes any turn, unless it must wait for one to end.
func (a *arrival) command(tx *store.Tx, cmd *commands.Command, item store.InboxItem) error {
	switch age := tx.Now().Sub(a.message.Created); {
	case !cmd.Right.HeldBy(a.bot, a.message.Sender.ID):
		return a.refuse(tx, noRight, i18n.NoRight, cmd.Name)
	case age > staleAfter && !cmd.Forwards:
		return a.refuse(tx, staleCommand, i18n.StaleCommand, cmd.Name, age.Round(time.Minute))
	case !cmd.DuringTurn:
		return a.enqueue(tx, item)
	}
	call := commands.NewCall(tx, a.bot, a.conversation, item)
	if err := cmd.Run(call); err != nil {
		return err
	}
	if call.Item.Command == "" {
		return a.enqueue(tx, call.Item)
	}
	a.outcome, item.State = command, store.Done
	return tx.Accept(item)
}

func (a *arrival) enqueue(tx *store.Tx, item store.InboxItem) error {
	switch waiting, err := tx.CountWaiting(a.conversation.ID); {
	case err != nil:
		return err
	case waiting >= maxWaiting:
		return a.refuse(tx, queueFull, i18n.TooManyWaiting, waiting)
	}
	if a.outcome = accepted; item.Command != "" {
		a.outcome = command
	}
	if err := a.remind(tx); err != nil {
		return err
	}
	return tx.Accept(item)
}

// remind tells a person whose message must wait if the turn ahead of it is itself waiting for someone.
func (a *arrival) remind(tx *store.Tx) error {
	c, m := a.conversation, a.message
	if c.Turn == 0 || c.Stopping || m.Sender.IsBot || m.Anchor != "" {
		return nil
	}
	return errors.Join(approvals.Remind(tx, a.bot, c, m), accounts.Remind(tx, a.bot, c, m))
}

// hops counts the bots' messages in this chat since a person last spoke, within the last day.
func (a *arrival) hops(tx *store.Tx) (int, error) {
	m := a.message
	before, err := tx.ItemsIn(a.bot.Name, m.Chat, m.Created.Add(-24*time.Hour), m.Created, a.bot.Config.MaxBotHops)
	if person := slices.IndexFunc(before, func(i store.InboxItem) bool { return !i.Message.Sender.IsBot }); person >= 0 {
		return person, err
	}
	return len(before), err
}

// overhear keeps, of a group message to others, only what a later request could bring along.
func (a *arrival) overhear(tx *store.Tx) error {
	kept := a.message.Envelope()
	kept.Attachments = a.message.Attachments
	if a.bot.Config.GroupContext > 0 && a.admitted && len(a.message.Text) <= chat.MaxText {
		kept.Text = a.message.Text
	}
	a.outcome = notMentioned
	return tx.Accept(store.InboxItem{Bot: a.bot.Name, State: store.Ignored, Reason: string(notMentioned), Message: kept})
}

// drop records that a message was seen and why it goes no further, but not what it said.
func (a *arrival) drop(tx *store.Tx, state store.State, why outcome) error {
	a.outcome = why
	return tx.Accept(store.InboxItem{
		Bot: a.bot.Name, Conversation: a.conversation.ID, State: state, Reason: string(why), Message: a.message.Envelope(),
	})
}

// refuse drops a message and tells its sender why.
func (a *arrival) refuse(tx *store.Tx, why outcome, phrase i18n.Phrase, args ...any) error {
	if err := a.drop(tx, store.Refused, why); err != nil {
		return err
	}
	language := a.bot.Language(a.conversation.Language)
	return a.bot.Outbox.Post(tx, a.conversation.ID, chat.Reply{
		To: a.message.ReplyAddress(), Language: language, Text: phrase.In(language, args...),
	})
}
