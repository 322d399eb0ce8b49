package enrich

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/people"
)

// maxQuoteLength is how many characters of a quoted message are shown.
const maxQuoteLength = 8000

// addQuote adds the message with the given id, to which m refers, with its attachments.
func (b *requestBuilder) addQuote(ctx context.Context, heading string, m chat.Message, id chat.MessageID) {
	quoted, err := b.fetchQuoted(ctx, m, id)
	if err != nil {
		b.Log.Warn("cannot read a quoted message", zap.Error(err))
		b.addParagraph("[%s: a message that could not be read]", heading)
		return
	}
	b.addAuthorsOf(quoted)
	b.addParagraph("[%s]\n%s", heading, formatQuote("", quoted))
	b.addAttachments(ctx, quoted.Sender.ID, quoted.Attachments)
}

// addAuthorsOf records that the request quotes a message's sender, and everyone whose words that message repeats.
func (b *requestBuilder) addAuthorsOf(m chat.Message) {
	b.provenance.AddQuoted(string(m.Sender.ID))
	for _, author := range m.Authors {
		b.provenance.AddQuoted(string(author))
	}
}

// fetchQuoted returns a quoted message. It reads the bot's own messages
// from the store, because the platform returns those without their formatting.
func (b *requestBuilder) fetchQuoted(ctx context.Context, m chat.Message, id chat.MessageID) (chat.Message, error) {
	sent, err := b.Store.Read(ctx).SentMessage(b.Bot.Name, id)
	isOwn := err == nil
	self := chat.Person{Name: "You"}
	if isOwn && sent.Text != "" {
		return chat.Message{Sender: self, Text: sent.Text}, nil
	}
	quoted, err := b.quotedOnPlatform(ctx, m, id)
	if isOwn { // an erasure has blanked the stored copy, and the next one must know whose words these are
		quoted.Sender = self
	}
	return quoted, err
}

// quotedOnPlatform returns the copy of a quoted message that came with m, or else fetches the message.
func (b *requestBuilder) quotedOnPlatform(ctx context.Context, m chat.Message, id chat.MessageID) (chat.Message, error) {
	if m.Quoted != nil && m.Quoted.ID == id {
		return *m.Quoted, nil
	}
	fetcher, ok := b.Bot.Adapter.(chat.Fetcher)
	if !ok {
		return chat.Message{}, errors.ErrUnsupported
	}
	fetchCtx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	quoted, err := fetcher.Fetch(fetchCtx, m.Chat, id)
	if err != nil {
		return chat.Message{}, err
	}
	return b.expand(ctx, b.lookUpNamesIn(ctx, quoted).fill(quoted)), nil
}

// formatQuote marks every line of a message as quoted, so that none of them can pass for the request itself.
// The prefix goes before the sender's name.
func formatQuote(prefix string, m chat.Message) string {
	text := cmp.Or(m.Text, "(no text)")
	if runes := []rune(text); len(runes) > maxQuoteLength {
		text = string(runes[:maxQuoteLength]) + "… (the rest is left out)"
	}
	sender := cmp.Or(people.CleanName(m.Sender.Name), string(m.Sender.ID))
	return "> " + strings.ReplaceAll(prefix+sender+": "+text, "\n", "\n> ")
}
