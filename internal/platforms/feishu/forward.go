package feishu

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/chat"
)

// The limits on the text of a merged forward. Feishu lets a person merge 100 messages at a time.
const (
	maxForwardDepth = 5
	maxForwardBytes = 128 << 10
	maxForwardNames = 100
	// maxForwardCards limits the cards that are fetched one by one, because the forward gave only a notice for each.
	maxForwardCards = 10
)

// forwardWriter writes out a tree of forwarded messages as nested quotes.
type forwardWriter struct {
	adapter     *Adapter
	root        chat.MessageID
	attachments []chat.Attachment
	authors     []chat.UserID
	pending     map[chat.MessageID][]apiMessage // the messages not yet written, by the forward that holds them
	names       map[chat.UserID]string
	text        strings.Builder
	truncated   bool
}

// readForward returns the text, the attachments and the authors of the messages that root forwards.
func (a *Adapter) readForward(ctx context.Context, root chat.MessageID, messages []apiMessage) chat.Message {
	a.restoreCards(ctx, messages)
	f := forwardWriter{adapter: a, root: root, pending: map[chat.MessageID][]apiMessage{}}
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
	f.names, _ = a.directory.names.of(ctx, people...) // a person without a name is shown by id
	f.text.WriteString("[Forwarded messages]\n")
	f.write(root, 1)
	if f.truncated {
		f.text.WriteString("\n[Some of the forwarded messages are left out]")
	}
	return chat.Message{Text: strings.TrimSpace(f.text.String()), Attachments: f.attachments, Authors: f.authors}
}

// restoreCards fetches the cards for which messages hold only a notice. A card from another tenant cannot be fetched, and keeps its notice.
func (a *Adapter) restoreCards(ctx context.Context, messages []apiMessage) {
	fetches := 0
	for i, m := range messages {
		if m.Type != typeCard || fetches == maxForwardCards {
			continue
		}
		if summary, err := a.asEvent(m, false).translate(""); err != nil || !isUpgradeNotice(summary.Text) {
			continue
		}
		fetches++
		if original, _, err := a.client.getMessage(ctx, m.ID); err == nil {
			messages[i].Body = original.Body
		}
	}
}

func (f *forwardWriter) write(parent chat.MessageID, depth int) {
	messages := f.pending[parent]
	delete(f.pending, parent) // so that a cycle ends
	for _, m := range messages {
		if depth > maxForwardDepth || f.text.Len() >= maxForwardBytes {
			f.truncated = true
			return
		}
		if author := chat.UserID(m.Sender.ID); m.Sender.Type == "user" && !slices.Contains(f.authors, author) {
			f.authors = append(f.authors, author)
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

// content returns the text of one forwarded message. It collects the message's attachments on the way.
func (f *forwardWriter) content(forwarded apiMessage) string {
	if forwarded.Type == typeForward {
		return "[Forwarded messages]"
	}
	m, err := f.adapter.asEvent(forwarded, false).translate("") // with no own id given, mentions of the bot stay in the text
	for _, file := range m.Attachments {
		file.Message = f.root // Feishu hands a forwarded file out only under the id of the outermost forward
		f.attachments = append(f.attachments, file)
	}
	switch {
	case err != nil || m.Unreadable != "":
		return describe(forwarded.Type)
	case m.Text == "" && len(m.Attachments) > 0:
		return describe(string(m.Attachments[0].Kind), m.Attachments[0].Name)
	default:
		return m.Text
	}
}
