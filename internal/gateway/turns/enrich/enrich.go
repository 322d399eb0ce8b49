// Package enrich adds to a message, after its ack, what the model needs beside its text: people's names,
// the message that it quotes, and its attachments. Whatever cannot be fetched in time is left out,
// and the model is told so.
package enrich

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/people"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

const (
	// lookupTimeout bounds asking the platform for a message.
	lookupTimeout = 10 * time.Second
	// totalTimeout bounds all the work for one message, however many attachments it has.
	totalTimeout = 5 * time.Minute
)

// Enricher prepares the messages of one conversation.
type Enricher struct {
	Bot          *bots.Bot
	Store        *store.Store
	Conversation store.Conversation
	Log          *zap.Logger
	// NamesDeadline is when a request goes ahead without the names that are still being looked up.
	NamesDeadline time.Time
	// OnAsker, if set, is given the profile of a request's sender, unless its look-up is still in progress.
	OnAsker func(store.Profile)
}

// A requestBuilder collects the parts of one request.
type requestBuilder struct {
	Enricher
	request    transcript.User
	paragraphs []string // of the request's context
	provenance transcript.Provenance
	namesWait  time.Duration        // how much longer the request may wait for names
	shownBytes int                  // of the attachments' content
	attempted  []string             // the paths of all attachments, including those whose download failed
	full       *workspace.FullError // set if a limit of the disk kept an attachment out
}

// HasWork reports whether [Enricher.Prepare] could add anything to a message but its note. Plain text in a direct chat needs nothing.
func HasWork(item store.InboxItem) bool {
	if item.Request != nil {
		return false
	}
	m := item.Message
	return !m.Direct || m.Text == "" || m.Transcribed || len(m.Attachments) > 0 || m.Quotes != "" || m.Root != "" || m.Platform != nil
}

// Prepare returns a message as the transcript will hold it. It does not
// repeat the topic's first message if the earlier entries already show it.
func (e Enricher) Prepare(ctx context.Context, item store.InboxItem, earlier []transcript.Entry) transcript.User {
	if item.Request != nil {
		request := *item.Request
		asker := e.Bot.People.Await(ctx, e.NamesDeadline, item.Message.Sender)[item.Message.Sender.ID]
		request.Note = e.Bot.RequestNote(item.Message, asker, e.Store.Now())
		return request
	}
	ctx, cancel := context.WithTimeout(ctx, totalTimeout)
	defer cancel()
	heard := e.findOverheard(ctx, item)
	names := e.lookUpNames(ctx, item.Message, heard.messages)
	namesWait := time.Until(e.NamesDeadline)
	item.Message = e.expand(ctx, names.fill(item.Message))
	m := item.Message
	asker := names.profiles[m.Sender.ID]
	if e.OnAsker != nil && !asker.LookedUp.IsZero() {
		e.OnAsker(asker)
	}
	b := &requestBuilder{Enricher: e, request: e.Bot.UserEntry(item), namesWait: namesWait}
	b.request.Note = e.Bot.RequestNote(m, asker, e.Store.Now())

	if m.Root != "" && !hasRequests(earlier) {
		b.addQuote(ctx, "The first message of this topic", m, m.Root)
	}
	b.addNeighbours(ctx, m, earlier)
	b.addHookPosts(ctx, m, earlier)
	b.addOverheard(heard, names, people.Zone(asker))
	b.addAttachments(ctx, m.Sender.ID, heard.attachments)
	if m.Quotes != "" {
		b.addQuote(ctx, "In reply to", m, m.Quotes)
	}
	b.addAttachments(ctx, m.Sender.ID, m.Attachments)
	b.addVoiceNotes(ctx, m)
	if b.full != nil {
		e.tellFull(ctx, m, b.full)
	}
	return b.build()
}

func (b *requestBuilder) build() transcript.User {
	request := b.request
	request.Context = i18n.Paragraphs(b.paragraphs...)
	if request.Context != "" {
		request.Provenance = &b.provenance
	}
	if request.Text == "" && len(b.attempted) == 0 {
		request.Text = "(mentions you, and says nothing more)"
	}
	return request
}

func (b *requestBuilder) addParagraph(format string, args ...any) {
	b.paragraphs = append(b.paragraphs, fmt.Sprintf(format, args...))
}

// hasRequests reports whether entries hold a request, or a summary of earlier ones.
func hasRequests(entries []transcript.Entry) bool {
	return slices.ContainsFunc(entries, func(entry transcript.Entry) bool { return entry.User != nil || entry.Summary != nil })
}

// expand has the adapter fill in what the message's event left out, as far as it can.
func (e Enricher) expand(ctx context.Context, m chat.Message) chat.Message {
	expander, ok := e.Bot.Adapter.(chat.Expander)
	if !ok {
		return m
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	expanded, err := expander.Expand(ctx, m)
	if err != nil {
		e.Log.Debug("a message could not be expanded in full", zap.Error(err))
	}
	return expanded
}
