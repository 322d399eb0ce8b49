// Package approvals asks an approver, or the person who made the request, whether a tool call may run.
//
// An approval is a stored row with a random id. It is bound to one call, to the chats that show
// its card, and to a deadline. It is decided once, and no answer by the deadline means no.
package approvals

import (
	"cmp"
	"crypto/rand"
	"errors"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

// maxApproverCards bounds how many approvers get a copy of the card in their own direct chat.
const maxApproverCards = 10

// ErrSettled means that an approval has already been decided, or has expired.
var ErrSettled = errors.New("the approval is no longer open")

// ErrAskerOnly means that someone else has tried to approve a call that only the person who asked may confirm.
var ErrAskerOnly = errors.New("only the person who asked can confirm this call; anyone else can at most deny it")

// create stores a pending approval and posts its cards.
func create(tx *store.Tx, bot *bots.Bot, r request) (store.Approval, error) {
	// An earlier approval can still be pending if the turn skipped its call, as when a reload removed the tool.
	if err := withdrawAll(tx, bot, r.conversation); err != nil {
		return store.Approval{}, err
	}
	a := store.Approval{
		ID:            strings.ToLower(rand.Text()[:16]),
		CallKey:       r.Key,
		Bot:           bot.Name,
		Conversation:  r.conversation.ID,
		Requester:     r.requester.ID,
		RequesterName: r.requester.Name,
		Decision:      store.Pending,
		Created:       tx.Now(),
		Expires:       tx.Now().Add(bot.AgentOf(r.conversation.Key).Config().ApprovalTimeout),
		Tool:          r.Call.Name,
		Arguments:     r.Call.Arguments,
		Language:      r.language,
		ByAsker:       r.ByAsker,
		Discloses:     r.Discloses,
		Task:          r.place.Task,
		Cards:         cardAddresses(bot, r),
	}
	if r.Description != nil {
		a.Title = i18n.Shorten(cmp.Or(r.Description.Title, r.Call.Name), maxTitle)
		a.Details = renderFields(*r.Description)
	}
	if err := tx.AddApproval(a); err != nil {
		return a, err
	}
	if err := audit(tx, a, a.Requester); err != nil {
		return a, err
	}
	if err := r.place.PointToCard(tx, bot.Outbox, a.Conversation, a.Language); err != nil {
		return a, err
	}
	return a, postCards(tx, bot, a, chat.Person{})
}

// cardAddresses returns where to show an approval: to the requester
// and, if no approver may see it there, in the approvers' direct chats too.
func cardAddresses(bot *bots.Bot, r request) []chat.Address {
	addresses := []chat.Address{r.place.Address()}
	if r.copyToApprovers {
		for _, approver := range cardHolders(bot) {
			addresses = append(addresses, chat.Address{User: approver, Direct: true})
		}
	}
	return addresses
}

// cardHolders returns the approvers who can be sent a copy of a card.
func cardHolders(bot *bots.Bot) (people []chat.UserID) {
	approvers := bot.Approvers()
	for _, approver := range approvers[:min(len(approvers), maxApproverCards)] {
		people = append(people, chat.UserID(approver))
	}
	return people
}

// mayDecide reports whether a person's answer in a chat decides an approval.
func mayDecide(bot *bots.Bot, a store.Approval, person chat.UserID) bool {
	if a.ByAsker {
		return person == a.Requester
	}
	return bot.IsApprover(person)
}

// Decide approves or denies a call and wakes its turn. The caller must have checked that the person may decide.
// A damaged approval is withdrawn instead.
func Decide(tx *store.Tx, bot *bots.Bot, a store.Approval, approve bool, by chat.Person) error {
	if a.Decision != store.Pending || !tx.Now().Before(a.Expires) {
		return ErrSettled
	}
	decision := store.Denied
	if approve {
		if a.ByAsker && by.ID != a.Requester {
			return ErrAskerOnly
		}
		decision = store.Approved
	}
	// Waking comes first because it locks the conversation, which must be locked before any of its other rows.
	if err := tx.Wake(a.Conversation); err != nil {
		return err
	}
	_, err := settle(tx, bot, a, decision, by)
	return err
}

// withdrawAll closes a conversation's pending approvals, because its turn no longer waits for them.
func withdrawAll(tx *store.Tx, bot *bots.Bot, c store.Conversation) error {
	pending, err := tx.PendingApprovalsIn(c)
	if err != nil {
		return err
	}
	for _, a := range pending {
		if _, err := settle(tx, bot, a, store.Withdrawn, chat.Person{}); err != nil {
			return err
		}
	}
	return nil
}

// settle stores a final decision and updates the cards. It returns ErrSettled if another decision came first.
func settle(tx *store.Tx, bot *bots.Bot, a store.Approval, decision store.Decision, by chat.Person) (store.Approval, error) {
	if a.Damaged {
		return setAside(tx, bot, a)
	}
	a.Decision = decision
	a.DecidedBy = by.ID
	first, err := tx.Decide(a)
	if err != nil {
		return a, err
	}
	if !first {
		return a, ErrSettled
	}
	if err := audit(tx, a, by.ID); err != nil {
		return a, err
	}
	return a, postCards(tx, bot, a, by)
}

func audit(tx *store.Tx, a store.Approval, person chat.UserID) error {
	return tx.Audit(store.AuditRecord{
		Bot: a.Bot, Conversation: a.Conversation, Person: person,
		Action: "approval." + string(a.Decision), Subject: a.Tool, Detail: a.Arguments,
	})
}
