package feishu

import (
	"cmp"
	"context"
	"errors"
	"slices"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

const workingEmoji = "Typing"

var errNoReactionID = errors.New("the answer names no reaction")

// workingReaction is the emoji that shows that the bot is working on a message. It may or may not have been added yet. It is stored.
type workingReaction struct {
	Message chat.MessageID `json:"message"`
	ID      string         `json:"id,omitempty"` // empty until adding it is known to have worked
}

func (c *client) addReaction(ctx context.Context, message chat.MessageID) (id string, err error) {
	body := &larkim.CreateMessageReactionReqBody{ReactionType: &larkim.Emoji{EmojiType: new(workingEmoji)}}
	req := larkim.NewCreateMessageReactionReqBuilder().MessageId(string(message)).Body(body).Build()
	resp, err := larkim.New(c.SDKConfig(api.OpReact)).MessageReaction.Create(ctx, req)
	if err != nil || resp.Data == nil || resp.Data.ReactionId == nil {
		return "", cmp.Or(err, errNoReactionID)
	}
	return *resp.Data.ReactionId, nil
}

// findReaction returns the id of a working reaction whose id was never saved.
// If the message's reactions do not show it, adding the reaction again gives the id.
func (c *client) findReaction(ctx context.Context, message chat.MessageID) (id string, err error) {
	req := larkim.NewListMessageReactionReqBuilder().MessageId(string(message)).ReactionType(workingEmoji).PageSize(50).Build()
	resp, err := larkim.New(c.SDKConfig(api.OpReactions)).MessageReaction.List(ctx, req)
	if err == nil && resp.Data != nil {
		if i := slices.IndexFunc(resp.Data.Items, c.isOwnReaction); i >= 0 {
			return *resp.Data.Items[i].ReactionId, nil
		}
	}
	return c.addReaction(ctx, message)
}

func (c *client) isOwnReaction(r *larkim.MessageReaction) bool {
	if r == nil || r.ReactionId == nil || r.Operator == nil || r.Operator.OperatorId == nil {
		return false
	}
	return *r.Operator.OperatorId == c.AppID()
}

// removeReaction removes the working reaction. It returns an error only if trying again may help.
func (c *client) removeReaction(ctx context.Context, reaction workingReaction) (err error) {
	if reaction.ID == "" {
		reaction.ID, err = c.findReaction(ctx, reaction.Message)
		if err != nil {
			return api.IfTemporary(api.OpReact, err)
		}
	}
	req := larkim.NewDeleteMessageReactionReqBuilder().MessageId(string(reaction.Message)).ReactionId(reaction.ID).Build()
	_, err = larkim.New(c.SDKConfig(api.OpUnreact)).MessageReaction.Delete(ctx, req)
	return api.IfTemporary(api.OpUnreact, err)
}
