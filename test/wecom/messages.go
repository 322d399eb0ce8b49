package wecom

import (
	"crypto/rand"
	"regexp"
	"slices"
	"time"
)

const (
	maxContentBytes   = 20480
	messagesPerMinute = 30
	messagesPerHour   = 1000
)

var taskIDShape = regexp.MustCompile(`^[\w@-]{1,128}$`)

// messageFields are those of a reply, a push and a card's update.
type messageFields struct {
	ChatID       string `json:"chatid"`
	ChatType     int    `json:"chat_type"`
	Type         string `json:"msgtype"`
	ResponseType string `json:"response_type"`
	Text         text   `json:"text"`
	Markdown     text   `json:"markdown"`
	Stream       struct {
		ID       string `json:"id"`
		Content  string `json:"content"`
		Finish   bool   `json:"finish"`
		Feedback struct {
			ID string `json:"id"`
		} `json:"feedback"`
	} `json:"stream"`
	Card  Card     `json:"template_card"`
	Image mediaRef `json:"image"`
	File  mediaRef `json:"file"`
}

type text struct {
	Content string `json:"content"`
}

type mediaRef struct {
	ID string `json:"media_id"`
}

// Card is a template card.
type Card struct {
	Type   string `json:"card_type"`
	TaskID string `json:"task_id"`
	Title  struct {
		Text string `json:"title"`
	} `json:"main_title"`
	Text    string   `json:"sub_title_text"`
	Links   []Link   `json:"horizontal_content_list"`
	Buttons []Button `json:"button_list"`
	Action  Link     `json:"card_action"`
}

// Button is a button of a card.
type Button struct {
	Text string `json:"text"`
	Key  string `json:"key"`
}

// Link is a row of a card that opens a page.
type Link struct {
	Type  int    `json:"type"`
	Label string `json:"value"`
	URL   string `json:"url"`
}

func (c Card) check() *refusal {
	keys := map[string]bool{}
	for _, b := range c.Buttons {
		if b.Text == "" || b.Key == "" || len(b.Key) > 1024 || keys[b.Key] {
			return &refusal{42039, "invalid button"}
		}
		keys[b.Key] = true
	}
	switch {
	case !taskIDShape.MatchString(c.TaskID):
		return &refusal{42014, "invalid task_id"}
	case c.Type == "text_notice" && (c.Action.Type != 1 || c.Action.URL == ""):
		return &refusal{42045, "invalid card_action"}
	case c.Type == "button_interaction" && (len(c.Buttons) == 0 || len(c.Buttons) > 6):
		return &refusal{42037, "invalid button_list"}
	case c.Type != "text_notice" && c.Type != "button_interaction":
		return &refusal{40008, "invalid card_type"}
	}
	return nil
}

func checkContent(content string) *refusal {
	if content == "" || len(content) > maxContentBytes {
		return &refusal{40058, "content is empty or exceeds max length"}
	}
	return nil
}

// respondLocked carries out a command that answers a callback. request is nil if this socket has had no such callback.
func (s *Server) respondLocked(cmd string, request *callbackRequest, m messageFields) *refusal {
	switch {
	case request == nil || request.cmd != cmd:
		return &refusal{846605, "invalid req_id"}
	case time.Now().After(request.expires):
		return &refusal{846604, "websocket request expired"}
	case cmd == "aibot_respond_update_msg":
		return updateCard(request.card, m)
	case cmd == "aibot_respond_welcome_msg":
		if m.Type != "text" {
			return &refusal{40008, "invalid message type"}
		}
		return s.addLocked(request.chat, &Message{Text: m.Text.Content})
	case m.Type == "stream":
		return s.streamLocked(request, m)
	}
	return s.postLocked(request.chat, m)
}

func updateCard(shown *Message, m messageFields) *refusal {
	if m.ResponseType != "update_template_card" || m.Card.TaskID != shown.Card.TaskID {
		return &refusal{42014, "invalid task_id or response_type"}
	}
	if refused := m.Card.check(); refused != nil {
		return refused
	}
	shown.Card = &m.Card
	return nil
}

// streamLocked shows a frame. A frame for a finished stream is accepted and changes nothing.
func (s *Server) streamLocked(request *callbackRequest, m messageFields) *refusal {
	if refused := checkContent(m.Stream.Content); refused != nil {
		return refused
	}
	shown := request.streams[m.Stream.ID]
	switch {
	case shown != nil && !shown.Unfinished:
		return nil
	case shown != nil && time.Since(shown.at) > s.settings.StreamLimit:
		return &refusal{846608, "stream message update expired"}
	}
	if m.Stream.Finish {
		if refused := s.countLocked(request.chat); refused != nil {
			return refused
		}
	}
	if shown == nil { // only the first frame can ask for feedback
		shown = &Message{ID: rand.Text(), FromBot: true, FeedbackID: m.Stream.Feedback.ID, at: time.Now()}
		request.streams[m.Stream.ID] = shown
		request.chat.messages = append(request.chat.messages, shown)
	}
	shown.Text = m.Stream.Content
	shown.Unfinished = !m.Stream.Finish
	return nil
}

func (s *Server) pushLocked(m messageFields) *refusal {
	const person, group = 1, 2
	c := s.chats[m.ChatID]
	if c == nil || (m.ChatType == person && c.group) || (m.ChatType == group && !c.group) {
		return &refusal{93006, "invalid chatid"}
	}
	if s.settings.Strict && !slices.ContainsFunc(c.messages, func(m *Message) bool { return !m.FromBot }) {
		return &refusal{93006, "nobody has written to the bot in this chat"}
	}
	return s.postLocked(c, m)
}

// postLocked shows a message that is no stream.
func (s *Server) postLocked(c *Chat, m messageFields) *refusal {
	switch m.Type {
	case "markdown":
		if refused := checkContent(m.Markdown.Content); refused != nil {
			return refused
		}
		return s.addLocked(c, &Message{Text: m.Markdown.Content})
	case "template_card":
		if refused := m.Card.check(); refused != nil {
			return refused
		}
		if s.taskIDs[m.Card.TaskID] {
			return &refusal{42014, "task_id has been used"}
		}
		s.taskIDs[m.Card.TaskID] = true
		return s.addLocked(c, &Message{Card: &m.Card})
	case "image", "file":
		file := s.media[m.Image.ID+m.File.ID]
		if file == nil || file.Type != m.Type {
			return &refusal{40007, "invalid media_id"}
		}
		return s.addLocked(c, &Message{File: file})
	}
	return &refusal{40008, "invalid message type"}
}

func (s *Server) addLocked(c *Chat, m *Message) *refusal {
	if refused := s.countLocked(c); refused != nil {
		return refused
	}
	m.ID = rand.Text()
	m.FromBot = true
	c.messages = append(c.messages, m)
	return nil
}

// countLocked counts a message against its chat's rate limit.
func (s *Server) countLocked(c *Chat) *refusal {
	full := reached(c.sentAt, messagesPerMinute, time.Minute) || reached(c.sentAt, messagesPerHour, time.Hour)
	if s.settings.RateLimits && full {
		return &refusal{846607, "aibot send msg frequency limit exceeded"}
	}
	c.sentAt = append(c.sentAt, time.Now())
	return nil
}

// reached reports whether at least limit of some times, which are in order, fall within the last period.
func reached(times []time.Time, limit int, period time.Duration) bool {
	return len(times) >= limit && time.Since(times[len(times)-limit]) < period
}
