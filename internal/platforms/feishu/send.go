package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

var errNoMessageID = errors.New("the answer names no message")

// Send makes one attempt to send a part. With pacing, it first waits for the rate limits, without holding a worker.
func (a *Adapter) Send(ctx context.Context, p chat.Part) (chat.MessageID, error) {
	id, failure := a.send(ctx, p)
	if failure == nil {
		return id, nil
	}
	if failure.Reason == chat.Filtered {
		format, _ := decodeFormat(p) // send has decoded it once
		failure.Replacements = maskedParts(p, format)
		if failure.Replacements != nil {
			failure.Reason = chat.Rejected
		}
	}
	return "", failure
}

func (a *Adapter) send(ctx context.Context, p chat.Part) (chat.MessageID, *chat.SendError) {
	if document, ok := documentOf(p.To.Chat); ok {
		return a.sendComment(ctx, p, document)
	}
	format, err := decodeFormat(p)
	if err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	}
	switch {
	case format.Cleanup != nil:
		return "", a.cleanUp(ctx, p, format)
	case format.Finish != nil:
		return a.finishCard(ctx, p, format)
	case p.File != nil:
		return a.sendFile(ctx, p, format)
	case p.Edits != "":
		return a.edit(ctx, p, format)
	default:
		messageType, content := format.message(p)
		fallback := func(remedy api.Remedy) []chat.Part { return fallbackParts(p, format, remedy) }
		return a.postMessage(ctx, p, messageType, content, fallback)
	}
}

// postMessage sends a part as a new message. If Feishu refuses the content, fallback gives the parts to try instead.
func (a *Adapter) postMessage(
	ctx context.Context, p chat.Part, messageType, content string, fallback func(api.Remedy) []chat.Part,
) (chat.MessageID, *chat.SendError) {
	op := operationFor(p.To)
	if failure := a.awaitRateLimit(ctx, op, p.To); failure != nil {
		return "", failure
	}
	id, err := a.client.sendMessage(ctx, outgoingMessage{key: p.Key, to: p.To, messageType: messageType, content: content})
	if err == nil {
		a.health.recordSendSuccess()
		return id, nil
	}
	class, failure := a.classifyFailure(ctx, op, err)
	if to, changed := readdress(p.To, class.Remedy); changed {
		p.To = to // the key stays, so that Feishu drops this attempt if an earlier one arrived
		failure.Replacements = []chat.Part{p}
	} else {
		failure.Replacements = fallback(class.Remedy)
	}
	return "", failure
}

// readdress returns to without the topic or the parent message that Feishu refused. It reports whether that changed anything.
func readdress(to chat.Address, remedy api.Remedy) (_ chat.Address, changed bool) {
	if operationFor(to) != api.OpReply {
		return to, false
	}
	switch {
	case remedy == api.LeaveThread && to.Thread != "":
		to.Thread = ""
	case remedy == api.LeaveThread || remedy == api.DropTarget:
		to.ReplyTo = ""
		to.Thread = ""
	default:
		return to, false
	}
	return to, true
}

// classifyFailure classifies a failed call, reports it to health if it may concern the whole bot, and returns the error for the outbox.
func (a *Adapter) classifyFailure(ctx context.Context, op api.Operation, err error) (api.Classification, *chat.SendError) {
	class := api.Classify(op, err)
	if (op.PostsMessage() || class.Reason == chat.QuotaSpent) && !errors.Is(ctx.Err(), context.Canceled) {
		a.health.recordSendFailure(class, err)
	}
	return class, &chat.SendError{Reason: class.Reason, RetryAfter: class.RetryAfter, Err: err}
}

func (a *Adapter) awaitRateLimit(ctx context.Context, op api.Operation, to chat.Address) *chat.SendError {
	if err := a.pace(ctx, op, to); err != nil {
		return &chat.SendError{Reason: chat.RateLimited, Err: fmt.Errorf("wait for a turn to send: %w", err)}
	}
	return nil
}

func (a *Adapter) pace(ctx context.Context, op api.Operation, to chat.Address) error {
	receiver := cmp.Or(string(to.Chat), string(to.User))
	if op == api.OpUpload {
		return a.client.PaceUpload(ctx, receiver)
	}
	return a.client.Pace(ctx, op, receiver)
}

// operationFor chooses between a reply and a plain message. By Feishu's custom an answer quotes its question in a
// group, but not in a direct chat. A topic can be reached only by replying to a message in it.
func operationFor(to chat.Address) api.Operation {
	if to.ReplyTo != "" && (to.Thread != "" || !to.Direct) {
		return api.OpReply
	}
	return api.OpSend
}

// outgoingMessage is a message of any type, ready to be sent.
type outgoingMessage struct {
	key         string // Feishu drops a second message with the same key
	to          chat.Address
	messageType string
	content     string
}

func (c *client) sendMessage(ctx context.Context, m outgoingMessage) (chat.MessageID, error) {
	send := c.startMessage
	if operationFor(m.to) == api.OpReply {
		send = c.replyToMessage
	}
	id, err := send(ctx, m)
	if err != nil {
		return "", err
	}
	if id == nil || *id == "" {
		return "", errNoMessageID
	}
	return chat.MessageID(*id), nil
}

func (c *client) createMessage(ctx context.Context, m outgoingMessage) (id *string, err error) {
	idType := "chat_id"
	receiver := string(m.to.Chat)
	if receiver == "" {
		idType = "open_id"
		receiver = string(m.to.User)
	}
	body := &larkim.CreateMessageReqBody{ReceiveId: &receiver, MsgType: &m.messageType, Content: &m.content, Uuid: &m.key}
	req := larkim.NewCreateMessageReqBuilder().ReceiveIdType(idType).Body(body).Build()
	resp, err := larkim.New(c.SDKConfig(api.OpSend)).Message.Create(ctx, req)
	if err != nil || resp.Data == nil {
		return nil, err
	}
	return resp.Data.MessageId, nil
}

func (c *client) replyToMessage(ctx context.Context, m outgoingMessage) (id *string, err error) {
	body := &larkim.ReplyMessageReqBody{MsgType: &m.messageType, Content: &m.content, Uuid: &m.key}
	if m.to.Thread != "" {
		body.ReplyInThread = new(true)
	}
	req := larkim.NewReplyMessageReqBuilder().MessageId(string(m.to.ReplyTo)).Body(body).Build()
	resp, err := larkim.New(c.SDKConfig(api.OpReply)).Message.Reply(ctx, req)
	if err != nil || resp.Data == nil {
		return nil, err
	}
	return resp.Data.MessageId, nil
}
