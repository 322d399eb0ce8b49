package enrich

import (
	"context"
	"slices"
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
)

// overheard is what was sent in a group without mentioning the bot, and no earlier request has shown to the model.
type overheard struct {
	// messages holds the latest ones, newest first, if group_context is set.
	messages []chat.Message
	// cut means that there were more messages before those.
	cut bool
	// attachments holds those of the request's own sender, oldest first.
	attachments []chat.Attachment
}

// addOverheard adds the overheard messages, with their times in the asker's zone.
func (b *requestBuilder) addOverheard(heard overheard, names names, zone *time.Location) {
	if len(heard.messages) == 0 {
		return
	}
	var quotes []string
	for _, m := range slices.Backward(heard.messages) {
		b.addAuthorsOf(m)
		m.Sender = names.named(m.Sender)
		quotes = append(quotes, formatQuote(m.Created.In(zone).Format("(Mon 15:04) "), m))
	}
	heading := "Said in the group meanwhile, not to you"
	if heard.cut {
		heading += ". These are only the latest messages: earlier ones are left out"
	}
	b.addParagraph("[%s]\n%s", heading, i18n.Lines(quotes...))
}

// findOverheard returns what was overheard before a request. In a direct chat that is nothing.
func (e Enricher) findOverheard(ctx context.Context, request store.InboxItem) (heard overheard) {
	m := request.Message
	if m.Direct {
		return heard
	}
	since := m.Created.Add(-attachmentWindow)
	if e.Bot.Config.GroupContext > 0 {
		since = time.UnixMilli(0) // older messages are not shown, but they tell that the context is cut
	}
	newestFirst, err := e.Store.Read(ctx).ItemsIn(e.Bot.Name, m.Chat, since, m.Created, maxOverheard)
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
		age := m.Created.Sub(other.Created)
		switch {
		case item.Conversation == e.Conversation.ID && item.Command == "":
			messagesShown = true
			attachmentsShown = attachmentsShown || sameSender
		case item.State == store.Ignored:
			if !messagesShown && other.Text != "" {
				heard.addMessage(other, age <= groupContextWindow && len(heard.messages) < e.Bot.Config.GroupContext)
			}
			if !attachmentsShown && sameSender && age <= attachmentWindow {
				heard.attachments = slices.Concat(other.Attachments, heard.attachments)
			}
		}
	}
	if !messagesShown && len(newestFirst) == maxOverheard {
		heard.cut = true
	}
	return heard
}

func (h *overheard) addMessage(m chat.Message, fits bool) {
	if fits {
		h.messages = append(h.messages, m)
	} else {
		h.cut = true
	}
}
