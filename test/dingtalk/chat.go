package dingtalk

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	handleTTL       = 90 * time.Minute
	sendMessageLink = "dtmd://dingtalkclient/sendMessage?"
)

var markdownLink = regexp.MustCompile(`\[([^\[\]]*)\]\(([^()\s]*)\)`)

// Chat is a group with the robot in it, or one person's direct chat with the robot.
type Chat struct {
	// ID is the conversation's id.
	ID string

	server      *Server
	owner       string
	isGroup     bool
	messages    []*Message
	recentSends []time.Time
}

// Message is what people see of one message.
type Message struct {
	ID      string
	FromBot bool
	Title   string // what the list of chats shows
	Text    string // Markdown
	File    *File
	// Answers is the message by whose reply handle this one was sent, if it was.
	Answers string
	// Notifies is set if the message mentions someone.
	Notifies bool
	// Unfinished is set for a card that is still being written.
	Unfinished bool
	// Reacted is set while the robot's reaction is on it.
	Reacted bool
}

// File is a file or a picture.
type File struct {
	Name    string
	Data    []byte
	Picture bool
}

// Link is a Markdown link in a message.
type Link struct{ Label, URL string }

// Links lists the links in the message.
func (m Message) Links() (links []Link) {
	for _, match := range markdownLink.FindAllStringSubmatch(m.Text, -1) {
		links = append(links, Link{Label: match[1], URL: match[2]})
	}
	return links
}

// Draft is a message that a person is about to post. It has a text, a file or a voice note.
type Draft struct {
	From    string // in place of the chat's owner
	Text    string
	File    *File
	Voice   []byte // a voice note in which DingTalk recognised no words
	Mention bool   // a group delivers only a message that mentions the robot
	// Fields are put into the event last. A nil value removes its field.
	Fields map[string]any
}

// Direct returns a person's direct chat with the robot. It also makes them one of the company's people.
func (s *Server) Direct(user string) (c *Chat) {
	s.change(func() { c = s.directChat(user) })
	return c
}

func directChatID(userID string) string { return opaqueID("cid", userID) }

func (s *Server) directChat(user string) *Chat {
	id := directChatID(UserID(user))
	if s.chats[id] == nil {
		s.chats[id] = &Chat{ID: id, server: s, owner: user}
	}
	return s.chats[id]
}

// NewGroup makes a group with the robot in it.
func (s *Server) NewGroup(owner string) *Chat {
	c := &Chat{ID: opaqueID("cid", rand.Text()), server: s, owner: owner, isGroup: true}
	s.change(func() {
		s.chats[c.ID] = c
		s.directChat(owner)
	})
	return c
}

// Messages lists what the chat shows, oldest first.
func (c *Chat) Messages() (all []Message) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	for _, m := range c.messages {
		all = append(all, *m)
	}
	return all
}

// Say posts a text that the robot receives.
func (c *Chat) Say(text string) *Delivery { return c.Post(Draft{Text: text, Mention: true}) }

// Post posts a message. One that the robot does not receive is never acknowledged.
func (c *Chat) Post(d Draft) *Delivery {
	s := c.server
	m := &Message{ID: opaqueID("msg", rand.Text()), Text: d.Text, File: d.File}
	var event object
	s.change(func() {
		c.messages = append(c.messages, m)
		event = c.eventOf(m, d)
	})
	if c.isGroup && !d.Mention {
		return &Delivery{server: s}
	}
	maps.Copy(event, d.Fields)
	maps.DeleteFunc(event, func(_ string, value any) bool { return value == nil })
	data, _ := json.Marshal(event) // plain data always encodes
	delivery := s.Publish("CALLBACK", TopicMessages, string(data))
	delivery.Message = m.ID
	return delivery
}

// SenderID returns the opaque id of the person with this name, or of the robot if the name is empty.
func SenderID(name string) string {
	if name == "" {
		return botUserID
	}
	return opaqueID("$:LWCP_v1:$", name)
}

func (c *Chat) eventOf(m *Message, d Draft) object {
	s := c.server
	from := cmp.Or(d.From, c.owner)
	s.directChat(from)
	session := rand.Text()
	s.handles[session] = &handle{chat: c, message: m.ID, expires: time.Now().Add(handleTTL)}
	event := object{
		"msgId": m.ID, "createAt": time.Now().UnixMilli(), "conversationId": c.ID, "conversationType": "1", "openThreadId": c.ID,
		"senderId": SenderID(from), "senderStaffId": UserID(from), "senderNick": from, "senderCorpId": corpID, "isAdmin": false,
		"chatbotUserId": botUserID, "chatbotCorpId": corpID, "robotCode": s.ClientID,
		"sessionWebhook": s.URL + PathReply + "?session=" + session, "sessionWebhookExpiredTime": s.handles[session].expires.UnixMilli(),
	}
	text := d.Text
	if c.isGroup {
		text = " " + text // where the mention was
		maps.Copy(event, object{
			"conversationType": "2", "conversationTitle": "Operations", "isInAtList": true, "atUsers": []object{{"dingtalkId": botUserID}},
		})
	}
	var content object
	switch {
	case s.settings.InboundQuotaSpent:
		content = object{"msgtype": "text", "errorCode": 20001, "errorMessage": "the quota is spent"}
	case d.Voice != nil:
		content = object{"msgtype": "audio", "content": object{"downloadCode": s.keep(&File{Data: d.Voice}), "duration": 1000}}
	case d.File == nil:
		content = object{"msgtype": "text", "text": object{"content": text}}
	case d.File.Picture:
		content = object{"msgtype": "picture", "content": object{"downloadCode": s.keep(d.File)}}
	default:
		content = object{"msgtype": "file", "content": object{"downloadCode": s.keep(d.File), "fileName": d.File.Name}}
	}
	maps.Copy(event, content)
	return event
}

// Click has a person click a link that sends a message in their name.
func (c *Chat) Click(user, message, label string) (*Delivery, error) {
	all := c.Messages()
	i := slices.IndexFunc(all, func(m Message) bool { return m.ID == message })
	if i < 0 {
		return nil, fmt.Errorf("the chat has no message %s", message)
	}
	for _, link := range all[i].Links() {
		query, sends := strings.CutPrefix(link.URL, sendMessageLink)
		if !sends || link.Label != label {
			continue
		}
		values, err := url.ParseQuery(query)
		if err != nil {
			return nil, err
		}
		return c.Post(Draft{From: user, Text: values.Get("content"), Mention: true}), nil
	}
	return nil, fmt.Errorf("no link %q sends a message in %q", label, all[i].Text)
}
