package feishu

import (
	"cmp"
	"encoding/json"

	"gatewayd/internal/chat"
)

// DecodeMessage translates a message as the API returns it, without making any call.
// It reports false for one that was recalled, that nobody wrote, or that is malformed.
func DecodeMessage(raw json.RawMessage) (chat.Message, bool) {
	var fetched apiMessage
	if json.Unmarshal(raw, &fetched) != nil || fetched.Deleted || fetched.Type == typeSystem {
		return chat.Message{}, false
	}
	m, err := fetched.asEvent(func(id string) string { return id }).translate("")
	m.Sender.Name = fetched.Sender.Name
	return m, err == nil
}

// asEvent converts m into the event that would have delivered it in a group. The function openID gives the open_id for an id in m.
func (m apiMessage) asEvent(openID func(id string) string) *messageEvent {
	e := &messageEvent{Message: eventMessageBody{commonFields: m.commonFields, Type: m.Type, Content: m.Body.Content}}
	e.Sender.ID.OpenID = openID(cmp.Or(m.Sender.BotID, m.Sender.ID))
	e.Sender.Type = m.Sender.Type
	for _, who := range m.Mentions {
		e.Message.Mentions = append(e.Message.Mentions, mention{Key: who.Key, ID: userIDs{OpenID: openID(who.ID)}, Name: who.Name})
	}
	return e
}
