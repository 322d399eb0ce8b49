package feishu

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"gatewayd/internal/chat"
)

// The limits on the text of a merged forward. Feishu lets a person merge 100 messages at a time.
const (
	maxForwardDepth = 5
	maxForwardBytes = 128 << 10
	maxForwardNames = 100
)

// forwardWriter writes out a tree of forwarded messages as nested quotes.
type forwardWriter struct {
	adapter   *Adapter
	pending   map[chat.MessageID][]apiMessage // the messages not yet written, by the forward that holds them
	names     map[chat.UserID]string
	text      strings.Builder
	truncated bool
}

func (a *Adapter) forwardText(ctx context.Context, root chat.MessageID, messages []apiMessage) string {
	f := forwardWriter{adapter: a, pending: map[chat.MessageID][]apiMessage{}}
	var people []chat.UserID
	seen := map[string]bool{}
	for _, m := range messages {
		parent := cmp.Or(m.Upper, root)
		f.pending[parent] = append(f.pending[parent], m)
		if m.Sender.Type == "user" && m.Sender.Name == "" && !seen[m.Sender.ID] && len(people) < maxForwardNames {
			people = append(people, chat.UserID(m.Sender.ID))
			seen[m.Sender.ID] = true
		}
	}
	f.names, _ = a.directory.namesOf(ctx, people...) // a person without a name is shown by id
	f.text.WriteString("[Forwarded messages]\n")
	f.write(root, 1)
	if f.truncated {
		f.text.WriteString("\n[Some of the forwarded messages are left out]")
	}
	return strings.TrimSpace(f.text.String())
}

func (f *forwardWriter) write(parent chat.MessageID, depth int) {
	messages := f.pending[parent]
	delete(f.pending, parent) // so that a cycle ends
	for _, m := range messages {
		if depth > maxForwardDepth || f.text.Len() >= maxForwardBytes {
			f.truncated = true
			return
		}
		sender := cmp.Or(m.Sender.Name, f.names[chat.UserID(m.Sender.ID)], m.Sender.ID)
		f.quote(depth, fmt.Sprintf("\n**%s** %s\n%s", sender, formatTimestamp(stringOrNumber(m.Created)), f.content(m)))
		if m.Type == typeForward {
			f.write(m.ID, depth+1)
		}
	}
}

func (f *forwardWriter) quote(depth int, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.Repeat("> ", depth) + line
		if room := max(maxForwardBytes-f.text.Len(), 0); len(line) > room {
			f.text.WriteString(strings.ToValidUTF8(line[:room], "") + "\n")
			f.truncated = true
			return
		}
		f.text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// content returns the text of one forwarded message. Its files are only named, because they cannot be downloaded.
func (f *forwardWriter) content(forwarded apiMessage) string {
	if forwarded.Type == typeForward {
		return "[Forwarded messages]"
	}
	m, err := f.adapter.asEvent(forwarded, false).translate("") // with no own id given, mentions of the bot stay in the text
	switch {
	case err != nil || m.Unreadable != "":
		return describe(forwarded.Type)
	case m.Text == "" && len(m.Attachments) > 0:
		return describe(string(m.Attachments[0].Kind), m.Attachments[0].Name)
	default:
		return m.Text
	}
}
