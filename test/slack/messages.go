package slack

import (
	"encoding/json"
	"regexp"
	"slices"
	"time"
)

// maxUpdateBytes bounds the text of chat.update.
const maxUpdateBytes = 4000

var eventType = regexp.MustCompile(`^[\w-]+$`)

// message is a stored message. Its slices are replaced and never modified, because readers share them.
type message struct {
	Message
	content   content
	user      string
	app       *App // its author, if a bot
	metadata  *metadata
	file      *storedFile
	table     [][]string
	reactions []reaction
	replies   int
	tombstone bool
}

type metadata struct {
	Type    string `json:"event_type"`
	Payload object `json:"event_payload,omitempty"`
}

type reaction struct{ user, emoji string }

func botMessage(app *App) *message {
	return &message{Message: Message{From: app.ID, FromBot: true}, user: app.BotUserID, app: app}
}

func (m *message) setContent(c content) {
	m.content = c
	m.Text = c.seen
	m.Buttons = c.buttons
	m.Updated = time.Now()
	m.Notified = slices.Concat(m.Notified, c.notified)
	m.MentionsAll = slices.ContainsFunc(m.Notified, func(who string) bool { return who == "channel" || who == "here" || who == "everyone" })
}

// toJSON returns m as events and history show it. The metadata's payload is included only if allMetadata is set.
func (m *message) toJSON(allMetadata bool) object {
	o := object{"type": "message", "ts": m.ID, "user": m.user, "text": m.content.text, "team": teamID}
	if m.ThreadID != "" {
		o["thread_ts"] = m.ThreadID
	} else if m.replies > 0 {
		o["thread_ts"] = m.ID
		o["reply_count"] = m.replies
	}
	if m.tombstone {
		o["subtype"] = "tombstone"
		o["user"] = "USLACKBOT"
		o["text"] = "This message was deleted."
		return o
	}
	if m.app != nil {
		o["bot_id"] = m.app.BotID
		o["app_id"] = m.app.ID
		o["bot_profile"] = object{"id": m.app.BotID, "name": m.app.BotName}
	}
	if m.content.blocks != nil {
		o["blocks"] = m.content.blocks
	}
	if m.table != nil {
		o["attachments"] = []object{pastedTable(m.table)}
	}
	if m.file != nil {
		o["subtype"] = "file_share"
		o["files"] = []object{m.file.toJSON()}
	}
	if m.metadata != nil && allMetadata {
		o["metadata"] = m.metadata
	} else if m.metadata != nil {
		o["metadata"] = metadata{Type: m.metadata.Type}
	}
	return o
}

// readMetadata replaces the message's metadata if the call has valid metadata.
func (m *message) readMetadata(c *call) {
	var given metadata
	if json.Unmarshal([]byte(c.Get("metadata")), &given) == nil && eventType.MatchString(given.Type) && given.Payload != nil {
		m.metadata = &given
	}
}

// chatOf returns a chat that the caller's bot is in.
func (s *Server) chatOf(c *call, argument string) (*Chat, error) {
	chat := s.chats[c.Get(argument)]
	switch {
	case chat == nil, chat.direct && chat.apps[0] != c.app:
		return nil, apiError("channel_not_found")
	case !slices.Contains(chat.apps, c.app):
		return nil, apiError("not_in_channel")
	}
	return chat, nil
}

func (s *Server) messageOf(c *call, argument string) (*Chat, *message, error) {
	chat, err := s.chatOf(c, "channel")
	if err != nil {
		return nil, nil, err
	}
	m := chat.find(c.Get(argument))
	if m == nil || m.tombstone {
		return nil, nil, apiError("message_not_found")
	}
	return chat, m, nil
}

