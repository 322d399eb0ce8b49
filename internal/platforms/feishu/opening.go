package feishu

import (
	"context"
	"encoding/json"
	"fmt"

	"gatewayd/internal/chat"
)

// receiveOpening handles an [eventChatEntered] or an [eventBotAdded].
func (r *receiver) receiveOpening(ctx context.Context, e envelope) error {
	var event struct {
		Chat     chat.ChatID `json:"chat_id"`
		Operator userIDs     `json:"operator_id"`
	}
	err := json.Unmarshal(e.Event, &event)
	direct := e.Header.Type == eventChatEntered
	if err != nil || e.Header.ID == "" || event.Chat == "" || (direct && event.Operator.OpenID == "") {
		r.sink.Malformed(fmt.Errorf("an event of type %s lacks its id, its chat or its person", e.Header.Type))
		return nil
	}
	return r.sink.Opened(ctx, chat.Opening{ID: e.Header.ID, Chat: event.Chat, Direct: direct, Person: chat.UserID(event.Operator.OpenID)})
}

func (r *receiver) receiveMenuChoice(ctx context.Context, e envelope) error {
	var event struct {
		Key      string         `json:"event_key"`
		At       stringOrNumber `json:"timestamp"`
		Operator struct {
			ID userIDs `json:"operator_id"`
		} `json:"operator"`
	}
	err := json.Unmarshal(e.Event, &event)
	if err != nil || e.Header.ID == "" || event.Operator.ID.OpenID == "" {
		r.sink.Malformed(fmt.Errorf("an event of type %s lacks its id or its person", e.Header.Type))
		return nil
	}
	return r.sink.Choose(ctx, chat.MenuChoice{
		ID: e.Header.ID, Person: chat.UserID(event.Operator.ID.OpenID), Key: event.Key, At: timeOrNow(string(event.At)),
	})
}
