package slack

import (
	"slices"
	"time"

	"gatewayd/test/emulation"
)

// Chat is a channel or a direct chat.
type Chat struct {
	ID   string
	Name string // of a channel

	server    *Server
	owner     string
	joined    []string // the members besides the owner
	direct    bool
	apps      []*App
	messages  []*message
	ephemeral []Ephemeral
}

// Message is what a person sees of one message.
type Message struct {
	ID       string // its ts, which is unique only in its chat
	From     string // a person's name or an app's ID
	FromBot  bool
	Text     string // without styles; a link reads "label (target)"
	ThreadID string // the ID of the thread's first message; empty outside a thread
	// Notified lists whom this or an earlier version mentioned: the ids of users
	// and user groups, bare names, and "channel", "here" or "everyone".
	Notified    []string
	MentionsAll bool // Notified holds "channel", "here" or "everyone"
	Unfurls     bool // Slack may fetch the links in it
	Buttons     []Button
	Reactions   []string
	File        *File
	Created     time.Time
	Updated     time.Time
}

// Button is a button in a message.
type Button struct {
	Label, Value, URL, Style string

	actionID string
}

// Ephemeral is a message that only one person sees.
type Ephemeral struct {
	To, Text, ThreadID string
	Notified           []string
}

// Direct returns the one-to-one chat between the app's bot and a person.
func (a *App) Direct(user string) *Chat {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	return a.directChat(user)
}

func (a *App) directChat(user string) *Chat {
	id := "D" + a.ID[1:6] + a.server.addPerson(user)[1:]
	if a.server.chats[id] == nil {
		a.server.chats[id] = &Chat{ID: id, server: a.server, owner: user, direct: true, apps: []*App{a}}
	}
	return a.server.chats[id]
}

// NewGroup creates a public channel. Its bots receive every message, mentioned or not.
func (s *Server) NewGroup(owner string, apps ...*App) *Chat {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &Chat{ID: newID("C"), Name: "team-" + owner, server: s, owner: owner, apps: apps}
	s.chats[c.ID] = c
	return c
}

// Messages lists the visible messages, those in threads included, oldest first.
func (c *Chat) Messages() []Message {
	visible, _ := c.snapshot()
	return visible
}

func (c *Chat) snapshot() (visible []Message, changed <-chan struct{}) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	for _, m := range c.messages {
		if !m.tombstone {
			visible = append(visible, m.Message)
		}
	}
	return visible, c.server.changed
}

// Ephemerals lists the messages that were shown to one person only.
func (c *Chat) Ephemerals() []Ephemeral {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return slices.Clone(c.ephemeral)
}

// Wait blocks until the visible messages satisfy done, and reports whether they did in time.
func (c *Chat) Wait(timeout time.Duration, done func([]Message) bool) bool {
	return emulation.Wait(timeout, c.snapshot, done)
}

func (c *Chat) historyScope() string {
	if c.direct {
		return "im:history"
	}
	return "channels:history"
}

func (c *Chat) find(ts string) *message {
	if i := slices.IndexFunc(c.messages, func(m *message) bool { return m.ID == ts }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

// add puts m in the thread of the message whose ts is parent. If there is no such message, m goes to the top level.
func (c *Chat) add(m *message, parent string) []*Event {
	m.ID = c.server.nextTS()
	m.Created = time.Now()
	m.Updated = m.Created
	if root := c.rootOf(parent); root != nil {
		m.ThreadID = root.ID
		root.replies++
	}
	c.messages = append(c.messages, m)
	c.server.notify()
	return c.announce(m)
}

func (c *Chat) rootOf(ts string) *message {
	m := c.find(ts)
	if m != nil && m.ThreadID != "" {
		return c.find(m.ThreadID)
	}
	return m
}

// remove deletes m. The first message of a thread leaves a tombstone, which is announced as a change.
func (c *Chat) remove(m *message) []*Event {
	defer c.server.notify()
	event := object{"hidden": true, "ts": c.server.nextTS(), "previous_message": m.toJSON(false)}
	if m.replies > 0 {
		m.tombstone = true
		event["subtype"] = "message_changed"
		event["message"] = m.toJSON(false)
	} else {
		c.messages = slices.DeleteFunc(c.messages, func(other *message) bool { return other == m })
		event["subtype"] = "message_deleted"
		event["deleted_ts"] = m.ID
	}
	return c.broadcast(c.historyScope(), c.messageEvent(event))
}
