package gateway

import (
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

// What [chat.Operator] can do from outside any chat. Each act is one transaction
// with its row in the audit log, so it works from any replica.

var operator = chat.Person{ID: chat.Operator, Name: "Operator"}

// Why an operator's act is refused.
var (
	ErrNoSuchBot   = errors.New("no such bot is configured")
	ErrBusy        = errors.New("the conversation has a turn open or messages waiting: stop it, or try again when it has answered")
	ErrNoSuchEntry = errors.New("the conversation has no such entry")
)

func (g *Gateway) configured(name chat.BotID) (*bots.Bot, error) {
	if bot := g.Bot(name); bot != nil {
		return bot, nil
	}
	return nil, fmt.Errorf("%w: %s", ErrNoSuchBot, name)
}

func audited(tx *store.Tx, c store.Conversation, action string, entry transcript.ID) error {
	return tx.Audit(store.Audit{Bot: c.Key.Bot, Conversation: c.ID, Person: chat.Operator, Action: action, Subject: fmt.Sprint("entry ", entry)})
}

// Stop ends a conversation's open turn as its Stop button does, and reports whether there was one.
func (g *Gateway) Stop(ctx context.Context, conversation int64) (stopped bool, err error) {
	err = g.options.Store.Write(ctx, func(tx *store.Tx) error {
		c, err := tx.LockConversation(conversation)
		if stopped = c.Turn != 0 && !c.Stopping; err != nil || !stopped {
			return err
		}
		bot, err := g.configured(c.Key.Bot)
		if err != nil {
			return err
		}
		if err := commands.StopTurn(tx, bot, c); err != nil {
			return err
		}
		return audited(tx, c, "conversation.stopped", c.Turn)
	})
	return stopped, err
}

// Fork goes on in a new branch from right after an entry, or from nothing if that is zero.
func (g *Gateway) Fork(ctx context.Context, conversation int64, after transcript.ID) error {
	return g.revise(ctx, conversation, after, "conversation.forked", func(tx *store.Tx, c store.Conversation) error {
		_, err := commands.Branch(tx, c, 0, after, "fork")
		return err
	})
}

// Truncate undoes all that follows an entry.
func (g *Gateway) Truncate(ctx context.Context, conversation int64, after transcript.ID) error {
	return g.revise(ctx, conversation, after, "conversation.truncated", func(tx *store.Tx, c store.Conversation) error {
		return commands.Jump(tx, c.ID, after, "truncate")
	})
}

func (g *Gateway) revise(ctx context.Context, id int64, after transcript.ID, action string, jump func(*store.Tx, store.Conversation) error) error {
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		c, err := tx.LockConversation(id)
		if err != nil {
			return err
		}
		switch idle, err := tx.Idle(id); {
		case err != nil:
			return err
		case after < 0 || after > c.LastEntry:
			return fmt.Errorf("%w: its last is %d", ErrNoSuchEntry, c.LastEntry)
		case !idle:
			return ErrBusy
		}
		return errors.Join(jump(tx, c), audited(tx, c, action, after))
	})
}

// Decide approves or denies a tool call. It fails with [approvals.ErrSettled] if that is too late.
func (g *Gateway) Decide(ctx context.Context, approval string, approve bool) error {
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		a, err := tx.Approval(approval)
		if err != nil {
			return err
		}
		bot, err := g.configured(a.Bot)
		if err != nil {
			return err
		}
		return approvals.Decide(tx, bot, a, approve, operator)
	})
}

// DecideAccess lets a person talk to a bot, or keeps them out and ends their open work.
func (g *Gateway) DecideAccess(ctx context.Context, name chat.BotID, person chat.UserID, allow bool) error {
	bot, err := g.configured(name)
	if err != nil {
		return err
	}
	return g.options.Store.Write(ctx, func(tx *store.Tx) error { return access.Decide(tx, bot, person, allow, chat.Operator) })
}

// Resend puts a reply that was given up back in the outbox.
func (g *Gateway) Resend(ctx context.Context, reply int64) error {
	return g.options.Store.Write(ctx, func(tx *store.Tx) error {
		for _, bot := range g.Bots() {
			if count, err := tx.Resend(bot.Name, reply, time.Time{}); err != nil {
				return err
			} else if count > 0 {
				return tx.Audit(store.Audit{Bot: bot.Name, Person: chat.Operator, Action: "reply.resent", Subject: fmt.Sprint("reply ", reply)})
			}
		}
		return store.ErrNotFound
	})
}

// RunStateless runs one turn for a client that keeps the conversation itself.
func (g *Gateway) RunStateless(ctx context.Context, v turns.StatelessTurn) (turns.StatelessResult, error) {
	return g.runner.RunStateless(ctx, v)
}
