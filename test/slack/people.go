package slack

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// toastWait is how long Click waits for the answer to a press.
const toastWait = 2 * time.Second

// Draft is a message that a person is about to post.
type Draft struct {
	From    string     // default: the chat's owner
	Text    string     // as typed; &, < and > are escaped as Slack's clients do
	Markup  string     // follows Text as it is, such as "<@U123> <https://example.com|a link>"
	Mention *App       // puts an @mention of this app's bot before the text
	Thread  string     // the ID of a message in this chat, in whose thread to reply
	Image   []byte     // a PNG, sent with the text
	File    *File      // sent with the text
	Voice   []byte     // an audio clip, sent with the text
	Table   [][]string // pasted after the text
}

// Posted is a person's message and its delivery.
type Posted struct {
	ID     string
	Events []*Event // one for each bot in the chat, or two for a bot that is mentioned in a channel

	chat    *Chat
	message *message
}

// Say posts text as the chat's owner.
func (c *Chat) Say(text string) *Posted { return c.Post(Draft{Text: text}) }

// Post posts a person's message and tells the chat's bots.
func (c *Chat) Post(d Draft) *Posted {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	from := cmp.Or(d.From, c.owner)
	text := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(d.Text) + d.Markup
	if d.Mention != nil {
		text = "<@" + d.Mention.BotUserID + "> " + text
	}
	m := &message{Message: Message{From: from}, user: c.server.addPerson(from), table: d.Table}
	m.setContent(content{text: text, seen: unescape(text), notified: mentionsIn(text, false)})
	if d.Image != nil {
		d.File = &File{Name: "image.png", Data: d.Image}
	}
	if d.Voice != nil {
		d.File = &File{Name: clipName, Data: d.Voice}
	}
	if d.File != nil {
		m.attach(c, c.server.store(*d.File))
	}
	events := c.add(m, d.Thread)
	return &Posted{ID: m.ID, Events: events, chat: c, message: m}
}

// Duplicate delivers the same message again under new event IDs.
func (p *Posted) Duplicate() *Posted {
	p.chat.server.mu.Lock()
	defer p.chat.server.mu.Unlock()
	return &Posted{ID: p.ID, Events: p.chat.announce(p.message), chat: p.chat, message: p.message}
}

// Recall deletes the message and tells the chat's bots.
func (p *Posted) Recall() []*Event { return p.chat.Delete(p.ID) }

// Delete removes any message, as an administrator can.
func (c *Chat) Delete(messageID string) []*Event {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	if m := c.find(messageID); m != nil {
		return c.remove(m)
	}
	return nil
}

// React puts a person's emoji on a message, or takes it off if it is there.
func (c *Chat) React(user, messageID, emoji string) []*Event {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	if m := c.find(messageID); m != nil {
		return c.toggleReaction(m, reaction{c.server.addPerson(user), emoji})
	}
	return nil
}

// Click presses a button as user, and returns the ephemeral message that they are
// shown within two seconds of the acknowledgement. Clicks are never redelivered.
func (c *Chat) Click(user, messageID, label string) (toast string, err error) {
	before := len(c.Ephemerals())
	event, err := c.press(user, messageID, label)
	if err != nil {
		return "", err
	}
	<-event.Settled()
	if !event.Acked() {
		return "", errors.New("the app did not acknowledge the click in time")
	}
	c.Wait(toastWait, func([]Message) bool {
		for _, e := range c.Ephemerals()[before:] {
			if e.To == user {
				toast = e.Text
			}
		}
		return toast != ""
	})
	return toast, nil
}

func (c *Chat) press(user, messageID, label string) (*Event, error) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	m := c.find(messageID)
	if m == nil {
		return nil, fmt.Errorf("no message %s", messageID)
	}
	i := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Label == label })
	if i < 0 {
		return nil, fmt.Errorf("message %s has no button %q", messageID, label)
	}
	action := object{"type": "button", "action_id": m.Buttons[i].actionID, "action_ts": c.server.nextTS()}
	if value := m.Buttons[i].Value; value != "" {
		action["value"] = value
	}
	container := object{"type": "message", "message_ts": m.ID, "channel_id": c.ID, "is_ephemeral": false}
	if m.ThreadID != "" {
		container["thread_ts"] = m.ThreadID
	}
	return m.app.deliver(newID("I"), "interactive", nil, object{
		"type": "block_actions", "api_app_id": m.app.ID, "team": object{"id": teamID},
		"user":      object{"id": c.server.addPerson(user), "username": user, "name": user, "team_id": teamID},
		"container": container, "channel": object{"id": c.ID}, "message": m.toJSON(false), "actions": []object{action},
	}), nil
}

// pastedTable returns the attachment in which Slack delivers a pasted table. The message's own text and blocks leave it out.
func pastedTable(table [][]string) object {
	rows := make([][]object, len(table))
	for i, row := range table {
		for _, cell := range row {
			rows[i] = append(rows[i], object{"type": "raw_text", "text": cell})
		}
	}
	return object{"id": 1, "fallback": "[no preview available]", "blocks": []object{{"type": "table", "rows": rows}}}
}
