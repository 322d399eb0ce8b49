// Package enrich gathers, after the ack, what comes with a message: names, the
// message that it quotes, its attachments. Whatever cannot be had is left out
// with a word to the model, and never holds the message up for long.
package enrich

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	lookupTimeout = 10 * time.Second
	// gatherTimeout bounds all that is done for one message, however many files it brings.
	gatherTimeout = 5 * time.Minute
	// uploadWindow is how long before a mention a person's uploads in a group count as part of it.
	uploadWindow = 10 * time.Minute
	// talkWindow bounds the age of a group's talk that is given as context.
	talkWindow = 24 * time.Hour
	// maxOverheard bounds the messages looked through for either.
	maxOverheard = 200
	// maxQuoted bounds, in characters, each message of someone else's that is shown with a request.
	maxQuoted = 8000
)

// Enricher prepares messages for one conversation.
type Enricher struct {
	Bot          *bots.Bot
	Store        *store.Store
	Conversation store.Conversation
	Log          *zap.Logger
}

// A parcel is a request being put together.
type parcel struct {
	Enricher
	request transcript.User
	context []string
	files   []transcript.Attachment // all that were tried; the request lists those that were had
}

// Prepare returns a message as the transcript will hold it. Earlier is what the model already sees.
func (in Enricher) Prepare(ctx context.Context, item store.InboxItem, earlier []transcript.Entry) transcript.User {
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	item.Message = in.expand(ctx, item.Message)
	m, p := item.Message, &parcel{Enricher: in, request: in.Bot.Request(item)}

	if place := fmt.Sprintf("[In the group %q]", m.ChatName); !m.Direct && m.ChatName != "" && !mentions(earlier, place) {
		p.context = append(p.context, place)
	}
	if m.Root != "" && !slices.ContainsFunc(earlier, func(e transcript.Entry) bool { return e.User != nil || e.Summary != nil }) {
		p.addQuote(ctx, "The first message of this topic", m, m.Root)
	}
	if !m.Direct {
		p.addOverheard(ctx, item)
	}
	if m.Quotes != "" {
		p.addQuote(ctx, "In reply to", m, m.Quotes)
	}
	p.addAttachments(ctx, m.Attachments)
	if p.request.Context = i18n.Paragraphs(p.context...); p.request.Text == "" && len(p.files) == 0 {
		p.request.Text = "(mentions you, and says nothing more)"
	}
	return p.request
}

func mentions(entries []transcript.Entry, text string) bool {
	return slices.ContainsFunc(entries, func(e transcript.Entry) bool { return e.User != nil && strings.HasPrefix(e.User.Context, text) })
}

func (in Enricher) expand(ctx context.Context, m chat.Message) chat.Message {
	expander, ok := in.Bot.Adapter.(chat.Expander)
	if !ok {
		return m
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	expanded, err := expander.Expand(ctx, m)
	if err != nil {
		in.Log.Debug("a message could not be expanded in full", zap.Error(err))
	}
	return expanded
}

func (p *parcel) addQuote(ctx context.Context, heading string, m chat.Message, id chat.MessageID) {
	quoted, err := p.find(ctx, m, id)
	if err != nil {
		p.Log.Warn("cannot read a quoted message", zap.Error(err))
		p.context = append(p.context, fmt.Sprintf("[%s: a message that could not be read]", heading))
		return
	}
	p.context = append(p.context, fmt.Sprintf("[%s]\n%s", heading, quote(quoted)))
	p.addAttachments(ctx, quoted.Attachments)
}

// find reads our own messages from the store: the platform gives them back only in a lossy form.
func (p *parcel) find(ctx context.Context, m chat.Message, id chat.MessageID) (chat.Message, error) {
	if sent, err := p.Store.Read(ctx).SentMessage(p.Bot.Name, id); err == nil && sent.Text != "" {
		return chat.Message{Sender: chat.Person{Name: "You"}, Text: sent.Text}, nil
	}
	if m.Quoted != nil && m.Quoted.ID == id {
		return *m.Quoted, nil
	}
	fetcher, ok := p.Bot.Adapter.(chat.Fetcher)
	if !ok {
		return chat.Message{}, errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return fetcher.Fetch(ctx, m.Chat, id)
}

// quote marks every line, so that nothing in the text can pass for the request.
func quote(m chat.Message) string {
	text := cmp.Or(m.Text, "(no text)")
	if runes := []rune(text); len(runes) > maxQuoted {
		text = string(runes[:maxQuoted]) + "…"
	}
	return "> " + strings.ReplaceAll(cmp.Or(m.Sender.Name, string(m.Sender.ID))+": "+text, "\n", "\n> ")
}

// addOverheard adds what was sent in a group without mentioning the bot: the
// sender's own uploads since they last addressed it, and if so configured, the talk.
func (p *parcel) addOverheard(ctx context.Context, request store.InboxItem) {
	m, window := request.Message, uploadWindow
	if p.Bot.Config.GroupContext > 0 {
		window = talkWindow
	}
	before, err := p.Store.Read(ctx).ItemsIn(p.Bot.Name, m.Chat, m.Created.Add(-window), m.Created, maxOverheard)
	if err != nil {
		p.Log.Warn("cannot read a group's recent messages", zap.Error(err))
	}
	naming, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var talk []string
	var uploads []chat.Attachment
	var talkKnown, uploadsKnown bool // from there on back, an earlier request has brought them
	for _, item := range before {
		switch other := item.Message; {
		case other.Thread != m.Thread || item.ID >= request.ID && !other.Created.Before(m.Created):
		case item.State == store.Refused || item.State == store.Cancelled:
		case item.Conversation == p.Conversation.ID && item.Command == "":
			talkKnown, uploadsKnown = true, uploadsKnown || other.Sender.ID == m.Sender.ID
		case item.State == store.Ignored:
			if !talkKnown && other.Text != "" && len(talk) < p.Bot.Config.GroupContext {
				talk = slices.Insert(talk, 0, quote(p.expand(naming, other)))
			}
			if !uploadsKnown && other.Sender.ID == m.Sender.ID && m.Created.Sub(other.Created) <= uploadWindow {
				uploads = slices.Concat(other.Attachments, uploads)
			}
		}
	}
	if talk != nil {
		p.context = append(p.context, "[Said in the group meanwhile, not to you]\n"+i18n.Lines(talk...))
	}
	p.addAttachments(ctx, uploads)
}
