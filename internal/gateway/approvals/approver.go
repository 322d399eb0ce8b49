package approvals

import (
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/store"
)

// What the model is told of a call that was not approved.
const (
	deniedRefusal    = "an approver denied this call. Do not try it in other words; ask the person what they want instead."
	declinedRefusal  = "the person declined this call. Do not try it in other words; ask them what they want instead."
	expiredRefusal   = "nobody approved this call in time. Tell the person, and do not try again unless they ask."
	statelessRefusal = "%s needs a person's approval, which cannot be given through this client. " +
		"Tell the person to ask in a chat or the console."
	noApproverRefusal = "this tool needs approval, and nobody can give it: the operator must set %s."
)

// NewApprover returns the approver through which one turn's agent gets its calls approved.
func NewApprover(bot *bots.Bot, turn waits.Turn) agent.Approver {
	return turnApprover{bot: bot, turn: turn}
}

type turnApprover struct {
	bot  *bots.Bot
	turn waits.Turn
}

// A request is a tool call that needs approval, with what is known of its turn.
type request struct {
	agent.ApprovalRequest
	conversation store.Conversation
	requester    chat.Person
	place        waits.Place
	language     chat.Language
	// copyToApprovers means that no approver is known to see the card at its place.
	copyToApprovers bool
}

// HasAsked implements [agent.Approver].
func (a turnApprover) HasAsked(ctx context.Context, key string) (bool, error) {
	if !a.turn.CanWait() { // the call will be refused, so there is nothing to prepare
		return true, nil
	}
	_, err := a.turn.Read(ctx).ApprovalOf(key)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Approve implements [agent.Approver].
func (a turnApprover) Approve(ctx context.Context, call agent.ApprovalRequest) (agent.Approval, error) {
	r := request{ApprovalRequest: call, conversation: a.turn.Conversation(), requester: a.turn.Request().Sender, language: a.turn.Language()}
	if !a.turn.CanWait() {
		err := a.turn.WriteUnlessStopped(ctx, func(tx *store.Tx) error { return auditNoApprover(tx, a.bot, r, r.requester.ID) })
		return agent.Approval{Refusal: fmt.Sprintf(statelessRefusal, call.Call.Name)}, err
	}
	asked, err := a.HasAsked(ctx, r.Key)
	if err != nil {
		return agent.Approval{}, err
	}
	if !asked {
		r = a.addressed(ctx, r)
	}
	var approval agent.Approval
	err = a.turn.WriteUnlessStopped(ctx, func(tx *store.Tx) (err error) {
		approval, err = requestOrCheck(tx, a.bot, r)
		return err
	})
	return approval, err
}

// addressed decides who is asked, and where. It may call the platform.
func (a turnApprover) addressed(ctx context.Context, r request) request {
	r.requester = a.bot.WithName(ctx, r.requester) // the card shows who asked
	r.place = a.turn.Place()
	if !a.bot.CanAnswerCards(r.requester) {
		r.ByAsker = false
	} else if r.Description != nil && r.Description.Personal {
		r.place.Private = true
	}
	r.copyToApprovers = !r.ByAsker && !a.approverSees(ctx, r.place)
	return r
}

// approverSees reports whether an approver is known to be in the chat that shows a card.
func (a turnApprover) approverSees(ctx context.Context, place waits.Place) bool {
	if a.bot.IsApprover(place.Asker) && !a.bot.IsGuest(place.Asker) {
		return true
	}
	to := place.Address()
	if to.Direct {
		return false
	}
	present, err := a.bot.HasAnyMember(ctx, to.Chat, cardHolders(a.bot)...)
	if err != nil {
		a.bot.Log.Info("cannot find out whether an approver is in a group, so they all get a card", zap.Error(err))
	}
	return present
}

// requestOrCheck requests approval of a call if it has not done so before, and returns the state of that request.
func requestOrCheck(tx *store.Tx, bot *bots.Bot, r request) (agent.Approval, error) {
	a, err := tx.ApprovalOf(r.Key)
	switch {
	case errors.Is(err, store.ErrNotFound) && !r.ByAsker && len(bot.Approvers()) == 0:
		return refuseWithoutApprover(tx, bot, r)
	case errors.Is(err, store.ErrNotFound):
		a, err = create(tx, bot, r)
	case err == nil && a.Decision == store.Pending && a.Damaged:
		a, err = setAside(tx, bot, a)
	case err == nil && a.Decision == store.Pending && !tx.Now().Before(a.Expires):
		a, err = settle(tx, bot, a, store.Expired, chat.Person{})
	}
	switch {
	case err != nil:
		return agent.Approval{}, err
	case a.Decision == store.Pending:
		return agent.Approval{PendingUntil: a.Expires}, nil
	case a.Decision == store.Approved:
		return agent.Approval{ApprovedBy: string(a.DecidedBy)}, nil
	case a.Decision == store.Denied && a.ByAsker && a.DecidedBy == a.Requester:
		return agent.Approval{Refusal: declinedRefusal}, nil
	case a.Decision == store.Denied:
		return agent.Approval{Refusal: deniedRefusal}, nil
	case a.Damaged:
		return agent.Approval{Refusal: damagedRefusal}, nil
	}
	return agent.Approval{Refusal: expiredRefusal}, nil
}

// refuseWithoutApprover refuses a call of a bot that has no approvers. It tells the
// person as well as the model, since a model may not pass on the name of the setting.
func refuseWithoutApprover(tx *store.Tx, bot *bots.Bot, r request) (agent.Approval, error) {
	if err := auditNoApprover(tx, bot, r, ""); err != nil {
		return agent.Approval{}, err
	}
	setting := fmt.Sprintf("bots.%s.approvers", bot.Name)
	err := bot.Outbox.Post(tx, r.conversation.ID, chat.Reply{
		To: r.place.Request, Language: r.language, Text: noApprover.In(r.language, r.Call.Name, setting),
	})
	return agent.Approval{Refusal: fmt.Sprintf(noApproverRefusal, setting)}, err
}

func auditNoApprover(tx *store.Tx, bot *bots.Bot, r request, person chat.UserID) error {
	return tx.Audit(store.AuditRecord{
		Bot: bot.Name, Conversation: r.conversation.ID, Person: person,
		Action: "approval.no_approver", Subject: r.Call.Name, Detail: r.Call.Arguments,
	})
}