func (s *Server) postMessage(c *call) (object, error) {
	chat, err := s.chatOf(c, "channel")
	if err != nil {
		return nil, err
	}
	content, err := readContent(c.Get("text"), c.Get("blocks"), c.flag("link_names") || c.Get("parse") == "full")
	if err != nil {
		return nil, err
	}
	m := botMessage(c.app)
	m.setContent(content)
	m.readMetadata(c)
	m.Unfurls = c.Get("unfurl_links") != "false" || c.Get("unfurl_media") != "false"
	chat.add(m, c.Get("thread_ts"))
	return object{"channel": chat.ID, "ts": m.ID, "message": m.toJSON(true)}, nil
}

func (s *Server) postEphemeral(c *call) (object, error) {
	chat, err := s.chatOf(c, "channel")
	if err != nil {
		return nil, err
	}
	content, err := readContent(c.Get("text"), c.Get("blocks"), c.flag("link_names") || c.Get("parse") == "full")
	if err != nil {
		return nil, err
	}
	to, known := s.people[c.Get("user")]
	if !known {
		return nil, apiError("user_not_in_channel")
	}
	chat.ephemeral = append(chat.ephemeral, Ephemeral{To: to, Text: content.seen, ThreadID: c.Get("thread_ts"), Notified: content.notified})
	s.notify()
	return object{"message_ts": s.nextTS()}, nil
}

// updateMessage parses bare names unless parse is "none". Unlike for a post, the default is "client".
func (s *Server) updateMessage(c *call) (object, error) {
	chat, m, err := s.messageOf(c, "ts")
	switch {
	case err != nil:
		return nil, err
	case m.app != c.app:
		return nil, apiError("cant_update_message")
	case len(c.Get("text")) > maxUpdateBytes:
		return nil, apiError("msg_too_long")
	}
	content, err := readContent(c.Get("text"), c.Get("blocks"), c.flag("link_names") || c.Get("parse") != "none")
	if err != nil {
		return nil, err
	}
	before := m.toJSON(false)
	m.setContent(content)
	m.readMetadata(c)
	s.notify()
	chat.broadcast(chat.historyScope(), chat.messageEvent(object{
		"subtype": "message_changed", "hidden": true, "ts": s.nextTS(), "message": m.toJSON(false), "previous_message": before,
	}))
	return object{"channel": chat.ID, "ts": m.ID, "text": content.text}, nil
}

func (s *Server) deleteMessage(c *call) (object, error) {
	chat, m, err := s.messageOf(c, "ts")
	if err != nil {
		return nil, err
	}
	if m.app != c.app {
		return nil, apiError("cant_delete_message")
	}
	chat.remove(m)
	return object{"channel": chat.ID, "ts": m.ID}, nil
}

func (s *Server) addReaction(c *call) (object, error)    { return s.react(c, false, "already_reacted") }
func (s *Server) removeReaction(c *call) (object, error) { return s.react(c, true, "no_reaction") }

func (s *Server) react(c *call, present bool, otherwise apiError) (object, error) {
	chat, m, err := s.messageOf(c, "timestamp")
	if err != nil {
		return nil, err
	}
	r := reaction{c.app.BotUserID, c.Get("name")}
	if slices.Contains(m.reactions, r) != present {
		return nil, otherwise
	}
	chat.toggleReaction(m, r)
	return object{}, nil
}

func (c *Chat) toggleReaction(m *message, r reaction) []*Event {
	kind := "reaction_added"
	if i := slices.Index(m.reactions, r); i >= 0 {
		kind = "reaction_removed"
		m.reactions = slices.Delete(m.reactions, i, i+1)
	} else {
		m.reactions = append(m.reactions, r)
	}
	m.Reactions = nil
	for _, r := range m.reactions {
		m.Reactions = append(m.Reactions, r.emoji)
	}
	c.server.notify()
	return c.broadcast("reactions:read", object{
		"type": kind, "user": r.user, "reaction": r.emoji, "item_user": m.user, "event_ts": c.server.nextTS(),
		"item": object{"type": "message", "channel": c.ID, "ts": m.ID},
	})
}
