package approvals

import (
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// What the model is told of a call that was not approved.
const (
	deniedRefusal    = "an approver denied this call. Do not try it in other words; ask the person what they want instead."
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

// Approve implements [agent.Approver].
func (a turnApprover) Approve(ctx context.Context, key string, call transcript.Call) (agent.Approval, error) {
	r := Request{Key: key, Call: call, Conversation: a.turn.Conversation(), Message: a.turn.Request(), Language: a.turn.Language()}
	if !a.turn.CanWait() {
		err := a.turn.WriteUnlessStopped(ctx, func(tx *store.Tx) error { return auditNoApprover(tx, a.bot, r, r.Message.Sender.ID) })
		return agent.Approval{Refusal: fmt.Sprintf(statelessRefusal, call.Name)}, err
	}
	r.Message.Sender = a.bot.WithName(ctx, r.Message.Sender) // the card shows who asked
	var approval agent.Approval
	err := a.turn.WriteUnlessStopped(ctx, func(tx *store.Tx) (err error) {
		approval, err = RequestOrCheck(tx, a.bot, r)
		return err
	})
	return approval, err
}

// Request is a tool call that needs approval.
type Request struct {
	// Key identifies the call across restarts.
	Key          string
	Call         transcript.Call
	Conversation store.Conversation
	// Message is the message that the call's turn is answering.
	Message  chat.Message
	Language chat.Language
}

// RequestOrCheck requests approval of a call if it has not done so before, and returns the state of that request.
func RequestOrCheck(tx *store.Tx, bot *bots.Bot, r Request) (agent.Approval, error) {
	a, err := tx.ApprovalOf(r.Key)
	switch {
	case errors.Is(err, store.ErrNotFound) && len(bot.Approvers()) == 0:
		return refuseWithoutApprover(tx, bot, r)
	case errors.Is(err, store.ErrNotFound):
		a, err = create(tx, bot, r)
	case err == nil && a.Decision == store.Pending && a.Damaged:
		a, err = setAside(tx, bot, a)
	case err == nil && a.Decision == store.Pending && !tx.Now().Before(a.Expires):
		a, err = settle(tx, bot, a, store.Expired, chat.Person{})
	}
	if err != nil {
		return agent.Approval{}, err
	}
	switch a.Decision {
	case store.Pending:
		return agent.Approval{PendingUntil: a.Expires}, nil
	case store.Approved:
		return agent.Approval{ApprovedBy: string(a.DecidedBy)}, nil
	case store.Denied:
		return agent.Approval{Refusal: deniedRefusal}, nil
	}
	if a.Damaged {
		return agent.Approval{Refusal: damagedRefusal}, nil
	}
	return agent.Approval{Refusal: expiredRefusal}, nil
}

// refuseWithoutApprover refuses a call of a bot that has no approvers. It tells the
// person as well as the model, since a model may not pass on the name of the setting.
func refuseWithoutApprover(tx *store.Tx, bot *bots.Bot, r Request) (agent.Approval, error) {
	if err := auditNoApprover(tx, bot, r, ""); err != nil {
		return agent.Approval{}, err
	}
	setting := fmt.Sprintf("bots.%s.approvers", bot.Name)
	err := bot.Outbox.Post(tx, r.Conversation.ID, chat.Reply{
		To: r.Message.ReplyAddress(), Language: r.Language, Text: noApprover.In(r.Language, r.Call.Name, setting),
	})
	return agent.Approval{Refusal: fmt.Sprintf(noApproverRefusal, setting)}, err
}

func auditNoApprover(tx *store.Tx, bot *bots.Bot, r Request, person chat.UserID) error {
	return tx.Audit(store.AuditRecord{
		Bot: bot.Name, Conversation: r.Conversation.ID, Person: person,
		Action: "approval.no_approver", Subject: r.Call.Name, Detail: r.Call.Arguments,
	})
}
