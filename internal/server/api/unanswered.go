package api

import (
	"cmp"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

type unanswered struct {
	ID           int64            `json:"id"`
	At           time.Time        `json:"at"`
	Bot          chat.BotID       `json:"bot"`
	Chat         chat.ChatID      `json:"chat"`
	ChatName     string           `json:"chat_name,omitempty"`
	Direct       bool             `json:"direct,omitempty"`
	Message      chat.MessageID   `json:"message"`
	Conversation int64            `json:"conversation,omitempty"`
	Sender       chat.Person      `json:"sender"`
	Text         string           `json:"text,omitempty"`
	State        store.InboxState `json:"state"`
	Reason       string           `json:"reason"`
}

func (a *API) unanswered(r *request) (any, error) {
	filter := r.recordFilter()
	reason := r.query("reason")
	before := r.idCursor()
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	items, err := r.db.Unanswered(filter, reason, before, limit+1)
	page := pageOf(items, limit, func(i store.InboxItem) int64 { return i.ID }, func(i store.InboxItem) unanswered {
		return unanswered{
			ID: i.ID, At: i.Received, Bot: i.Bot, Chat: i.Message.Chat, Message: i.Message.ID, Conversation: i.Conversation,
			ChatName: i.Message.ChatName, Direct: i.Message.Direct, Sender: i.Message.Sender, Text: excerptOf(i), State: i.State, Reason: i.Reason,
		}
	})
	addNames(a, r, page.Items, (*unanswered).nameFields)
	return page, cmp.Or(err, r.err)
}

// excerptOf returns the beginning of a message as it was written.
func excerptOf(i store.InboxItem) string {
	if i.Command == "" {
		return excerpt(i.Message.Text)
	}
	return strings.TrimSpace("/" + i.Command + " " + excerpt(i.Message.Text))
}

type undelivered struct {
	ID           int64       `json:"id"`
	Bot          chat.BotID  `json:"bot"`
	Chat         string      `json:"chat"`
	ChatName     string      `json:"chat_name,omitempty"`
	Direct       bool        `json:"direct,omitempty"`
	Recipient    chat.Person `json:"recipient,omitzero"`
	Damaged      bool        `json:"damaged,omitempty"`
	Conversation int64       `json:"conversation,omitempty"`
	Text         string      `json:"text"`
	Error        string      `json:"error"`
	Created      time.Time   `json:"created_at"`
	Failed       time.Time   `json:"failed_at"`
}

func (a *API) undelivered(r *request) (any, error) {
	filter := r.recordFilter()
	before := r.idCursor()
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	replies, err := r.db.UndeliveredReplies(filter, before, limit+1)
	if err != nil {
		return nil, err
	}
	page := pageOf(replies, limit, func(g store.UndeliveredReply) int64 { return g.ID }, undeliveredOf)
	for i := range page.Items {
		page.Items[i].Recipient, err = r.db.RecipientOf(replies[i].OutboxReply)
		if err != nil {
			return nil, err
		}
	}
	addNames(a, r, page.Items, (*undelivered).nameFields)
	return page, r.err
}

func undeliveredOf(g store.UndeliveredReply) undelivered {
	var part chat.Part
	if !g.Damaged {
		part = g.Parts[0]
	}
	if part.File != nil {
		part.Text = part.File.Name
	}
	return undelivered{
		ID: g.ID, Bot: g.Bot, Chat: cmp.Or(string(part.To.Chat), string(part.To.User)), Direct: part.To.Direct, Conversation: g.Conversation,
		Text: excerpt(part.Text), Error: g.Error, Damaged: g.Damaged, Created: g.Created, Failed: g.Failed,
	}
}

func (u *undelivered) nameFields() nameFields {
	return nameFields{u.Bot, chat.ChatID(u.Chat), u.Direct, &u.Recipient, &u.ChatName}
}

func (a *API) resend(r *request) (any, error) {
	id := r.id()
	if r.err != nil {
		return nil, r.err
	}
	return nil, a.Gateway.Resend(r.Context(), r.principal().Bots, id, r.principal().ID)
}
