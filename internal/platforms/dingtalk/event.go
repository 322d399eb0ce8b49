package dingtalk

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const directConversation = "1"

// event is a message to the robot.
type event struct {
	MsgID    string
	MsgType  string
	CreateAt json.Number // in milliseconds; the manual calls it a string, and events carry a number
	// Text holds the content of a text, and Content that of any other type.
	Text    content
	Content content

	ConversationID    string
	ConversationType  string
	ConversationTitle string
	IsInAtList        bool
	AtUsers           []struct{ DingtalkID, StaffID string }

	// SenderID and ChatbotUserID are opaque. SenderStaffID is a user id, which is unique only within the sender's company.
	SenderID      string
	SenderStaffID string
	SenderCorpID  string
	SenderNick    string
	ChatbotUserID string
	ChatbotCorpID string

	SessionWebhook            string // the reply handle
	SessionWebhookExpiredTime int64  // in milliseconds

	// These name a quoted message. The key is the id that the send of one of the bot's own messages returned.
	OriginalMsgID           string
	OriginalProcessQueryKey string

	ErrorCode    json.RawMessage
	ErrorMessage string
}

// decodeEvent decodes a message. See [isWithheld] for one of its errors.
func decodeEvent(data []byte) (*event, error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, fmt.Errorf("decode a message: %w", err)
	}
	if code := unquoted(e.ErrorCode); code != "" && code != "0" && code != "null" {
		return nil, &apiError{code: code, message: e.ErrorMessage}
	}
	if e.MsgID == "" || e.ConversationID == "" || (e.SenderID == "" && e.SenderStaffID == "") {
		return nil, errors.New("the message has no id, no conversation or no sender")
	}
	return &e, nil
}

// isWithheld reports whether an error of [decodeEvent] means that DingTalk sent an error in place of the message's content.
func isWithheld(err error) bool {
	_, withheld := errors.AsType[*apiError](err)
	return withheld
}

// translate converts the event without calling DingTalk.
func (e *event) translate() chat.Message {
	m := chat.Message{
		ID:      chat.MessageID(e.MsgID),
		Direct:  e.ConversationType == directConversation,
		Sender:  e.sender(),
		Created: time.Now(),
	}
	if created, _ := e.CreateAt.Int64(); created > 0 {
		m.Created = time.UnixMilli(created)
	}
	if m.Direct {
		m.Chat = directPrefix + chat.ChatID(m.Sender.ID)
	} else {
		m.Chat = chat.ChatID(e.ConversationID)
		m.ChatName = e.ConversationTitle
		m.Mentioned = e.IsInAtList
	}
	mentionsOthers := e.readMentions(&m)

	body := e.Content
	if e.Text.Content != "" {
		body = e.Text
	}
	if m.Mentioned {
		body.markOwnMention(mentionsOthers)
	}
	body.fill(&m, e.MsgType)
	m.Text = strings.TrimSpace(platforms.ResolveOwnMentions(m.Text, ""))
	e.readQuote(&m, cmp.Or(e.Text.RepliedMsg, e.Content.RepliedMsg))
	return m
}

// sender returns who wrote the message. A user id counts only if it is of the bot's own company,
// since another company could give one of its people the id of an admin.
func (e *event) sender() chat.Person {
	id := chat.UserID(e.SenderStaffID)
	if id == "" || e.SenderCorpID != e.ChatbotCorpID || id.IsOperator() {
		id = externalID(cmp.Or(e.SenderID, e.SenderCorpID+":"+e.SenderStaffID))
	}
	return chat.Person{ID: id, Name: e.SenderNick}
}

// readMentions adds to m whom the event mentions, and reports whether that is anyone but the bot.
func (e *event) readMentions(m *chat.Message) (others bool) {
	for _, user := range e.AtUsers {
		if user.DingtalkID == e.ChatbotUserID {
			m.Mentioned = true
			continue
		}
		others = true
		if !isExternal(m.Sender.ID) {
			m.AddMention(chat.Person{ID: chat.UserID(user.StaffID)})
		}
	}
	return others
}

// readQuote adds to m the message that it quotes. quoted is nil if the event gives at most that message's id.
func (e *event) readQuote(m *chat.Message, quoted *quotedMessage) {
	m.Quotes = chat.MessageID(cmp.Or(e.OriginalProcessQueryKey, e.OriginalMsgID))
	if quoted == nil {
		return
	}
	q := chat.Message{
		ID:     chat.MessageID(cmp.Or(e.OriginalProcessQueryKey, quoted.MsgID, e.OriginalMsgID, e.MsgID+"/quoted")),
		Chat:   m.Chat,
		Direct: m.Direct,
		Sender: chat.Person{ID: externalID(quoted.SenderID), Name: cmp.Or(quoted.SenderNick, "Someone")},
	}
	quoted.Content.fill(&q, cmp.Or(quoted.MsgType, "text"))
	switch quoted.SenderID {
	case e.SenderID:
		q.Sender = m.Sender
	case e.ChatbotUserID:
		q.Sender = chat.Person{Name: "You"}
		q.ID = cmp.Or(cardIDIn(q.Text), q.ID)
		q.Text = withoutButtons(q.Text)
	}
	m.Quotes = q.ID
	m.Quoted = &q
}
