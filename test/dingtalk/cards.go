package dingtalk

import "strings"

const (
	// CardTemplate is the AI card that DingTalk shares with all apps.
	CardTemplate  = "02fcf2f4-5e02-4a85-b672-46d1f715543e.schema"
	maxFrameBytes = 3 << 10
)

// A card is an instance of the AI card.
type card struct {
	message   *Message
	finalized bool
	frames    map[string]bool // the guids seen
}

type cardData struct{ CardParamMap map[string]string }

func (s *Server) createCard(c call) (object, *refusal) {
	var body struct {
		CardTemplateID, OutTrackID, OpenSpaceID          string
		CardData                                         cardData
		ImGroupOpenDeliverModel, ImRobotOpenDeliverModel struct{ RobotCode, SpaceType string }
	}
	refused := c.decode(&body, "cardTemplateId", "outTrackId", "cardData", "openSpaceId", "imGroupOpenSpaceModel", "imRobotOpenSpaceModel")
	switch {
	case refused != nil:
		return nil, refused
	case body.CardTemplateID != CardTemplate:
		return nil, refuse("param.templateNotExist")
	case s.cards[body.OutTrackID] != nil:
		return nil, refuse("param.cardAlreadyExist")
	}
	var in *Chat
	if id, ok := strings.CutPrefix(body.OpenSpaceID, "dtv1.card//IM_GROUP."); ok && body.ImGroupOpenDeliverModel.RobotCode == s.ClientID {
		in = s.chats[id]
	}
	if id, ok := strings.CutPrefix(body.OpenSpaceID, "dtv1.card//IM_ROBOT."); ok && body.ImRobotOpenDeliverModel.SpaceType == "IM_ROBOT" {
		in = s.chats[directChatID(id)]
	}
	m := &Message{Unfinished: true}
	s.cards[body.OutTrackID] = &card{message: m, frames: map[string]bool{}}
	delivered := object{"success": false, "errorMsg": "the space is unknown"}
	if in != nil && in.show(m) {
		delivered = object{"success": true, "carrierId": m.ID}
	}
	return object{"success": true, "result": object{"outTrackId": body.OutTrackID, "deliverResults": []object{delivered}}}, nil
}

func (s *Server) updateCard(c call) (object, *refusal) {
	var body struct {
		OutTrackID string
		CardData   cardData
	}
	if refused := c.decode(&body, "outTrackId", "cardData"); refused != nil {
		return nil, refused
	}
	instance := s.cards[body.OutTrackID]
	values := body.CardData.CardParamMap
	switch {
	case instance == nil:
		return nil, refuse("param.cardNotExist")
	case strings.Contains(values["msgContent"], UnsafeURL):
		return nil, refuse("param.contentUnsafe")
	}
	instance.message.Text = values["msgContent"]
	ended := values["flowStatus"] == "3" || values["flowStatus"] == "5"
	instance.message.Unfinished = !ended || !instance.finalized
	return object{"success": true, "result": true}, nil
}

func (s *Server) streamCard(c call) (object, *refusal) {
	var body struct {
		OutTrackID, GUID, Key, Content string
		IsFull, IsFinalize             bool
	}
	if refused := c.decode(&body, "outTrackId", "guid", "key"); refused != nil {
		return nil, refused
	}
	switch instance := s.cards[body.OutTrackID]; {
	case instance == nil:
		return nil, refuse("param.stream.outTrackId")
	case instance.frames[body.GUID]:
	case instance.finalized:
		return nil, refuse("param.stream.status")
	case body.Key != "msgContent" || !body.IsFull:
		return nil, refuse("param.stream.isFull")
	case len(body.Content) > maxFrameBytes:
		return nil, refuse("param.stream.content")
	case strings.Contains(body.Content, UnsafeURL):
		return nil, refuse("param.contentUnsafe")
	default:
		instance.frames[body.GUID] = true
		instance.message.Text = body.Content
		instance.finalized = body.IsFinalize
	}
	return object{"success": true, "result": true}, nil
}
