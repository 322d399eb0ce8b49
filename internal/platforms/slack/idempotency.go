package slack

import (
	"context"
	"slices"
	"time"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/platforms"
)

// Slack has no idempotency key. Instead, each message that the bot posts carries a key in its
// metadata. After an attempt whose outcome is unknown, the adapter searches the chat for that key.

const keyEventType = "gatewayd_part"

func keyMetadata(key string) slackapi.MsgOption {
	return slackapi.MsgOptionMetadata(slackapi.SlackMetadata{EventType: keyEventType, EventPayload: map[string]any{"key": key}})
}

// hasKey reports whether m carries key in its metadata or as a block id. A shared file cannot have metadata.
func (m *message) hasKey(key string) bool {
	payload, _ := platforms.DecodeOptional[struct{ Key string }](m.Metadata.Payload) // another app's payload may have any shape
	if m.Metadata.Type == keyEventType && payload.Key == key {
		return true
	}
	return slices.ContainsFunc(m.Blocks, func(b block) bool { return b.ID == key })
}

// findByKey returns the ts of the bot's own message that carries key. The ts is empty
// if there is no such message, or if Slack permanently refuses to show the history.
func (a *Adapter) findByKey(ctx context.Context, in location, since time.Time, key string) (ts string, err error) {
	me, err := a.identity.get(ctx)
	if err != nil {
		return "", &unsentError{err}
	}
	for m, err := range a.client.messages(ctx, in, since) {
		if err == nil {
			if me.wrote(m) && m.hasKey(key) {
				return m.TS, nil
			}
			continue
		}
		if in.Thread != "" && classify(err).remedy == sendOutsideThread {
			// Slack puts a post to a deleted thread at the channel's top level.
			return a.findByKey(ctx, location{Channel: in.Channel}, since, key)
		}
		if ignoreRejection(err) != nil {
			return "", &unsentError{err}
		}
	}
	return "", nil
}
