package dingtalk

import (
	"context"
	"crypto/rand"
	"net/http"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
)

// An AI card is the one kind of DingTalk message whose text can change. It shows a streamed answer.

// The values of an AI card's flowStatus.
const (
	cardWriting  = "2"
	cardFinished = "3"
)

// maxFrameBytes is the most text that DingTalk advises for a card's stream.
const maxFrameBytes = 3000

type cardData struct {
	Parameters cardParameters `json:"cardParamMap"`
}

// cardParameters are the variables of the card's template.
type cardParameters struct {
	Status string `json:"flowStatus,omitempty"`
	Text   string `json:"msgContent"`
	Static string `json:"staticMsgContent"`
	Layout string `json:"sys_full_json_obj"`
	Config string `json:"config"`
}

func newCardData(status, text string) cardData {
	return cardData{cardParameters{Status: status, Text: text, Layout: `{"order":["msgContent"]}`, Config: `{"autoLayout":true}`}}
}

// createCard shows an empty card under an id of our choosing, and returns the id of its message.
// It is safe to repeat, but then does not know that message.
func (c *client) createCard(ctx context.Context, to target, card string) (message string, err error) {
	type spaceModel struct {
		SupportForward bool `json:"supportForward"`
	}
	type deliverModel struct {
		RobotCode string `json:"robotCode"`
		SpaceType string `json:"spaceType,omitempty"`
	}
	body := struct {
		Template     string        `json:"cardTemplateId"`
		Card         string        `json:"outTrackId"`
		CallbackType string        `json:"callbackType"`
		Data         cardData      `json:"cardData"`
		Space        string        `json:"openSpaceId"`
		GroupSpace   spaceModel    `json:"imGroupOpenSpaceModel"`
		DirectSpace  spaceModel    `json:"imRobotOpenSpaceModel"`
		ToGroup      *deliverModel `json:"imGroupOpenDeliverModel,omitempty"`
		ToPerson     *deliverModel `json:"imRobotOpenDeliverModel,omitempty"`
	}{
		Template: c.config.CardTemplate, Card: card, CallbackType: "STREAM", Data: newCardData("", ""),
		GroupSpace: spaceModel{SupportForward: true}, DirectSpace: spaceModel{SupportForward: true},
	}
	if to.group != "" {
		body.Space = "dtv1.card//IM_GROUP." + to.group
		body.ToGroup = &deliverModel{RobotCode: c.config.ClientID}
	} else {
		body.Space = "dtv1.card//IM_ROBOT." + string(to.person)
		body.ToPerson = &deliverModel{RobotCode: c.config.ClientID, SpaceType: "IM_ROBOT"}
	}
	var answer struct {
		Result struct {
			DeliverResults []struct {
				Success             bool
				CarrierID, ErrorMsg string
			}
		}
	}
	err = c.callAPI(ctx, opCreateCard, http.MethodPost, "/v1.0/card/instances/createAndDeliver", body, &answer)
	switch results := answer.Result.DeliverResults; {
	case hasCode(err, "param.cardAlreadyExist"):
		return "", nil
	case err != nil:
		return "", err
	case len(results) == 0:
		return "", errNotDingTalkResponse
	case !results[0].Success:
		return "", &apiError{code: codeNotDelivered, message: results[0].ErrorMsg}
	default:
		return results[0].CarrierID, nil
	}
}

// codeNotDelivered is the adapter's own code for a card that DingTalk made but could not show in its chat.
const codeNotDelivered = "card.notDelivered"

// updateCard sets a card's status and its whole text.
func (c *client) updateCard(ctx context.Context, card, status, text string) error {
	type options struct {
		ByKey bool `json:"updateCardDataByKey"`
	}
	return c.callAPI(ctx, opUpdateCard, http.MethodPut, "/v1.0/card/instances", struct {
		Card    string   `json:"outTrackId"`
		Data    cardData `json:"cardData"`
		Options options  `json:"cardUpdateOptions"`
	}{card, newCardData(status, text), options{ByKey: true}}, nil)
}

// streamCard replaces the text of a card that is being written. DingTalk takes no frame after the last.
func (c *client) streamCard(ctx context.Context, card, text string, last bool) error {
	return c.callAPI(ctx, opStreamCard, http.MethodPut, "/v1.0/card/streaming", struct {
		Card     string `json:"outTrackId"`
		Frame    string `json:"guid"`
		Key      string `json:"key"`
		Text     string `json:"content"`
		Full     bool   `json:"isFull"`
		Finalize bool   `json:"isFinalize"`
		Error    bool   `json:"isError"`
	}{Card: card, Frame: rand.Text(), Key: "msgContent", Text: text, Full: true, Finalize: last}, nil)
}

// recall withdraws one of the bot's messages.
func (c *client) recall(ctx context.Context, in target, message string) error {
	path := "/v1.0/robot/groupMessages/recall"
	if in.group == "" {
		path = "/v1.0/robot/otoMessages/batchRecall"
	}
	return c.callAPI(ctx, opRecall, http.MethodPost, path, struct {
		RobotCode string   `json:"robotCode"`
		Group     string   `json:"openConversationId,omitempty"`
		Messages  []string `json:"processQueryKeys"`
	}{c.config.ClientID, in.group, []string{message}}, nil)
}

// isFinalForCard reports whether a failure means that a card should be given up, though a message may still arrive.
func isFinalForCard(d diagnosis) bool {
	return d.isPermanent() || d.reason == chat.QuotaSpent
}

// finishCard ends a card's stream and gives the card its final text: untrusted source, and then a footer that is
// ready for DingTalk. It is safe to repeat.
func (a *Adapter) finishCard(ctx context.Context, card, source, footer string) error {
	head, _ := markdown.Cut(source, maxFrameBytes*2/3) // the rest of a frame is room for what rendering adds
	err := a.client.streamCard(ctx, card, renderInCard(head), true)
	if err != nil && !classify(err).isPermanent() { // the stream may have ended in an earlier attempt, or may not be permitted
		return err
	}
	if err := a.client.updateCard(ctx, card, cardFinished, renderInCard(source)+footer); err != nil {
		return err
	}
	a.health.sending.RecordSuccess(a.log)
	return nil
}

// removeCard ends a preview's card and withdraws it. It gives up on a refusal that would hold up the chat's later replies.
func (a *Adapter) removeCard(ctx context.Context, in target, preview previewState) error {
	err := a.finishCard(ctx, preview.Card, "…", "")
	if err != nil && !isFinalForCard(classify(err)) {
		return err
	}
	if preview.Message == "" {
		return nil
	}
	if err := a.client.recall(ctx, in, preview.Message); err != nil {
		a.log.Debug("a finished preview was not withdrawn", zap.Error(err))
	}
	return nil
}
