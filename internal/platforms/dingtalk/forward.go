package dingtalk

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"gatewayd/internal/chat"
)

// maxForwardBytes limits the text of a merged forward.
const maxForwardBytes = 128 << 10

// forwardedMessages are the messages of a merged forward.
type forwardedMessages []forwardedMessage

// forwardedMessage has the fields of its content beside its own.
type forwardedMessage struct {
	MsgType              string
	SenderID, SenderNick string

	Content                string
	RichText               []richTextRun
	DownloadCode, FileName string
}

// UnmarshalJSON accepts a list, or a string that holds one. Like that of [content], it skips what has an unexpected type.
func (f *forwardedMessages) UnmarshalJSON(data []byte) error {
	var list string
	if json.Unmarshal(data, &list) == nil {
		data = []byte(list)
	}
	_ = json.Unmarshal(data, (*[]forwardedMessage)(f))
	return nil
}

// fillForward sets the text, the attachments and the authors of a merged forward. Forwarded words are quoted, so that they
// cannot run a command. An event does not always carry the messages. The model is then told that it has only their summary.
func (c *content) fillForward(m *chat.Message) {
	if len(c.ChatRecord) == 0 {
		if summary := summaryText(c.Summary); summary != "" {
			m.Text = "[Forwarded messages, of which only this summary could be read]" + quotedLines(summary)
		}
		return
	}
	var text strings.Builder
	text.WriteString("[Forwarded messages]")
	for _, forwarded := range c.ChatRecord {
		if text.Len() > maxForwardBytes {
			text.WriteString("\n\n[The rest of the forwarded messages are left out]")
			break
		}
		one := chat.Message{ID: m.ID}
		body := content{Content: forwarded.Content, RichText: forwarded.RichText, DownloadCode: forwarded.DownloadCode, FileName: forwarded.FileName}
		body.fill(&one, cmp.Or(forwarded.MsgType, "text"))
		words := cmp.Or(one.Text, forwarded.Content, "("+forwarded.MsgType+")")
		text.WriteString(quotedLines(cmp.Or(forwarded.SenderNick, "Someone") + ": " + words))
		m.Attachments = append(m.Attachments, one.Attachments...)
		author := externalID(forwarded.SenderID)
		if forwarded.SenderID != "" && !slices.Contains(m.Authors, author) {
			m.Authors = append(m.Authors, author)
		}
	}
	m.Text = text.String()
}

// summaryText returns the lines of a forward's summary, which is either plain text or a JSON list of lines.
func summaryText(summary string) string {
	var lines []string
	if json.Unmarshal([]byte(summary), &lines) == nil {
		summary = strings.Join(lines, "\n")
	}
	return strings.TrimSpace(summary)
}

// quotedLines returns text as a Markdown quote that begins on a new line.
func quotedLines(text string) string { return strings.ReplaceAll("\n"+text, "\n", "\n> ") }
