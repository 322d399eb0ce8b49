package dingtalk

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

// content is the body of a message of any type.
type content struct {
	// Content has the words of a text, and Text those of a quoted text.
	Content string
	Text    string

	RichText     []richTextRun
	DownloadCode string
	FileName     string
	VideoType    string
	Recognition  string // the transcript of a voice note
	DocumentURL  string `json:"biz_custom_action_url"`
	Title        string

	ChatRecord forwardedMessages
	Summary    string // of the first few forwarded messages

	RepliedMsg *quotedMessage
}

// richTextRun is a piece of text, a mention or a picture. In a quoted message, Content and MsgType may stand for Text and Type.
type richTextRun struct {
	Text, Content string
	Type, MsgType string
	AtName        string // of a mention
	DownloadCode  string
	FileName      string
}

type quotedMessage struct {
	MsgID, MsgType       string
	SenderID, SenderNick string
	Content              content
}

// UnmarshalJSON accepts an object, a string that holds one, or a string of words. It skips a field of an unexpected type,
// so that a type of message which DingTalk adds is reported as unreadable and not dropped as malformed.
func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		data = bytes.TrimSpace([]byte(text))
		if !bytes.HasPrefix(data, []byte("{")) || !json.Valid(data) {
			c.Text = text
			return nil
		}
	}
	type fields content // without this method
	_ = json.Unmarshal(data, (*fields)(c))
	return nil
}

// markOwnMention marks the bot's mention in rich text, where it is a run of its own. DingTalk does not give
// the bot's name, so the mention can be told only if nobody else is mentioned, or if a command follows it.
func (c *content) markOwnMention(mentionsOthers bool) {
	for i, run := range c.RichText {
		if !strings.HasPrefix(run.Text, "@") {
			continue
		}
		beforeCommand := i == 0 && len(c.RichText) > 1 && strings.HasPrefix(strings.TrimSpace(c.RichText[1].Text), "/")
		if mentionsOthers && !beforeCommand {
			return
		}
		// The run may go on after the name. Words are never dropped, so a name with a space in it is cut only in part.
		_, rest, _ := strings.Cut(strings.ReplaceAll(run.Text, "\u2005", " "), " ")
		c.RichText[i].Text = platforms.OwnMention + " " + rest
		return
	}
}

// fill sets the text and the attachments of a message of the given type.
func (c *content) fill(m *chat.Message, msgType string) {
	switch msgType {
	case "text", "reply", "markdown":
		m.Text = cmp.Or(c.Content, c.Text)
		return // a bare mention has no text, and is readable all the same
	case "richText":
		c.fillRichText(m)
	case "picture":
		attach(m, chat.Attachment{Kind: chat.Image, Key: c.DownloadCode})
	case "file":
		attach(m, chat.Attachment{Kind: chat.File, Key: c.DownloadCode, Name: c.FileName})
	case "video":
		attach(m, chat.Attachment{Kind: chat.Video, Key: c.DownloadCode, Name: "video." + cmp.Or(c.VideoType, "mp4")})
	case "audio":
		m.Text = strings.TrimSpace(c.Recognition)
		m.Transcribed = m.Text != ""
		if !m.Transcribed {
			attach(m, chat.Attachment{Kind: chat.Audio, Key: c.DownloadCode, Voice: true})
		}
	case "interactiveCard":
		m.Text = cmp.Or(c.DocumentURL, c.Text)
	case "actionCard":
		if card := strings.TrimSpace(c.Title + "\n" + c.Text); card != "" {
			m.Text = "[A shared card]" + quotedLines(card)
		}
	case "chatRecord":
		c.fillForward(m)
	}
	if m.Text == "" && m.Attachments == nil {
		m.Unreadable = cmp.Or(msgType, "message")
	}
}

func (c *content) fillRichText(m *chat.Message) {
	var text strings.Builder
	for _, run := range c.RichText {
		if run.AtName != "" {
			text.WriteString("@" + run.AtName + " ")
			continue
		}
		text.WriteString(cmp.Or(run.Text, run.Content))
		kind := chat.Image
		if runType := chat.MediaKind(cmp.Or(run.Type, run.MsgType)); runType == chat.File || runType == chat.Video || runType == chat.Audio {
			kind = runType
		}
		attach(m, chat.Attachment{Kind: kind, Key: run.DownloadCode, Name: run.FileName})
	}
	m.Text = text.String()
}

// attach adds an attachment to m, unless DingTalk gave no code to download it with.
func attach(m *chat.Message, a chat.Attachment) {
	if a.Key != "" {
		a.Message = m.ID
		m.Attachments = append(m.Attachments, a)
	}
}
