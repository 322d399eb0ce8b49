package wecom

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"
)

// eventLifetime is how long the bot may answer an event.
const eventLifetime = 5 * time.Second

// Chat is a person's direct chat with the bot, or a group that the bot is in.
type Chat struct {
	// ID is the group's id, or the person's.
	ID string

	server *Server
	owner  string
	group  bool
	// The server's lock guards these.
	messages []*Message
	sentAt   []time.Time
}

// Message is what people see of one message.
type Message struct {
	ID         string
	FromBot    bool
	Text       string
	Card       *Card
	File       *File
	Unfinished bool
	// FeedbackID is set if people can rate the message.
	FeedbackID string

	at time.Time
}

// Draft is a message that a person is about to send.
type Draft struct {
	From string // in place of the chat's owner
	Text string
	// Mention puts a mention of the bot before Text. A group delivers no message that lacks one.
	Mention bool
	// Voice is the transcript of a voice note.
	Voice string
	// File goes alone, unless it is an image and there is a Text.
	File  *File
	Quote *Draft
}

type callback struct {
	ID       string  `json:"msgid"`
	BotID    string  `json:"aibotid"`
	ChatID   string  `json:"chatid,omitempty"`
	ChatType string  `json:"chattype,omitempty"`
	From     *sender `json:"from,omitempty"`
	content
	Quote *content `json:"quote,omitempty"`
	Event *event   `json:"event,omitempty"`
}

type sender struct {
	UserID string `json:"userid"`
}

type content struct {
	Type  string     `json:"msgtype"`
	Text  *text      `json:"text,omitempty"`
	Voice *text      `json:"voice,omitempty"`
	Image *mediaLink `json:"image,omitempty"`
	File  *mediaLink `json:"file,omitempty"`
	Video *mediaLink `json:"video,omitempty"`
	Mixed *mixed     `json:"mixed,omitempty"`
}

type mixed struct {
	Items []content `json:"msg_item"`
}

type event struct {
	Type     string         `json:"eventtype"`
	Click    *clickEvent    `json:"template_card_event,omitempty"`
	Feedback *feedbackEvent `json:"feedback_event,omitempty"`
}

type clickEvent struct {
	CardType string `json:"card_type"`
	Key      string `json:"event_key"`
	TaskID   string `json:"task_id"`
}

type feedbackEvent struct {
	ID      string `json:"id"`
	Type    int    `json:"type"`
	Content string `json:"content,omitempty"`
	Ticked  []int  `json:"inaccurate_reason_list,omitempty"`
}

// Direct returns a person's direct chat with the bot.
func (s *Server) Direct(user string) *Chat { return s.chat(UserID(user), user, false) }

// NewGroup returns a new group.
func (s *Server) NewGroup(owner string) *Chat { return s.chat("wr"+rand.Text(), owner, true) }

func (s *Server) chat(id, owner string, group bool) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.chats[id] == nil {
		s.chats[id] = &Chat{ID: id, server: s, owner: owner, group: group}
	}
	return s.chats[id]
}

// Messages lists what people see in the chat now, oldest first.
func (c *Chat) Messages() (all []Message) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	for _, m := range c.messages {
		all = append(all, *m)
	}
	return all
}

func (c *Chat) newCallback(user string, body content) callback {
	if user == "" {
		user = c.owner
	}
	cb := callback{ID: rand.Text(), BotID: c.server.BotID, ChatType: "single", From: &sender{UserID(user)}, content: body}
	if c.group {
		cb.ChatID = c.ID
		cb.ChatType = "group"
	}
	return cb
}

// Post sends a message, which is lost if the bot has no subscription. It returns a function that delivers the message again.
func (c *Chat) Post(d Draft) (redeliver func()) {
	if d.Mention {
		d.Text = "@" + BotName + " " + d.Text
	}
	cb := c.newCallback(d.From, c.server.contentOf(d))
	if d.Quote != nil {
		cb.Quote = new(c.server.contentOf(*d.Quote))
	}
	c.server.mu.Lock()
	c.messages = append(c.messages, &Message{ID: cb.ID, Text: d.Text, File: d.File})
	c.server.mu.Unlock()
	deliver := func() {
		if d.Mention || !c.group {
			c.server.deliver("aibot_msg_callback", cb, callbackRequest{cmd: "aibot_respond_msg", chat: c, expires: time.Now().Add(24 * time.Hour)})
		}
	}
	deliver()
	return deliver
}

func (s *Server) contentOf(d Draft) content {
	words := content{Type: "text", Text: &text{d.Text}}
	switch {
	case d.Voice != "":
		return content{Type: "voice", Voice: &text{d.Voice}}
	case d.File == nil:
		return words
	case d.File.Type == "image" && d.Text != "":
		return content{Type: "mixed", Mixed: &mixed{[]content{words, {Type: "image", Image: s.serve(*d.File)}}}}
	case d.File.Type == "image":
		return content{Type: "image", Image: s.serve(*d.File)}
	case d.File.Type == "video":
		return content{Type: "video", Video: s.serve(*d.File)}
	}
	return content{Type: "file", File: s.serve(*d.File)}
}

func (c *Chat) publish(user string, e event, request callbackRequest) bool {
	cb := c.newCallback(user, content{Type: "event"})
	cb.Event = &e
	request.chat = c
	request.expires = time.Now().Add(eventLifetime)
	return c.server.deliver("aibot_event_callback", cb, request)
}

// Enter has the chat's owner open it.
func (c *Chat) Enter() {
	c.publish("", event{Type: "enter_chat"}, callbackRequest{cmd: "aibot_respond_welcome_msg"})
}

// Rate gives feedback on a message: 1 is good, 2 is bad, and 3 withdraws it. ticked are the numbers of WeCom's own reasons.
func (c *Chat) Rate(user string, m Message, rating int, reason string, ticked ...int) {
	c.publish(user, event{Type: "feedback_event", Feedback: &feedbackEvent{m.FeedbackID, rating, reason, ticked}}, callbackRequest{})
}

// Click presses a card's button, and does not wait for the bot.
func (c *Chat) Click(user, messageID, label string) error {
	shown, click := c.findButton(messageID, label)
	if shown == nil {
		return fmt.Errorf("message %s has no button %q", messageID, label)
	}
	delivered := c.publish(user, event{Type: "template_card_event", Click: click}, callbackRequest{cmd: "aibot_respond_update_msg", card: shown})
	if !delivered {
		return errors.New("the bot has no subscription")
	}
	return nil
}

func (c *Chat) findButton(messageID, label string) (*Message, *clickEvent) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	for _, m := range c.messages {
		if m.ID != messageID || m.Card == nil {
			continue
		}
		if i := slices.IndexFunc(m.Card.Buttons, func(b Button) bool { return b.Text == label }); i >= 0 {
			return m, &clickEvent{CardType: m.Card.Type, Key: m.Card.Buttons[i].Key, TaskID: m.Card.TaskID}
		}
	}
	return nil, nil
}

// Wait waits until done accepts the chat's messages, and reports whether that happened in time.
func (c *Chat) Wait(timeout time.Duration, done func([]Message) bool) bool {
	return c.server.wait(timeout, func() bool {
		var all []Message
		for _, m := range c.messages {
			all = append(all, *m)
		}
		return done(all)
	})
}
