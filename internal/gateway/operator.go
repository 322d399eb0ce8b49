package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/access"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// This file holds what an operator can do from outside any chat. Each act is one transaction, so it
// works from any replica, and has a row in the audit log that names the operator given as by.

// operatorOf returns an operator as a chat shows them. The zero person is the token's holder.
func operatorOf(person chat.Person) chat.Person {
	return chat.Person{ID: cmp.Or(person.ID, chat.Operator), Name: cmp.Or(person.Name, "Operator")}
}

// The reasons for which an operator's act is refused.
var (
	ErrNoSuchBot   = errors.New("no such bot is configured")
	ErrBusy        = errors.New("the conversation has a turn open or messages waiting: stop it, or try again when it has answered")
	ErrNoSuchEntry = errors.New("the conversation has no such entry")
	ErrChanged     = errors.New("the conversation has changed since you read it, so nothing was done: read it again")
)

// requireBot returns the bot with this name, or [ErrNoSuchBot].
func (g *Gateway) requireBot(name chat.BotID) (*bots.Bot, error) {
	if bot := g.Bot(name); bot != nil {
		return bot, nil
	}
	return nil, fmt.Errorf("%w: %s", ErrNoSuchBot, name)
}

// auditEntry records in the audit log that an operator acted on a conversation at one of its entries.
func auditEntry(tx *store.Tx, c store.Conversation, action string, entry transcript.ID, by chat.UserID) error {
	return tx.Audit(store.AuditRecord{
		Bot:          c.Key.Bot,
		Conversation: c.ID,
		Person:       by,
		Action:       action,
		Subject:      fmt.Sprint("entry ", entry),
	})
}

// StopTurn ends a conversation's open turn and says so in its chat. It reports whether there was a turn to stop.
// Unless turn is zero, it stops only that one.
func (g *Gateway) StopTurn(ctx context.Context, conversation int64, turn transcript.ID, by chat.UserID) (stopped bool, err error) {
	err = g.options.Store.Write(ctx, func(tx *store.Tx) error {
		c, err := tx.LockConversation(conversation)
		if err != nil {
			return err
		}
		stopped = c.Turn != 0 && !c.Stopping && (turn == 0 || turn == c.Turn)
		if !stopped {
			return nil
		}
		bot, err := g.requireBot(c.Key.Bot)
		if err != nil {
			return err
		}
		if err := commands.StopTurn(tx, bot, c); err != nil {
			return err
		}
		return auditEntry(tx, c, "conversation.stopped", c.Turn, by)
	})
	return stopped, err
}

// A Jump asks that a conversation continue from right after an entry.
type Jump struct {
	Conversation int64
	// After is the last entry to keep, or zero for none.
	After transcript.ID
	// LastSeen, unless it is zero, is the last entry that the operator saw. The jump fails with [ErrChanged] if there is a later one.
	LastSeen transcript.ID
}

// Fork makes a jump onto a new branch.
func (g *Gateway) Fork(ctx context.Context, j Jump, by chat.UserID) error {
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		c, err := lockForJump(tx, j)
		if err != nil {
			return err
		}
		if _, err := commands.SwitchBranch(tx, c, 0, j.After, "fork"); err != nil {
			return err
		}
		return auditEntry(tx, c, "conversation.forked", j.After, by)
	})
}

// Truncate makes a jump that undoes all that follows its entry.
func (g *Gateway) Truncate(ctx context.Context, j Jump, by chat.UserID) error {
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		c, err := lockForJump(tx, j)
		if err != nil {
			return err
		}
		if err := commands.Jump(tx, c.ID, j.After, "truncate"); err != nil {
			return err
		}
		return auditEntry(tx, c, "conversation.truncated", j.After, by)
	})
}

// lockForJump locks a conversation that is to continue from an entry. It fails with [ErrChanged], [ErrNoSuchEntry] or [ErrBusy].
func lockForJump(tx *store.Tx, j Jump) (store.Conversation, error) {
	c, err := tx.LockConversation(j.Conversation)
	if err != nil {
		return c, err
	}
	if j.LastSeen != 0 && j.LastSeen != c.LastEntry {
		return c, ErrChanged
	}
	if j.After < 0 || j.After > c.LastEntry {
		return c, fmt.Errorf("%w: its last is %d", ErrNoSuchEntry, c.LastEntry)
	}
	idle, err := tx.Idle(c.ID)
	if err != nil {
		return c, err
	}
	if !idle {
		return c, ErrBusy
	}
	return c, nil
}

// DecideApproval approves or denies a tool call. It fails with [approvals.ErrSettled] if the approval is no longer open.
func (g *Gateway) DecideApproval(ctx context.Context, approvalID string, approve bool, by chat.Person) error {
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		approval, err := tx.Approval(approvalID)
		if err != nil {
			return err
		}
		bot, err := g.requireBot(approval.Bot)
		if err != nil {
			return err
		}
		return approvals.Decide(tx, bot, approval, approve, operatorOf(by))
	})
}

// DecideAccess lets a person talk to a bot, or keeps them out and ends their open work.
func (g *Gateway) DecideAccess(ctx context.Context, name chat.BotID, person chat.UserID, allow bool, by chat.UserID) error {
	bot, err := g.requireBot(name)
	if err != nil {
		return err
	}
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		return access.Decide(tx, bot, person, allow, by)
	})
}

// Resend puts a reply that was given up back in the outbox. It fails with [store.ErrNotFound] if none of the bots has such a reply.
func (g *Gateway) Resend(ctx context.Context, bots chat.BotFilter, reply int64, by chat.UserID) error {
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		for _, bot := range g.Bots() {
			if !bots.Matches(bot.Name) {
				continue
			}
			count, err := tx.Resend(bot.Name, reply, time.Time{})
			if err != nil {
				return err
			}
			if count > 0 {
				return tx.Audit(store.AuditRecord{Bot: bot.Name, Person: by, Action: "reply.resent", Subject: fmt.Sprint("reply ", reply)})
			}
		}
		return store.ErrNotFound
	})
}

// Dismiss deletes a reply that was given up. It fails with [store.ErrNotFound] if none of the bots has such a reply.
func (g *Gateway) Dismiss(ctx context.Context, bots chat.BotFilter, reply int64, by chat.UserID) error {
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		bot, err := tx.Dismiss(bots, reply)
		if err != nil {
			return err
		}
		return tx.Audit(store.AuditRecord{Bot: bot, Person: by, Action: "reply.dismissed", Subject: fmt.Sprint("reply ", reply)})
	})
}

// RunStateless runs one turn for a client that keeps the conversation itself.
func (g *Gateway) RunStateless(ctx context.Context, turn turns.StatelessTurn) (turns.StatelessResult, error) {
	return g.runner.RunStateless(ctx, turn)
}
