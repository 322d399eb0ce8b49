package feishu

import (
	"context"
	"slices"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

// edit overwrites the message that a part replaces. If it cannot, the part is sent as a new message.
func (a *Adapter) edit(ctx context.Context, p chat.Part, format partFormat) (chat.MessageID, *chat.SendError) {
	op := api.OpEdit
	if format.Card != nil {
		op = api.OpPatch
	}
	if failure := a.awaitRateLimit(ctx, op, p.To); failure != nil {
		return "", failure
	}
	var err error
	messageType, content := format.message(p)
	if op == api.OpPatch {
		err = a.client.patchMessage(ctx, p.Edits, content)
	} else {
		err = a.client.editMessage(ctx, p.Edits, messageType, content)
	}
	if err == nil {
		return p.Edits, nil
	}
	class, failure := a.classifyFailure(ctx, op, err)
	exhausted := a.countFailure(ctx, p.Key, class, cardAttempts)
	if exhausted || class.Reason == chat.Rejected {
		failure.Reason = chat.Rejected
		failure.Replacements = insteadOfEdit(p, format, class.Remedy)
	}
	return "", failure
}

// insteadOfEdit returns the parts to try after an edit was refused: a plainer edit if that may work, or else a new message.
func insteadOfEdit(p chat.Part, format partFormat, remedy api.Remedy) []chat.Part {
	switch {
	case remedy == api.EditAsPost && format.Card != nil && !hasActions(*format.Card):
		p.Platform = nil // the earlier card went out as a post, and this one loses nothing as one
		return []chat.Part{p}
	case remedy == api.SendPlain && format.Card == nil:
		if parts := plainTextParts(p, format); len(parts) == 1 {
			parts[0].Replaces = p.Replaces
			return parts
		}
	}
	p.Replaces = ""
	p.Edits = ""
	return []chat.Part{p}
}

// hasActions reports whether a card has a button that does more than open a link.
func hasActions(card chat.Card) bool {
	return slices.ContainsFunc(card.Buttons, func(b chat.Button) bool { return b.Action != "" })
}

func (c *client) patchMessage(ctx context.Context, id chat.MessageID, card string) error {
	req := larkim.NewPatchMessageReqBuilder().MessageId(string(id)).Body(&larkim.PatchMessageReqBody{Content: &card}).Build()
	_, err := larkim.New(c.SDKConfig(api.OpPatch)).Message.Patch(ctx, req)
	return err
}

func (c *client) editMessage(ctx context.Context, id chat.MessageID, messageType, content string) error {
	body := &larkim.UpdateMessageReqBody{MsgType: &messageType, Content: &content}
	req := larkim.NewUpdateMessageReqBuilder().MessageId(string(id)).Body(body).Build()
	_, err := larkim.New(c.SDKConfig(api.OpEdit)).Message.Update(ctx, req)
	return err
}

func (c *client) recallMessage(ctx context.Context, id chat.MessageID) error {
	req := larkim.NewDeleteMessageReqBuilder().MessageId(string(id)).Build()
	_, err := larkim.New(c.SDKConfig(api.OpRecall)).Message.Delete(ctx, req)
	return err
}
