package telegram

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// clickTimeout is how long Click waits for the bot to answer a press.
const clickTimeout = 15 * time.Second

// Draft is a message that a person is about to post.
type Draft struct {
	From     string   // default: the chat's owner
	Text     string   // with Image or File, the caption
	Entities []Entity // styles of Text. Mentions and commands are found as Telegram finds them
	Mention  *Bot     // puts an @mention of this bot before the text
	ReplyTo  int      // the ID of a message in this chat
	ThreadID int      // a topic of this forum; default: that of ReplyTo
	Image    []byte
	File     *File
	Voice    []byte
}

// Posted is a person's message.
type Posted struct {
	ID int

	message *message
}

// Say posts text as the chat's owner.
func (c *Chat) Say(text string) *Posted { return c.Post(Draft{Text: text}) }

// Post posts a person's message and queues an update for each bot that may receive it.
func (c *Chat) Post(d Draft) *Posted {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	m := &message{Message: Message{From: cmp.Or(d.From, c.owner), Type: "text", ReplyTo: d.ReplyTo, ThreadID: d.ThreadID}}
	if parent := c.message(d.ReplyTo); parent != nil {
		m.ThreadID = cmp.Or(d.ThreadID, parent.ThreadID)
	}
	if d.Mention != nil {
		prefix := "@" + d.Mention.Username + " "
		d.Text = prefix + d.Text
		d.Entities = slices.Clone(d.Entities)
		for i := range d.Entities {
			d.Entities[i].Offset += len(prefix)
		}
	}
	m.setText(d.Text, d.Entities)
	switch {
	case d.Image != nil:
		c.server.attach(m, "photo", &File{Name: "photo.jpg", Data: d.Image})
	case d.Voice != nil:
		c.server.attach(m, "voice", &File{Name: "file_1.oga", Data: d.Voice})
	case d.File != nil:
		c.server.attach(m, "document", d.File)
	}
	c.add(m)
	m.announce()
	return &Posted{ID: m.ID, message: m}
}

// Duplicate delivers the same message again under a new update id.
func (p *Posted) Duplicate() {
	p.message.chat.server.mu.Lock()
	defer p.message.chat.server.mu.Unlock()
	p.message.announce()
}

func (m *message) announce() {
	for _, b := range m.chat.bots {
		if !m.chat.banned && b.receives(m) {
			b.publish("message", m.toJSON(true))
		}
	}
}

func (b *Bot) receives(m *message) bool {
	parent := m.chat.message(m.ReplyTo)
	first, _, _ := strings.Cut(strings.ToLower(m.Text), " ")
	commanded := strings.HasPrefix(first, "/") && strings.HasSuffix(first, "@"+strings.ToLower(b.Username))
	quoted := parent != nil && parent.bot == b
	return !b.privacy || m.chat.kind == kindPrivate || m.topic != "" || commanded || quoted
}

// toJSON returns m as the API shows it. In a topic, a message that quotes nothing
// is shown as a reply to the topic's first message.
func (m *message) toJSON(withParent bool) object {
	o := object{"message_id": m.ID, "date": m.Created.Unix(), "chat": m.chat.toJSON(), "from": person(m.From)}
	if m.bot != nil {
		o["from"] = m.bot.user()
	}
	if m.ThreadID != 0 {
		o["message_thread_id"] = m.ThreadID
		o["is_topic_message"] = true
	} else if m.ReplyTo != 0 && m.chat.kind == kindSupergroup {
		o["message_thread_id"] = m.ReplyTo // a chain of replies, not a topic
	}
	if parent := m.chat.message(cmp.Or(m.ReplyTo, m.ThreadID)); withParent && parent != nil && parent != m {
		o["reply_to_message"] = parent.toJSON(false)
	}
	textKey, entitiesKey := "caption", "caption_entities"
	switch m.Type {
	case "text":
		textKey, entitiesKey = "text", "entities"
	case "photo":
		o["photo"] = []object{
			{"file_id": "thumbnail", "file_unique_id": "thumbnail", "width": 90, "height": 60},
			{"file_id": m.fileID, "file_unique_id": m.fileID, "width": 1280, "height": 853, "file_size": len(m.File.Data)},
		}
	case "voice":
		o["voice"] = object{"file_id": m.fileID, "file_unique_id": m.fileID, "duration": 2, "mime_type": "audio/ogg"}
	case "document":
		o["document"] = object{"file_id": m.fileID, "file_unique_id": m.fileID, "file_name": m.File.Name, "file_size": len(m.File.Data)}
	default:
		o["forum_topic_created"] = object{"name": m.topic, "icon_color": 0x6FB9F0}
	}
	if m.Text != "" {
		o[textKey] = m.Text
	}
	if len(m.Entities) > 0 {
		o[entitiesKey] = m.Entities
	}
	return o
}

// Click presses a button as user and returns the toast they are shown.
func (c *Chat) Click(user string, messageID int, label string) (toast string, err error) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	m := c.message(messageID)
	if m == nil {
		return "", fmt.Errorf("no message %d", messageID)
	}
	i := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Label == label && b.Data != "" })
	if i < 0 {
		return "", fmt.Errorf("no button %q on message %d", label, messageID)
	}
	id := fmt.Sprint(c.server.nextID())
	m.bot.toasts[id] = nil
	defer delete(m.bot.toasts, id)
	m.bot.publish("callback_query", object{
		"id": id, "from": person(user), "message": m.toJSON(true), "chat_instance": fmt.Sprint(c.ID), "data": m.Buttons[i].Data,
	})
	if !c.server.await(clickTimeout, nil, func() bool { return m.bot.toasts[id] != nil }) {
		return "", errors.New("the bot did not answer the click")
	}
	return *m.bot.toasts[id], nil
}

// React replaces user's reactions to a message. Only bots that asked for such updates are told.
func (c *Chat) React(user string, messageID int, emoji ...string) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	m := c.message(messageID)
	now := []object{}
	for _, e := range emoji {
		now = append(now, object{"type": "emoji", "emoji": e})
	}
	for _, b := range c.bots {
		b.publish("message_reaction", object{
			"chat": c.toJSON(), "message_id": m.ID, "user": person(user), "date": time.Now().Unix(),
			"old_reaction": append([]object{}, m.reactions[user]...), "new_reaction": now,
		})
	}
	m.reactions[user] = now
}
