package feishu

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// RecallWithEvent recalls the message as [Posted.Recall] does, and also sends each bot in the chat the event. It returns those events.
func (p *Posted) RecallWithEvent() []*Event {
	c := p.message.chat
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	p.message.recall()
	return c.broadcast("im.message.recalled_v1", object{
		"message_id": p.ID, "chat_id": c.ID, "recall_time": millis(time.Now()), "recall_type": "message_owner",
	})
}

// React tells each bot in the chat that a person put an emoji on a message.
func (c *Chat) React(user, messageID, emoji string) []*Event {
	return c.reactionEvents("im.message.reaction.created_v1", user, messageID, emoji)
}

// Unreact tells each bot in the chat that a person took an emoji off a message.
func (c *Chat) Unreact(user, messageID, emoji string) []*Event {
	return c.reactionEvents("im.message.reaction.deleted_v1", user, messageID, emoji)
}

func (c *Chat) reactionEvents(eventType, user, messageID, emoji string) []*Event {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return c.broadcast(eventType, object{
		"message_id": messageID, "reaction_type": object{"emoji_type": emoji},
		"operator_type": "user", "user_id": userIDs(OpenID(user)), "action_time": millis(time.Now()),
	})
}

func (c *Chat) broadcast(eventType string, body object) (events []*Event) {
	for _, app := range c.apps {
		events = append(events, app.publish(eventType, body, app.clock.Retries))
	}
	return events
}

// Click presses a card's button as user and returns the toast they are shown.
// A card in the app's answer replaces the one clicked. Callbacks are never redelivered.
func (c *Chat) Click(user, messageID, label string) (toast string, err error) {
	c.server.mu.Lock()
	seen := Message{ID: messageID}
	if m := c.server.messages[messageID]; m != nil {
		seen = m.Message
	}
	c.server.mu.Unlock()
	return c.ClickAsSeen(user, seen, label)
}

// ClickAsSeen is Click on a client that still shows an earlier version of the card.
func (c *Chat) ClickAsSeen(user string, seen Message, label string) (toast string, err error) {
	e, err := c.publishClick(user, seen, label)
	if err != nil {
		return "", err
	}
	select {
	case <-e.settled:
	case <-time.After(2 * CompressedClock.AckTimeout):
		return "", fmt.Errorf("the app is offline")
	}
	ack := e.Acks()[0]
	if ack.Code != http.StatusOK {
		return "", fmt.Errorf("the callback was answered with %d", ack.Code)
	}
	var answer struct {
		Toast struct{ Content string }
		Card  struct{ Data object }
	}
	if len(ack.Body) > 0 {
		if err := json.Unmarshal(ack.Body, &answer); err != nil {
			return "", fmt.Errorf("the callback's answer: %w", err)
		}
	}
	if answer.Card.Data != nil {
		c.server.mu.Lock()
		defer c.server.mu.Unlock()
		if refused := c.server.setContent(c.server.messages[seen.ID], string(encode(answer.Card.Data))); refused != nil {
			return "", fmt.Errorf("the callback's card: %s", refused)
		}
		c.notify()
	}
	return answer.Toast.Content, nil
}

func (c *Chat) publishClick(user string, seen Message, label string) (*Event, error) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	if m := c.server.messages[seen.ID]; m != nil && m.chat == c && !m.recalled {
		if i := slices.IndexFunc(seen.Buttons, func(b Button) bool { return b.Label == label }); i >= 0 {
			operator := userIDs(OpenID(user))
			operator["tenant_key"] = tenantKey
			return m.app.publish("card.action.trigger", object{
				"operator": operator, "token": newID("c-"), "host": "im_message",
				"action":  object{"tag": "button", "value": seen.Buttons[i].Value},
				"context": object{"open_message_id": m.ID, "open_chat_id": c.ID},
			}, nil), nil
		}
	}
	return nil, fmt.Errorf("no button %q on message %s", label, seen.ID)
}
