package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	toastTimeout = 5 * time.Second
	maxToast     = 500 // characters
)

// handlerFor decodes an envelope. The handler has no commit if the gateway has no use for the envelope.
func (r *receiver) handlerFor(e envelope, me botIDs) (h handler, err error) {
	switch e.Type {
	case "events_api":
		h, err = r.eventHandler(e.Payload, me)
	case "interactive":
		h, err = r.pressHandler(e.Payload)
	}
	if err != nil {
		return handler{}, fmt.Errorf("decode an envelope of type %s: %w", e.Type, err)
	}
	return h, nil
}

// eventOf decodes the event in a payload of the Events API.
func eventOf[T any](payload []byte) (T, error) {
	var callback struct{ Event T }
	err := json.Unmarshal(payload, &callback)
	return callback.Event, err
}

func (r *receiver) eventHandler(payload []byte, me botIDs) (handler, error) {
	event, err := eventOf[struct{ Type string }](payload)
	if err != nil {
		return handler{}, err
	}
	switch event.Type {
	case "message", "app_mention":
		return r.messageHandler(payload, me)
	case "reaction_added", "reaction_removed":
		return r.reactionHandler(payload, me)
	case "app_home_opened", "member_joined_channel":
		return r.openingHandler(payload, me)
	case "":
		return handler{}, errors.New("the event has no type")
	}
	r.log.Debug("ignored an event", zap.String("type", event.Type))
	return handler{}, nil
}

type messageEvent struct {
	message
	Type, Channel string
	DeletedTS     string   `json:"deleted_ts"`
	Changed       *message `json:"message"`
	Previous      *message `json:"previous_message"`
}

// deletedTS returns the ts of the message that e deletes, if any.
// Slack reports the deletion of a message that has replies as a change to a tombstone.
func (e *messageEvent) deletedTS() string {
	if e.Changed != nil && e.Changed.Subtype == "tombstone" {
		return e.Changed.TS
	}
	return e.DeletedTS
}

func (r *receiver) messageHandler(payload []byte, me botIDs) (handler, error) {
	e, err := eventOf[messageEvent](payload)
	switch {
	case err != nil:
		return handler{}, err
	case e.Channel == "" || e.TS == "":
		return handler{}, errors.New("the message has no channel or no ts")
	case me.wrote(&e.message), e.Previous != nil && me.wrote(e.Previous):
		return handler{}, nil
	case e.deletedTS() != "":
		recalled := messageID(e.Channel, e.deletedTS())
		return handler{channel: e.Channel, commit: func(ctx context.Context) error { return r.sink.Recall(ctx, recalled) }}, nil
	case !e.isContent():
		return handler{}, nil
	case e.User == "" && e.BotID == "":
		return handler{}, errors.New("the message has no sender")
	}
	m := e.translate(e.Channel, me)
	return handler{channel: e.Channel, commit: func(ctx context.Context) error { return r.accept(ctx, m, e.Type) }}, nil
}

// accept hands m to the gateway. Slack sends a mention twice, as a message event and as an
// app_mention event, and accept drops the second.
func (r *receiver) accept(ctx context.Context, m chat.Message, eventType string) error {
	if first, ok := r.accepted.Get(string(m.ID)); ok && first != eventType {
		return nil
	}
	err := r.sink.Accept(ctx, m)
	if err == nil && m.Mentioned {
		r.accepted.Put(string(m.ID), eventType)
	}
	return err
}

func (r *receiver) reactionHandler(payload []byte, me botIDs) (handler, error) {
	e, err := eventOf[struct {
		Type, User, Reaction string
		Item                 struct{ Type, Channel, TS string }
		At                   string `json:"event_ts"`
	}](payload)
	if err != nil || e.Item.Type != "message" || e.User == me.user {
		return handler{}, err
	}
	reaction := chat.Reaction{
		Message: messageID(e.Item.Channel, e.Item.TS), Person: chat.UserID(e.User),
		Emoji: e.Reaction, Rating: ratingOf(e.Reaction), Removed: e.Type == "reaction_removed", At: timeOf(e.At),
	}
	return handler{channel: e.Item.Channel, commit: func(ctx context.Context) error { return r.sink.React(ctx, reaction) }}, nil
}

// ratingOf returns the rating that an emoji stands for, whatever its skin tone.
func ratingOf(emoji string) chat.Rating {
	name, _, _ := strings.Cut(emoji, "::")
	switch name {
	case "+1", "thumbsup":
		return chat.RatedGood
	case "-1", "thumbsdown":
		return chat.RatedBad
	}
	return chat.Unrated
}

type interaction struct {
	Type      string
	User      struct{ ID string }
	Actions   []struct{ Value string }
	Container struct {
		Channel string `json:"channel_id"`
		TS      string `json:"message_ts"`
	}
	// A shortcut has these in place of the actions.
	CallbackID string `json:"callback_id"`
	At         string `json:"action_ts"`

	Message struct {
		TS       string
		ThreadTS string `json:"thread_ts"`
	}
}

// pressHandler returns a handler with no channel, so that a press never waits behind messages.
func (r *receiver) pressHandler(payload []byte) (handler, error) {
	var i interaction
	if err := json.Unmarshal(payload, &i); err != nil {
		return handler{}, err
	}
	if i.Type == "shortcut" {
		return r.shortcutHandler(i)
	}
	if i.Type != "block_actions" || len(i.Actions) == 0 || i.Actions[0].Value == "" { // a link button has no value
		return handler{}, nil
	}
	if i.User.ID == "" || i.Container.Channel == "" {
		return handler{}, errors.New("the click has no user or no channel")
	}
	var toast string
	return handler{
		commit: func(ctx context.Context) (err error) {
			toast, err = r.sink.Press(ctx, chat.Press{
				Action: i.Actions[0].Value, Person: chat.Person{ID: chat.UserID(i.User.ID)},
				Chat: chat.ChatID(i.Container.Channel), Message: messageID(i.Container.Channel, i.Container.TS),
			})
			return err
		},
		after: func(ctx context.Context) { r.toast(ctx, i, toast) },
	}, nil
}

// ReservesSlash implements [chat.SlashReserver].
func (*Adapter) ReservesSlash() bool { return true }

// toast shows text next to the card, only to the person who pressed.
func (r *receiver) toast(ctx context.Context, i interaction, text string) {
	if text == "" {
		return
	}
	options := content{text: platforms.Truncate(text, maxToast)}.options()
	if i.Message.ThreadTS != "" && i.Message.ThreadTS != i.Message.TS {
		options = append(options, slackapi.MsgOptionTS(i.Message.ThreadTS))
	}
	ctx, cancel := context.WithTimeout(ctx, toastTimeout)
	defer cancel()
	_, err := callForResult(ctx, r.client, opEphemeral, func(ctx context.Context) (string, error) {
		return r.client.api.PostEphemeralContext(ctx, i.Container.Channel, i.User.ID, options...)
	})
	if err != nil {
		r.log.Warn("the answer to a click was not shown", zap.Error(err))
	}
}
