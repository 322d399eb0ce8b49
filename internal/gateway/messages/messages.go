// Package messages passes a person's message to a colleague or a group, through the bot's outbox and under that person's name.
package messages

import (
	"context"
	"fmt"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/message"
)

const (
	// deliveryWait is how long a call waits to learn whether the platform takes its message.
	deliveryWait         = 5 * time.Second
	deliveryPollInterval = 100 * time.Millisecond
)

// signature stands above the text, so that nothing in the text can pass for it or hide it.
var signature = i18n.Phrase{English: "Message from %s:", Chinese: "来自 %s 的消息："}

// Service implements [message.Sender] for all bots.
type Service struct {
	Store *store.Store
	Bots  bots.Directory
}

// Send implements [message.Sender].
func (s Service) Send(ctx context.Context, call tools.Call, to message.Recipient, text string) (message.Delivery, error) {
	scope := call.Scope
	bot, err := s.botOf(scope)
	if err != nil {
		return message.Queued, err
	}
	asker := bot.WithName(ctx, chat.Person{ID: chat.UserID(scope.User), Name: scope.UserName})
	var reply store.OutboxReply
	err = s.Store.WriteForTool(ctx, scope.Conversation, scope.Epoch, func(tx *store.Tx) error {
		id, first, err := tx.RecordRequest(requestKey(call), nil)
		if err != nil {
			return err
		}
		language := bot.Language(i18n.Detect(text))
		// The message belongs to no conversation, so that a reaction to it starts no turn in the asker's.
		reply = bot.Outbox.Pack(0, chat.Reply{
			Key: store.MessageKeyPrefix(asker.ID) + id, To: to.Address, Language: language,
			Text: i18n.Paragraphs(signature.In(language, i18n.Who(asker)), text),
		})
		if !first {
			return nil
		}
		if err := tx.Enqueue(reply); err != nil {
			return err
		}
		subject := string(to.Address.Chat) + string(to.Address.User)
		return tx.Audit(store.AuditRecord{Bot: bot.Name, Conversation: scope.Conversation, Person: asker.ID, Action: "message.sent", Subject: subject})
	})
	if err != nil {
		return message.Queued, err
	}
	return s.awaitDelivery(ctx, reply), nil
}

// HasSent implements [message.Sender].
func (s Service) HasSent(ctx context.Context, call tools.Call) (bool, error) {
	return s.Store.Read(ctx).HasRequest(requestKey(call))
}

func requestKey(call tools.Call) string { return fmt.Sprintf("%s/%s", message.Name, call.Key) }

// awaitDelivery waits briefly for a reply to leave the outbox. Any replica may send it, so only the store can tell.
func (s Service) awaitDelivery(ctx context.Context, reply store.OutboxReply) message.Delivery {
	ctx, cancel := context.WithTimeout(ctx, deliveryWait)
	defer cancel()
	for outbound.Sleep(ctx, deliveryPollInterval) {
		q := s.Store.Read(ctx)
		queued, err := q.IsQueued(reply)
		if err != nil || queued {
			continue
		}
		sent, err := q.LastMessageOf(reply.Bot, reply.Key)
		switch {
		case err != nil:
		case sent == "":
			return message.Undeliverable
		default:
			return message.Delivered
		}
	}
	return message.Queued
}
