package dingtalk

import (
	"context"
	"net/http"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
)

const (
	addReactionPath    = "/v1.0/robot/emotion/reply"
	removeReactionPath = "/v1.0/robot/emotion/recall"
	// removeReactionTimeout is short, because the chat's next reply waits for the removal.
	removeReactionTimeout = 3 * time.Second
)

// These name DingTalk's text reaction "thinking".
const (
	textReactionType   = 2
	thinkingID         = "2659900"
	thinkingName       = "🤔思考中"
	thinkingBackground = "im_bg_1"
)

// reactedMessage names a message as the calls for reactions do.
type reactedMessage struct {
	Conversation string         `json:"openConversationId"`
	Message      chat.MessageID `json:"openMsgId"`
}

// react adds or removes the working reaction, according to path.
func (c *client) react(ctx context.Context, path string, on reactedMessage) error {
	type textReaction struct {
		ID         string `json:"emotionId"`
		Name       string `json:"emotionName"`
		Text       string `json:"text"`
		Background string `json:"backgroundId"`
	}
	return c.callAPI(ctx, opReact, http.MethodPost, path, struct {
		reactedMessage
		RobotCode string       `json:"robotCode"`
		Type      int          `json:"emotionType"`
		Name      string       `json:"emotionName"`
		Text      textReaction `json:"textEmotion"`
	}{on, c.config.ClientID, textReactionType, thinkingName, textReaction{thinkingID, thinkingName, thinkingName, thinkingBackground}}, nil)
}

// removeReaction makes one attempt. A reaction that stays is not worth holding up the chat's later replies.
func (a *Adapter) removeReaction(ctx context.Context, on reactedMessage) {
	ctx, cancel := context.WithTimeout(ctx, removeReactionTimeout)
	defer cancel()
	if err := a.client.react(ctx, removeReactionPath, on); err != nil {
		a.log.Debug("the working reaction was not removed", zap.Error(err))
	}
}
