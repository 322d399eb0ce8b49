// Package approvals gets the right person's word on a tool call.
//
// An approval is a stored row with a random id, bound to one call, the chats
// that show its card, and a deadline. It is decided once. Silence denies.
package approvals

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// maxCopies bounds the approvers who get a card in their own direct chat.
const maxCopies = 10

// Request is a call that needs approval.
type Request struct {
	Key          string
	Call         transcript.Call
	Conversation store.Conversation
	Message      chat.Message // that led to it
	Language     chat.Language
}

// RequestOrCheck asks for approval of a call, unless it has asked before, and reports how that stands.
func RequestOrCheck(tx *store.Tx, bot *bots.Bot, r Request) (agent.Approval, error) {
	a, err := tx.ApprovalOf(r.Key)
	switch {
	case errors.Is(err, store.ErrNotFound) && len(bot.Approvers()) == 0:
		return refuseUnasked(tx, bot, r)
	case errors.Is(err, store.ErrNotFound):
		a, err = ask(tx, bot, r)
	case err == nil && a.Decision == store.Pending && !tx.Now().Before(a.Expires):
		a, err = settle(tx, bot, a, store.Expired, chat.Person{})
	}
	switch a.Decision {
	case store.Pending:
		return agent.Approval{PendingUntil: a.Expires}, err
	case store.Approved:
		return agent.Approval{ApprovedBy: string(a.DecidedBy)}, err
	case store.Denied:
		return agent.Approval{Refusal: "an approver denied this call. Do not try it in other words; ask the person what they want instead."}, err
	}
	return agent.Approval{Refusal: "nobody approved this call in time. Tell the person, and do not try again unless they ask."}, err
}

func ask(tx *store.Tx, bot *bots.Bot, r Request) (store.Approval, error) {
	if err := Withdraw(tx, bot, r.Conversation); err != nil { // the turn has passed an earlier call by, as when its tool went away
		return store.Approval{}, err
	}
	a := store.Approval{
		ID: strings.ToLower(rand.Text()[:16]), CallKey: r.Key, Bot: bot.Name, Conversation: r.Conversation.ID,
		Requester: r.Message.Sender.ID, RequesterName: r.Message.Sender.Name, Decision: store.Pending,
		Created: tx.Now(), Expires: tx.Now().Add(bot.Agent(r.Conversation.Key.Chat).Config().ApprovalTimeout),
		Tool: r.Call.Name, Arguments: r.Call.Arguments, Language: r.Language, Cards: []chat.Address{r.Message.ReplyAddress()},
	}
	if r.Message.Direct && !bot.IsApprover(a.Requester) { // no approver would see the card there
		for _, approver := range bot.Approvers()[:min(len(bot.Approvers()), maxCopies)] {
			a.Cards = append(a.Cards, chat.Address{User: chat.UserID(approver), Direct: true})
		}
	}
	if err := tx.AddApproval(a); err != nil {
		return a, err
	}
	if err := audit(tx, a, a.Requester); err != nil {
		return a, err
	}
	return a, show(tx, bot, a, chat.Person{})
}

// refuseUnasked tells the person directly as well, since a model may not pass on the setting's name.
func refuseUnasked(tx *store.Tx, bot *bots.Bot, r Request) (agent.Approval, error) {
	setting := fmt.Sprintf("bots.%s.approvers", bot.Name)
	err := tx.Audit(store.Audit{
		Bot: bot.Name, Conversation: r.Conversation.ID, Action: "approval.no_approver", Subject: r.Call.Name, Detail: r.Call.Arguments,
	})
	if err != nil {
		return agent.Approval{}, err
	}
	err = bot.Outbox.Post(tx, r.Conversation.ID, chat.Reply{
		To: r.Message.ReplyAddress(), Language: r.Language, Text: noApprover.In(r.Language, r.Call.Name, setting),
	})
	return agent.Approval{Refusal: "this tool needs approval, and nobody can give it: the operator must set " + setting + "."}, err
}

// ErrSettled means that an approval was decided before, or has run out.
var ErrSettled = errors.New("the approval is no longer open")

// Decide approves or denies on behalf of someone whose right the caller has checked, and wakes the turn.
func Decide(tx *store.Tx, bot *bots.Bot, a store.Approval, approve bool, by chat.Person) error {
	if a.Decision != store.Pending || !tx.Now().Before(a.Expires) {
		return ErrSettled
	}
	decision := store.Denied
	if approve {
		decision = store.Approved
	}
	if err := tx.Wake(a.Conversation); err != nil { // first, since a conversation is locked before its rows
		return err
	}
	_, err := settle(tx, bot, a, decision, by)
	return err
}

// Withdraw closes the open approvals of a conversation whose turn no longer waits for them.
func Withdraw(tx *store.Tx, bot *bots.Bot, c store.Conversation) error {
	pending, err := tx.PendingApprovalsIn(c)
	for _, a := range pending {
		if _, err := settle(tx, bot, a, store.Withdrawn, chat.Person{}); err != nil {
			return err
		}
	}
	return err
}

func settle(tx *store.Tx, bot *bots.Bot, a store.Approval, decision store.Decision, by chat.Person) (store.Approval, error) {
	a.Decision, a.DecidedBy = decision, by.ID
	if first, err := tx.Decide(a); err != nil {
		return a, err
	} else if !first {
		return a, ErrSettled
	}
	if err := audit(tx, a, by.ID); err != nil {
		return a, err
	}
	return a, show(tx, bot, a, by)
}

func audit(tx *store.Tx, a store.Approval, person chat.UserID) error {
	return tx.Audit(store.Audit{
		Bot: a.Bot, Conversation: a.Conversation, Person: person, Action: "approval." + string(a.Decision), Subject: a.Tool, Detail: a.Arguments,
	})
}
