package telegram

import (
	"slices"
	"time"

	"gatewayd/test/emulation"
)

// Chat types, as the platform names them.
const (
	kindPrivate    = "private"
	kindGroup      = "group"
	kindSupergroup = "supergroup"
)

// Chat is a direct chat, a group or a forum.
type Chat struct {
	ID int64

	server   *Server
	kind     string
	forum    bool
	owner    string
	joined   []string // the members besides the owner
	bots     []*Bot
	banned   bool
	movedTo  *Chat
	messages []*message // a message's id is its index here plus one
	typing   map[int]time.Time
}

// Message is what a person sees of one message.
type Message struct {
	ID       int    // unique only within the chat
	From     string // a person's name or a bot's username
	FromBot  bool
	Type     string // text, photo or document
	Text     string // the current text or caption, without markup
	Entities []Entity
	ReplyTo  int
	ThreadID int // 0 outside a forum's topics
	// Notified lists the mentions in this or any earlier version: "@name", or a tg://user link.
	Notified []string
	Buttons  []Button
	File     *File
	Edits    int
	Created  time.Time
}

// Button is an inline button.
type Button struct {
	Label string `json:"text"`
	Data  string `json:"callback_data,omitempty"`
	URL   string `json:"url,omitempty"`
	Style string `json:"style,omitempty"`
}

type message struct {
	Message
	chat      *Chat
	bot       *Bot // the sender, if a bot
	fileID    string
	topic     string // set on the service message that opens a topic
	deleted   bool
	reactions map[string][]object
}

// Direct returns the private chat between the bot and a person, as if they had started the bot.
// The chat has the person's id.
func (b *Bot) Direct(user string) *Chat {
	b.server.mu.Lock()
	defer b.server.mu.Unlock()
	if c := b.chat(UserID(user)); c != nil {
		return c
	}
	return b.server.addChat(&Chat{ID: UserID(user), kind: kindPrivate, owner: user, bots: []*Bot{b}})
}

func (b *Bot) chat(id int64) *Chat {
	for _, c := range b.server.chats {
		if c.ID == id && slices.Contains(c.bots, b) {
			return c
		}
	}
	return nil
}

// NewGroup creates a basic group.
func (s *Server) NewGroup(owner string, bots ...*Bot) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addChat(&Chat{ID: -4_000_000_000 - s.nextID(), kind: kindGroup, owner: owner, bots: bots})
}

// NewForum creates a supergroup with topics.
func (s *Server) NewForum(owner string, bots ...*Bot) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addChat(&Chat{ID: s.supergroupID(), kind: kindSupergroup, forum: true, owner: owner, bots: bots})
}

func (s *Server) supergroupID() int64 { return -1_002_000_000_000 - s.nextID() }

func (s *Server) addChat(c *Chat) *Chat {
	c.server = s
	c.typing = map[int]time.Time{}
	s.chats = append(s.chats, c)
	return c
}

// Upgrade turns a basic group into a supergroup, which has a new id.
func (c *Chat) Upgrade() *Chat {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.movedTo = c.server.addChat(&Chat{ID: c.server.supergroupID(), kind: kindSupergroup, owner: c.owner, bots: c.bots})
	return c.movedTo
}

// Ban blocks the bot of a private chat, or removes those of a group.
func (c *Chat) Ban() {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.banned = true
}

// NewTopic opens a topic in a forum and returns its thread id.
func (c *Chat) NewTopic(name string) int {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	m := &message{Message: Message{From: c.owner, ThreadID: len(c.messages) + 1}, topic: name}
	c.add(m)
	m.announce()
	return m.ID
}

// Delete removes a message, or a topic by its thread id. Bots are not told.
func (c *Chat) Delete(id int) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	for _, m := range c.messages {
		m.deleted = m.deleted || m.ID == id || m.ThreadID == id
	}
	c.server.notify()
}

// Typing reports whether a bot shows as typing in a topic. A thread of 0 means outside any topic.
func (c *Chat) Typing(thread int) bool {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return time.Since(c.typing[thread]) < 5*time.Second
}

// Messages lists the visible messages, oldest first.
func (c *Chat) Messages() []Message {
	visible, _ := c.snapshot()
	return visible
}

// Wait blocks until the visible messages satisfy done, and reports whether they did in time.
func (c *Chat) Wait(timeout time.Duration, done func([]Message) bool) bool {
	return emulation.Wait(timeout, c.snapshot, done)
}

func (c *Chat) snapshot() (visible []Message, changed <-chan struct{}) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	for _, m := range c.messages {
		if !m.deleted && m.topic == "" {
			visible = append(visible, m.Message)
		}
	}
	return visible, c.server.changed
}

func (c *Chat) add(m *message) {
	c.messages = append(c.messages, m)
	m.ID = len(c.messages)
	m.chat = c
	m.Created = time.Now()
	m.reactions = map[string][]object{}
	c.server.notify()
}

func (c *Chat) message(id int) *message {
	if id < 1 || id > len(c.messages) || c.messages[id-1].deleted {
		return nil
	}
	return c.messages[id-1]
}

func (c *Chat) toJSON() object {
	if c.kind == kindPrivate {
		return object{"id": c.ID, "type": c.kind, "first_name": c.owner, "username": c.owner}
	}
	return object{"id": c.ID, "type": c.kind, "title": c.owner + "'s chat", "is_forum": c.forum}
}
