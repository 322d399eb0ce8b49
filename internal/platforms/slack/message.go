package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

// message holds the fields that the adapter reads of a message, in an event or in history.
// The library's own type is not used, because one unknown block makes it fail to decode.
type message struct {
	Subtype, User, Text, TS, Username string

	ThreadTS    string                `json:"thread_ts"`
	BotID       string                `json:"bot_id"`
	BotProfile  struct{ Name string } `json:"bot_profile"`
	Files       []file
	Attachments []legacyAttachment
	Blocks      []block
	Metadata    struct {
		Type    string          `json:"event_type"`
		Payload json.RawMessage `json:"event_payload"`
	}
}

type file struct {
	ID, Name, Mimetype, Mode, Subtype string

	External bool   `json:"is_external"`
	URL      string `json:"url_private"`
}

// legacyAttachment is what Slack calls an attachment: a shared message, a link preview or part of a bot's message.
type legacyAttachment struct {
	Pretext, Title, Text, Fallback string

	Fields  []struct{ Title, Value string }
	Shared  bool            `json:"is_share"`
	FromURL string          `json:"from_url"`
	Channel string          `json:"channel_id"`
	TS      json.RawMessage // a string if Shared is set; otherwise it may be a number
	Author  string          `json:"author_id"`
	Name    string          `json:"author_name"`
	Files   []file
	// Blocks hold a pasted table, or the body of a bot's alert.
	Blocks []block
	// SharedBlocks hold the blocks of a shared message.
	SharedBlocks []struct{ Message struct{ Blocks []block } } `json:"message_blocks"`
}

// messageID joins a channel and a ts, which is unique only within it.
func messageID(channel, ts string) chat.MessageID { return chat.MessageID(channel + ":" + ts) }

func splitMessageID(id chat.MessageID) (channel, ts string) {
	channel, ts, _ = strings.Cut(string(id), ":")
	return channel, ts
}

// timeOf converts a ts to a time. It returns the current time if ts is unreadable.
func timeOf(ts string) time.Time {
	seconds, fraction, _ := strings.Cut(ts, ".")
	micros, err := strconv.ParseInt(seconds+(fraction + "000000")[:6], 10, 64)
	if err != nil || seconds == "" {
		return time.Now()
	}
	return time.UnixMicro(micros)
}

func tsOf(t time.Time) string { return fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000) }

// isContent reports whether someone wrote m. It is false for notices, such as of an edit or of someone joining.
func (m *message) isContent() bool {
	switch m.Subtype {
	case "", "file_share", "thread_broadcast", "me_message", "bot_message":
		return true
	}
	return false
}

// translate converts m without calling Slack. Mentioned people appear by id until [Adapter.Expand] names them.
func (m *message) translate(channel string, me botIDs) chat.Message {
	out := chat.Message{
		ID:      messageID(channel, m.TS),
		Chat:    chat.ChatID(channel),
		Direct:  strings.HasPrefix(channel, "D"),
		Created: timeOf(m.TS),
		Sender: chat.Person{
			ID:    chat.UserID(cmp.Or(m.User, m.BotID)),
			Name:  cmp.Or(m.Username, m.BotProfile.Name),
			IsBot: m.BotID != "" || m.User == "USLACKBOT",
		},
	}
	if m.ThreadTS != "" && m.ThreadTS != m.TS {
		out.Thread = chat.ThreadID(m.ThreadTS)
		out.Root = messageID(channel, m.ThreadTS)
	}
	reader := markupReader{botUser: me.user, botName: me.name}
	out.Text = reader.markdown(m.markup())
	out.Mentioned = reader.mentioned
	for _, person := range reader.mentions {
		out.AddMention(person)
	}
	if len(reader.unnamed) > 0 {
		out.Platform = platforms.MustJSON(unnamedMentions{Users: reader.unnamed})
	}
	for _, f := range m.Files {
		if f.External { // stored by another service, so the bot cannot download it
			out.Text = strings.TrimSpace(out.Text + "\n" + f.Name + " (" + f.URL + ")")
		} else if f.Mode != "tombstone" {
			out.Attachments = append(out.Attachments, f.attachmentOf(out.ID))
		}
	}
	if shared, in := m.shared(); shared != nil {
		out.Quoted = new(shared.translate(in, me))
		out.Quotes = out.Quoted.ID
	}
	if out.Text == "" && !out.Mentioned && out.Attachments == nil && out.Quoted == nil {
		out.Unreadable = cmp.Or(m.Subtype, "message")
	}
	return out
}

// markup returns all of the message's text in Slack's markup. In a person's message the text field
// repeats the blocks, except for tables. In a bot's it is only a summary, so the blocks are used.
func (m *message) markup() string {
	lines := []string{m.Text, markupOf(tablesAmong(m.Blocks), "\n")}
	if m.BotID != "" || m.Text == "" {
		lines = []string{cmp.Or(markupOf(m.Blocks, "\n"), m.Text)}
	}
	for _, a := range m.Attachments {
		if a.Shared || a.FromURL != "" {
			continue
		}
		body := joinNonEmpty([]string{a.Text, markupOf(a.Blocks, "\n")}, "\n")
		lines = append(lines, a.Pretext, a.Title, cmp.Or(body, a.Fallback))
		for _, field := range a.Fields {
			lines = append(lines, field.Title+": "+field.Value)
		}
	}
	return joinNonEmpty(lines, "\n")
}

// shared returns the message that m forwards, if any.
func (m *message) shared() (_ *message, channel string) {
	for _, a := range m.Attachments {
		if a.Shared {
			ts := strings.Trim(string(a.TS), `"`)
			shared := &message{User: a.Author, Username: a.Name, Text: a.Text, TS: ts, Files: a.Files, Blocks: a.Blocks}
			if shared.Blocks == nil && len(a.SharedBlocks) > 0 {
				shared.Blocks = a.SharedBlocks[0].Message.Blocks
			}
			return shared, a.Channel
		}
	}
	return nil, ""
}

func (f file) attachmentOf(message chat.MessageID) chat.Attachment {
	if f.Subtype == "slack_audio" { // an audio clip, whose media type may be that of a video
		return chat.Attachment{Kind: chat.Audio, Name: f.Name, Message: message, Key: f.ID, Voice: true}
	}
	return chat.Attachment{Kind: kindOf(f.Mimetype), Name: f.Name, Message: message, Key: f.ID}
}

func kindOf(mimetype string) chat.MediaKind {
	switch major, _, _ := strings.Cut(mimetype, "/"); chat.MediaKind(major) {
	case chat.Image, chat.Audio, chat.Video:
		return chat.MediaKind(major)
	}
	return chat.File
}
