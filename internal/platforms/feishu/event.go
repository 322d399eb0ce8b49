package feishu

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	fastjson "github.com/go-json-experiment/json/v1"

	"gatewayd/internal/chat"
)

// envelope is what all events have in common.
type envelope struct {
	Header struct {
		ID   string `json:"event_id"`
		Type string `json:"event_type"`
	} `json:"header"`
	Event json.RawMessage `json:"event"`
}

func decodeEnvelope(payload []byte) (envelope, error) {
	var e envelope
	if err := fastjson.Unmarshal(payload, &e); err != nil {
		return e, fmt.Errorf("decode an event: %w", err)
	}
	if e.Header.Type == "" { // schema 1.0 has the type in the event itself
		var legacy struct {
			Type string `json:"type"`
		}
		if fastjson.Unmarshal(e.Event, &legacy) != nil || legacy.Type == "" {
			return e, errors.New("an event has no type")
		}
		e.Header.Type = legacy.Type
	}
	return e, nil
}

type userIDs struct {
	OpenID string `json:"open_id"`
}

// messageEvent is the body of an [eventMessage].
type messageEvent struct {
	Sender struct {
		ID   userIDs `json:"sender_id"`
		Type string  `json:"sender_type"`
	} `json:"sender"`
	Message eventMessageBody `json:"message"`
}

// commonFields holds the fields of a message that have the same names in events and in API responses.
type commonFields struct {
	ID      chat.MessageID `json:"message_id"`
	Root    chat.MessageID `json:"root_id"`
	Parent  chat.MessageID `json:"parent_id"`
	Thread  chat.ThreadID  `json:"thread_id"`
	Chat    chat.ChatID    `json:"chat_id"`
	Created string         `json:"create_time"`
}

// eventMessageBody is a message as an event gives it.
type eventMessageBody struct {
	commonFields
	ChatType string    `json:"chat_type"`
	Type     string    `json:"message_type"`
	Content  string    `json:"content"`
	Mentions []mention `json:"mentions"`
}

const directChat = "p2p"

// direct also accepts "private", which events are reported to give for a direct chat.
func (m *eventMessageBody) direct() bool { return m.ChatType == directChat || m.ChatType == "private" }

func decodeMessageEvent(body json.RawMessage) (*messageEvent, error) {
	var e messageEvent
	if err := fastjson.Unmarshal(body, &e); err != nil {
		return nil, fmt.Errorf("decode a message event: %w", err)
	}
	for _, required := range []struct{ name, value string }{
		{"message_id", string(e.Message.ID)},
		{"chat_id", string(e.Message.Chat)},
		{"message_type", e.Message.Type},
		{"sender's open_id", e.Sender.ID.OpenID},
	} {
		if required.value == "" && e.Message.Type != typeSystem {
			return nil, fmt.Errorf("a message event lacks its %s", required.name)
		}
	}
	return &e, nil
}

func (e *messageEvent) fromBot() bool { return e.Sender.Type == "bot" || e.Sender.Type == "app" }

// mayConcernSelf reports whether the message could be the bot's own, or mention it.
func (e *messageEvent) mayConcernSelf() bool {
	return e.fromBot() || slices.ContainsFunc(e.Message.Mentions, func(m mention) bool { return m.ID.OpenID != "" })
}

// translate converts the event into a message for the bot whose open_id is self.
func (e *messageEvent) translate(self string) (chat.Message, error) {
	people := mentions{list: e.Message.Mentions, self: self}
	m := chat.Message{
		ID:      e.Message.ID,
		Chat:    e.Message.Chat,
		Thread:  e.Message.Thread,
		Direct:  e.Message.direct(),
		Sender:  chat.Person{ID: chat.UserID(e.Sender.ID.OpenID), IsBot: e.fromBot()},
		Created: timeOrNow(e.Message.Created),
	}
	if first := cmp.Or(e.Message.Root, e.Message.Parent); m.Thread != "" && first != m.ID {
		m.Root = first
	}
	// In a topic every message has the first one as its parent, which does not make it a quote.
	if e.Message.Parent != m.Root && e.Message.Parent != m.ID {
		m.Quotes = e.Message.Parent
	}
	r := contentReader{message: m.ID, people: people}
	text, err := r.read(e.Message.Type, e.Message.Content)
	switch {
	case errors.Is(err, errUnreadable):
		m.Unreadable = e.Message.Type
	case err != nil:
		return chat.Message{}, fmt.Errorf("decode the content of %s message %s: %w", e.Message.Type, m.ID, err)
	}
	m.Text = text
	m.Mentioned = people.includeSelf() || r.mentionsSelf
	for _, who := range people.list {
		if !people.isSelf(who) && who.Key != everyoneKey {
			m.AddMention(chat.Person{ID: chat.UserID(who.ID.OpenID), Name: who.Name})
		}
	}
	m.Attachments = r.attachments
	if r.reference != nil {
		m.Platform = json.RawMessage(encode(r.reference))
	}
	return m, nil
}

// parseTime reads a Unix time, which Feishu gives in seconds, milliseconds or microseconds.
func parseTime(stamp string) (t time.Time, ok bool) {
	n, err := strconv.ParseInt(stamp, 10, 64)
	switch {
	case err != nil || n <= 0 || n >= 1e17: // the limit for each unit is in the year 5138
		return t, false
	case n < 1e11:
		return time.Unix(n, 0), true
	case n < 1e14:
		return time.UnixMilli(n), true
	default:
		return time.UnixMicro(n), true
	}
}

func timeOrNow(stamp string) time.Time {
	if t, ok := parseTime(stamp); ok {
		return t
	}
	return time.Now()
}
