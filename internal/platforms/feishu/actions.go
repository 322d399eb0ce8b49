package feishu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher/callback"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
)

// ackBody is the body of an ack. It is empty for every event but a press.
type ackBody = callback.CardActionTriggerResponse

// receivePress returns no error, because Feishu never delivers a press again. It shows a failure to the person as a toast.
func (r *receiver) receivePress(ctx context.Context, body json.RawMessage) ackBody {
	var e struct {
		Operator userIDs `json:"operator"`
		Action   struct {
			Value buttonValue `json:"value"`
		} `json:"action"`
		Context struct {
			Message chat.MessageID `json:"open_message_id"`
			Chat    chat.ChatID    `json:"open_chat_id"`
		} `json:"context"`
	}
	err := json.Unmarshal(body, &e)
	action, in := pressedIn(e.Action.Value.ID, e.Context.Chat)
	if err != nil || e.Operator.OpenID == "" || action == "" || len(action) > chat.MaxAction {
		r.sink.Malformed(errors.New("a click names no person, or no button of ours"))
		return ackBody{}
	}
	toast, err := r.sink.Press(ctx, chat.Press{
		Action:  action,
		Person:  chat.Person{ID: chat.UserID(e.Operator.OpenID)},
		Chat:    in,
		Message: e.Context.Message,
	})
	switch {
	case err != nil:
		r.log.Warn("a click could not be acted on", zap.Error(err))
		const english = "That did not work. Please try again."
		byLocale := map[string]string{"en_us": english, "zh_cn": "操作未成功，请重试。"}
		return ackBody{Toast: &callback.Toast{Type: "error", Content: english, I18nContent: byLocale}}
	case toast == "":
		return ackBody{}
	default:
		return ackBody{Toast: &callback.Toast{Type: "info", Content: toast}}
	}
}

func (r *receiver) receiveRecall(ctx context.Context, body json.RawMessage) error {
	var e struct {
		Message chat.MessageID `json:"message_id"`
	}
	if json.Unmarshal(body, &e) != nil || e.Message == "" {
		r.sink.Malformed(errors.New("a recall names no message"))
		return nil
	}
	r.recalled.Put(e.Message, struct{}{})
	return r.sink.Recall(ctx, e.Message)
}

func (r *receiver) receiveReaction(ctx context.Context, body json.RawMessage, removed bool) error {
	var e struct {
		Message chat.MessageID `json:"message_id"`
		Type    struct {
			Emoji string `json:"emoji_type"`
		} `json:"reaction_type"`
		Operator string  `json:"operator_type"`
		User     userIDs `json:"user_id"`
		At       string  `json:"action_time"`
	}
	err := json.Unmarshal(body, &e)
	switch {
	case err != nil:
		r.sink.Malformed(fmt.Errorf("decode a reaction: %w", err))
	case e.Operator == "app": // reactions by bots, this one included, are ignored
	case e.Message == "" || e.User.OpenID == "" || e.Type.Emoji == "":
		r.sink.Malformed(errors.New("a reaction lacks its message, person or emoji"))
	default:
		return r.sink.React(ctx, chat.Reaction{
			Message: e.Message, Person: chat.UserID(e.User.OpenID), Emoji: e.Type.Emoji, Rating: ratingOf(e.Type.Emoji),
			Removed: removed, At: timeOrNow(e.At),
		})
	}
	return nil
}

// ratingOf returns the rating that an emoji stands for. Feishu spells the two thumbs in different styles.
func ratingOf(emoji string) chat.Rating {
	switch emoji {
	case "THUMBSUP":
		return chat.RatedGood
	case "ThumbsDown":
		return chat.RatedBad
	}
	return chat.Unrated
}
