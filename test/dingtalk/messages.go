package dingtalk

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

const (
	maxParameterBytes = 15_000
	maxRequestBytes   = 20_000
	messagesPerMinute = 20
	// UnsafeURL is an address that DingTalk's content rules forbid.
	UnsafeURL = "https://unsafe.example"
)

// A handle lets the robot answer in one chat without a token.
type handle struct {
	chat    *Chat
	message string
	expires time.Time
}

// ExpireHandles ends every reply handle, earlier than its message said.
func (s *Server) ExpireHandles() { s.change(func() { clear(s.handles) }) }

// show adds one of the robot's messages to a chat, and reports false if the chat's rate limit forbids it.
func (c *Chat) show(m *Message) bool {
	if c.isGroup && c.server.settings.RateLimits && !admit(&c.recentSends, messagesPerMinute, time.Minute) {
		return false
	}
	m.ID = rand.Text()
	m.FromBot = true
	c.messages = append(c.messages, m)
	return true
}

func (s *Server) reply(c call) (object, *refusal) {
	var body struct {
		MsgType  string
		Markdown struct{ Title, Text string }
		At       json.RawMessage
	}
	h := s.handles[c.URL.Query().Get("session")]
	switch refused := c.decode(&body, "msgtype", "markdown"); {
	case h == nil || time.Now().After(h.expires):
		return nil, refuse("300001")
	case refused != nil, body.MsgType != "markdown", body.Markdown.Title == "", body.Markdown.Text == "":
		return nil, refuse("40035")
	case len(c.body) > maxRequestBytes:
		return nil, refuse("460101")
	case strings.Contains(body.Markdown.Text, UnsafeURL):
		return nil, refuse("430101")
	}
	if !h.chat.show(&Message{Title: body.Markdown.Title, Text: body.Markdown.Text, Answers: h.message, Notifies: body.At != nil}) {
		return nil, refuse("130101")
	}
	return object{"errcode": 0, "errmsg": "ok"}, nil
}

type sendRequest struct {
	RobotCode, MsgKey, MsgParam string
	OpenConversationID          string
	UserIDs                     []string
}

// readSend decodes a call that sends a message, of which the field recipient names whom it goes to.
func (s *Server) readSend(c call, recipient string) (body sendRequest, m *Message, refused *refusal) {
	if refused := c.decode(&body, "robotCode", "msgKey", "msgParam", recipient); refused != nil {
		return body, nil, refused
	}
	var p map[string]string
	switch {
	case body.RobotCode != s.ClientID:
		return body, nil, refuse("invalidParameter.robotCode.notExsit")
	case len(body.MsgParam) > maxParameterBytes, len(c.body) > maxRequestBytes:
		return body, nil, refuse("invalidParameter.msgParam.tooLong")
	case json.Unmarshal([]byte(body.MsgParam), &p) != nil:
		return body, nil, refuse("invalidParameter.msgParam.invalid")
	case strings.Contains(p["text"], UnsafeURL):
		return body, nil, refuse("contain.unsafe.url")
	}
	picture, file := s.files[p["photoURL"]], s.files[p["mediaId"]]
	listedType := slices.Contains([]string{"xlsx", "pdf", "zip", "rar", "doc", "docx"}, p["fileType"])
	switch {
	case body.MsgKey == "sampleMarkdown" && p["title"] != "" && p["text"] != "":
		return body, &Message{Title: p["title"], Text: p["text"]}, nil
	case body.MsgKey == "sampleImageMsg" && picture != nil && picture.Picture:
		return body, &Message{File: picture}, nil
	case body.MsgKey == "sampleFile" && file != nil && p["fileName"] != "" && (listedType || !s.settings.OnlyListedFileTypes):
		return body, &Message{File: &File{Name: p["fileName"], Data: file.Data}}, nil
	}
	return body, nil, refuse("invalidParameter.msgParam.invalid")
}

func (s *Server) sendToGroup(c call) (object, *refusal) {
	body, m, refused := s.readSend(c, "openConversationId")
	if refused != nil {
		return nil, refused
	}
	group := s.chats[body.OpenConversationID]
	if group == nil || !group.isGroup {
		return nil, refuse("invalid.openConversationId")
	}
	if !group.show(m) {
		return nil, refuse("send.too.fast")
	}
	return object{"processQueryKey": m.ID}, nil
}

func (s *Server) sendToPeople(c call) (object, *refusal) {
	body, m, refused := s.readSend(c, "userIds")
	if refused != nil {
		return nil, refused
	}
	invalid := []string{}
	for _, id := range body.UserIDs {
		if direct := s.chats[directChatID(id)]; direct != nil {
			direct.show(m)
		} else {
			invalid = append(invalid, id)
		}
	}
	return object{"processQueryKey": m.ID, "invalidStaffIdList": invalid, "flowControlledStaffIdList": []string{}}, nil
}

func (s *Server) recall(c call) (object, *refusal) {
	var body struct {
		OpenConversationID string
		ProcessQueryKeys   []string
	}
	if refused := c.decode(&body, "robotCode", "processQueryKeys"); refused != nil {
		return nil, refused
	}
	inGroup := strings.Contains(c.URL.Path, "group")
	for _, chat := range s.chats {
		if chat.isGroup == inGroup && (!inGroup || chat.ID == body.OpenConversationID) {
			chat.messages = slices.DeleteFunc(chat.messages, func(m *Message) bool { return slices.Contains(body.ProcessQueryKeys, m.ID) })
		}
	}
	return object{"successResult": body.ProcessQueryKeys}, nil
}

func (s *Server) react(c call) (object, *refusal) {
	var body struct{ OpenConversationID, OpenMsgID string }
	if refused := c.decode(&body, "robotCode", "openMsgId", "openConversationId", "emotionType", "emotionName"); refused != nil {
		return nil, refused
	}
	if chat := s.chats[body.OpenConversationID]; chat != nil {
		for _, m := range chat.messages {
			if m.ID == body.OpenMsgID {
				m.Reacted = strings.HasSuffix(c.URL.Path, "/reply")
				return object{"success": true}, nil
			}
		}
	}
	return nil, refuse("invalidParameter.openMsgId")
}
