package feishu

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

// directSendAdvice is what an operator can do about [api.CodeNoDirectSend].
const directSendAdvice = "Feishu restricts this app's direct messages, as it does for apps made from a personal account: " +
	"have each approver and user write to the bot once, or create the app in a company's tenant"

// startMessage sends a message that is not meant as a reply. Some tenants refuse a send to a person's
// open_id, so it prefers their direct chat if that is known. Some refuse that too, so it then sends a reply.
func (c *client) startMessage(ctx context.Context, m outgoingMessage) (id *string, err error) {
	if m.to.Chat == "" && c.directChat != nil {
		if known, found := c.directChat(ctx, m.to.User); found {
			m.to = known
		}
	}
	id, err = c.createMessage(ctx, m)
	if !api.HasCode(err, api.CodeNoDirectSend) {
		return id, err
	}
	c.directSendWarning.Do(func() { c.log.Warn(directSendAdvice, zap.Error(err)) })
	refusal := fmt.Errorf("%w: %s", err, directSendAdvice)
	if m.to.Chat == "" {
		return nil, refusal
	}
	m.to.Thread = ""
	if m.to.ReplyTo != "" {
		id, err = c.replyToMessage(ctx, m)
		if err == nil || api.Classify(api.OpReply, err).Remedy != api.DropTarget {
			return id, err
		}
	}
	m.to.ReplyTo, err = c.latestMessage(ctx, m.to.Chat)
	switch {
	case api.IfTemporary(api.OpHistory, err) != nil:
		return nil, err
	case m.to.ReplyTo == "":
		return nil, refusal
	}
	return c.replyToMessage(ctx, m)
}

// latestMessage returns the newest message of a direct chat that can be replied to, or "".
func (c *client) latestMessage(ctx context.Context, in chat.ChatID) (id chat.MessageID, err error) {
	query := historyQuery(chat.Address{Chat: in}, time.Time{})
	err = api.EachItem(ctx, c.Client, api.OpHistory, messagesPath, query, 1, func(m apiMessage) bool {
		if !m.Deleted && m.Type != typeSystem {
			id = m.ID
		}
		return id == ""
	})
	return id, err
}
