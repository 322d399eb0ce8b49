package enrich

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

const (
	// attachmentWindow is how long before mentioning the bot a person can send attachments that count as part of the request.
	attachmentWindow = 10 * time.Minute
	// groupContextWindow is the greatest age of the group messages that are given as context.
	groupContextWindow = 24 * time.Hour
	// maxOverheard is how many of a group's latest messages are looked through for attachments and context.
	maxOverheard = 200
	// maxQuoteLength is how many characters of a quoted message are shown.
	maxQuoteLength = 8000
)

// addQuote adds the message with the given id, to which m refers, with its attachments.
func (b *requestBuilder) addQuote(ctx context.Context, heading string, m chat.Message, id chat.MessageID) {
	quoted, err := b.fetchQuoted(ctx, m, id)
	if err != nil {
		b.Log.Warn("cannot read a quoted message", zap.Error(err))
		b.addParagraph("[%s: a message that could not be read]", heading)
		return
	}
	b.provenance.AddQuoted(string(quoted.Sender.ID))
	b.addParagraph("[%s]\n%s", heading, formatQuote(quoted))
	b.addAttachments(ctx, quoted.Sender.ID, quoted.Attachments)
}

// fetchQuoted returns a quoted message. It reads the bot's own messages
// from the store, because the platform returns those without their formatting.
func (e Enricher) fetchQuoted(ctx context.Context, m chat.Message, id chat.MessageID) (chat.Message, error) {
	sent, err := e.Store.Read(ctx).SentMessage(e.Bot.Name, id)
	if err == nil && sent.Text != "" {
		return chat.Message{Sender: chat.Person{Name: "You"}, Text: sent.Text}, nil
	}
	if m.Quoted != nil && m.Quoted.ID == id {
		return *m.Quoted, nil
	}
	fetcher, ok := e.Bot.Adapter.(chat.Fetcher)
	if !ok {
		return chat.Message{}, errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return fetcher.Fetch(ctx, m.Chat, id)
}

// formatQuote marks every line of a message as quoted, so that none of them can pass for the request itself.
func formatQuote(m chat.Message) string {
	text := cmp.Or(m.Text, "(no text)")
	if runes := []rune(text); len(runes) > maxQuoteLength {
		text = string(runes[:maxQuoteLength]) + "…"
	}
	sender := cmp.Or(m.Sender.Name, string(m.Sender.ID))
	return "> " + strings.ReplaceAll(sender+": "+text, "\n", "\n> ")
}

// addOverheard adds what was sent in a group without mentioning the bot: the sender's own attachments
// since they last addressed it and, if group_context is set, the text of the latest messages.
func (b *requestBuilder) addOverheard(ctx context.Context, request store.InboxItem) {
	messages, attachments := b.findOverheard(ctx, request)
	lookupCtx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var quotes []string
	for _, m := range messages {
		b.provenance.AddQuoted(string(m.Sender.ID))
		quotes = append(quotes, formatQuote(b.expand(lookupCtx, m)))
	}
	if len(quotes) > 0 {
		slices.Reverse(quotes)
		b.addParagraph("[Said in the group meanwhile, not to you]\n%s", i18n.Lines(quotes...))
	}
	b.addAttachments(ctx, request.Message.Sender.ID, attachments)
}

// findOverheard returns the overheard messages that no earlier request has
// shown to the model, newest first, and likewise the sender's attachments, oldest first.
func (e Enricher) findOverheard(ctx context.Context, request store.InboxItem) (messages []chat.Message, attachments []chat.Attachment) {
	m := request.Message
	window := attachmentWindow
	if e.Bot.Config.GroupContext > 0 {
		window = groupContextWindow
	}
	newestFirst, err := e.Store.Read(ctx).ItemsIn(e.Bot.Name, m.Chat, m.Created.Add(-window), m.Created, maxOverheard)
	if err != nil {
		e.Log.Warn("cannot read a group's recent messages", zap.Error(err))
	}
	// An earlier request has shown all messages before it, and its own sender's attachments.
	var messagesShown, attachmentsShown bool
	for _, item := range newestFirst {
		other := item.Message
		earlier := item.ID < request.ID || other.Created.Before(m.Created)
		if !earlier || other.Thread != m.Thread || item.State == store.Refused || item.State == store.Cancelled {
			continue
		}
		sameSender := other.Sender.ID == m.Sender.ID
		switch {
		case item.Conversation == e.Conversation.ID && item.Command == "":
			messagesShown = true
			attachmentsShown = attachmentsShown || sameSender
		case item.State == store.Ignored:
			if !messagesShown && other.Text != "" && len(messages) < e.Bot.Config.GroupContext {
				messages = append(messages, other)
			}
			if !attachmentsShown && sameSender && m.Created.Sub(other.Created) <= attachmentWindow {
				attachments = slices.Concat(other.Attachments, attachments)
			}
		}
	}
	return messages, attachments
}
