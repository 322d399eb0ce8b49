package inbox

import (
	"context"
	"slices"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/store"
)

// botHopWindow is how far back other bots' messages count towards max_bot_hops.
const botHopWindow = 24 * time.Hour

// departmentsWait is how long a message waits for its sender's departments before it is stored.
const departmentsWait = time.Second

// checkAccess finds out whether the sender may talk to the bot. It runs
// before the transaction, because it may have to ask the platform.
func (a *arrival) checkAccess(ctx context.Context, q store.Queries) (err error) {
	m := a.message
	if m.Sender.IsBot {
		a.hasAccess = a.bot.ListsBot(m.Sender.ID)
		return nil
	}
	if !a.bot.IsAddressedBy(m) {
		// Access decides only whether the text is stored as context.
		if a.bot.Config.GroupContext > 0 && m.Text != "" {
			a.hasAccess, err = access.Check(ctx, q, a.bot, m.Sender.ID, m.Chat)
		}
		return err
	}
	a.hasAccess, err = access.Check(ctx, q, a.bot, m.Sender.ID, m.Chat)
	if err != nil {
		return err
	}
	if a.hasAccess {
		a.lookUpDepartments(ctx)
	}
	isStranger := m.Direct && !a.hasAccess
	answersApproval := a.command != nil && a.command.Right == commands.Approve
	if isStranger || answersApproval { // a card will show the sender's name
		a.message.Sender = a.bot.WithName(ctx, m.Sender)
	}
	return nil
}

// lookUpDepartments makes commands such as /help and /usage speak of the agent and the tools of the sender's department.
// A slow look-up does not hold up the ack: a command then speaks of the bot's own agent, and a turn waits for the answer.
func (a *arrival) lookUpDepartments(ctx context.Context) {
	m := a.message
	mayListTools := a.command != nil && a.bot.Agent(m.Chat).Config().ToolAccess.NameDepartments()
	if !mayListTools && !a.bot.HasRoutesIn(m.Chat) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, departmentsWait)
	defer cancel()
	if _, err := a.bot.People.Departments.Of(ctx, m.Sender.ID); err == nil {
		a.bot, _ = a.bot.RoutedFor(ctx, m.Sender.ID, m.Chat) // the departments are cached now
	}
}

// dropIfUnwanted stores a message that is to reach no conversation, and reports whether it was one: a message
// that is not for the bot, comes from someone without access, or continues a loop between bots.
func (a *arrival) dropIfUnwanted(tx *store.Tx) (dropped bool, err error) {
	m := a.message
	if a.hasAccess && !m.Sender.IsBot { // an admin may have revoked the sender's access since checkAccess
		a.hasAccess, err = access.Recheck(tx, a.bot, m.Sender.ID, m.Chat)
		if err != nil {
			return false, err
		}
	}
	switch {
	case m.Sender.IsBot && !a.hasAccess:
		return true, a.drop(tx, store.Ignored, fromBot)
	case !a.bot.IsAddressedBy(m):
		return true, a.saveOverheard(tx)
	case m.Sender.IsBot:
		return a.dropIfTooManyHops(tx)
	case a.hasAccess:
		return false, nil
	case a.command != nil && a.command.Right.GrantedTo(a.bot, m.Sender.ID):
		return false, nil
	}
	return true, a.refuseStranger(tx)
}

// refuseStranger drops a message from someone without access. Only in a direct chat are they told.
func (a *arrival) refuseStranger(tx *store.Tx) error {
	if err := a.drop(tx, store.Refused, notAllowed); err != nil {
		return err
	}
	if !a.message.Direct {
		return nil
	}
	return access.RefuseStranger(tx, a.bot, a.message, a.bot.Language(a.language))
}

// dropIfTooManyHops drops another bot's message if the chat's last max_bot_hops messages all came from bots.
func (a *arrival) dropIfTooManyHops(tx *store.Tx) (dropped bool, err error) {
	m := a.message
	limit := a.bot.Config.MaxBotHops
	earlier, err := tx.ItemsIn(a.bot.Name, m.Chat, m.Created.Add(-botHopWindow), m.Created, limit)
	if err != nil {
		return false, err
	}
	fromPerson := func(item store.InboxItem) bool { return !item.Message.Sender.IsBot }
	if len(earlier) < limit || slices.ContainsFunc(earlier, fromPerson) {
		return false, nil
	}
	return true, a.drop(tx, store.Ignored, tooManyHops)
}

// saveOverheard stores a group message that is not for the bot. It keeps only what a
// later request may bring along: the attachments and, with group_context, the text.
func (a *arrival) saveOverheard(tx *store.Tx) error {
	m := a.message.Envelope()
	m.Attachments = a.message.Attachments
	if a.bot.Config.GroupContext > 0 && a.hasAccess && len(a.message.Text) <= chat.MaxText {
		m.Text = a.message.Text
	}
	a.outcome = notMentioned
	return tx.Accept(store.InboxItem{Bot: a.bot.Name, State: store.Ignored, Reason: string(notMentioned), Message: m})
}
