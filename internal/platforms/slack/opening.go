package slack

import (
	"context"
	"errors"

	"gatewayd/internal/chat"
)

// openingHandler handles a person's visit to the bot's direct chat, and the bot's own entry into a channel.
func (r *receiver) openingHandler(payload []byte, me botIDs) (handler, error) {
	e, err := eventOf[struct {
		Type, User, Channel, Tab, Inviter string
		At                                string `json:"event_ts"`
	}](payload)
	if err != nil {
		return handler{}, err
	}
	opening := chat.Opening{ID: e.Channel + ":" + e.At, Chat: chat.ChatID(e.Channel)}
	switch {
	case e.Type == "app_home_opened" && e.Tab == "messages":
		opening.Direct = true
		opening.Person = chat.UserID(e.User)
	case e.Type == "member_joined_channel" && e.User == me.user:
		opening.Person = chat.UserID(e.Inviter)
	default:
		return handler{}, nil
	}
	if e.Channel == "" || e.User == "" {
		return handler{}, errors.New("the event has no channel or no user")
	}
	return handler{channel: e.Channel, commit: func(ctx context.Context) error { return r.sink.Opened(ctx, opening) }}, nil
}

// shortcutHandler handles a global shortcut, which is what Slack has for a bot's menu.
func (r *receiver) shortcutHandler(i interaction) (handler, error) {
	if i.User.ID == "" || i.At == "" {
		return handler{}, errors.New("the shortcut has no user or no time")
	}
	choice := chat.MenuChoice{ID: i.User.ID + ":" + i.At, Person: chat.UserID(i.User.ID), Key: i.CallbackID, At: timeOf(i.At)}
	return handler{commit: func(ctx context.Context) error { return r.sink.Choose(ctx, choice) }}, nil
}
