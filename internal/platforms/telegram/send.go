package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

// pacers keep a bot within a set of rates. The zero value never waits.
type pacers struct{ direct, group, all *platforms.Pacer }

// sendPacers returns rates within Telegram's limits: one message a second in a chat, with
// short bursts, 20 a minute in a group, and 30 a second in all.
func sendPacers() pacers {
	perChat := platforms.Rate{PerSecond: 1, Burst: 2}
	return pacers{
		direct: platforms.NewPacer(perChat),
		group:  platforms.NewPacer(platforms.Rate{PerSecond: 0.25, Burst: 4}, perChat),
		all:    platforms.NewPacer(platforms.Rate{PerSecond: 25, Burst: 3}),
	}
}

func (p pacers) wait(ctx context.Context, at location) error {
	perChat := p.direct
	if at.chat < 0 {
		perChat = p.group
	}
	if err := perChat.WaitInChat(ctx, formatID[string](at.chat)); err != nil {
		return err
	}
	return p.all.Wait(ctx, "")
}

// Send makes one attempt to send a part. With pacing, it first waits for the rate limit, holding no worker.
func (a *Adapter) Send(ctx context.Context, part chat.Part) (chat.MessageID, error) {
	p, err := decodePart(part)
	if err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	}
	at, err := locationOf(part.To)
	if err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	}
	if err := checkUpload(part.File); err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	}
	if err := a.pace.wait(ctx, at); err != nil {
		return "", &chat.SendError{Reason: chat.RateLimited, Err: fmt.Errorf("wait for a turn to send: %w", err)}
	}
	number, err := a.deliver(ctx, at, p)
	if err != nil {
		return "", a.sendError(ctx, p, asCallError(err))
	}
	a.health.sent()
	if number == 0 {
		return "", nil
	}
	return messageID(at.chat, number), nil
}

func (a *Adapter) sendError(ctx context.Context, p decodedPart, failure *callError) *chat.SendError {
	if !errors.Is(ctx.Err(), context.Canceled) {
		a.health.sendFailed(failure)
	}
	err := &chat.SendError{Reason: failure.reason(), RetryAfter: failure.retryAfter, Err: failure}
	if err.Reason == chat.Rejected {
		err.Replacements = fallbackParts(p, failure)
	}
	return err
}

// deliver sends p, and returns the number of the message that shows it, or 0 for a deletion.
//
// Edits and deletions are safe to repeat. A new message is not, and a bot cannot read a chat
// to see whether one arrived. So an uncertain message is sent again, with a note that says so.
func (a *Adapter) deliver(ctx context.Context, at location, p decodedPart) (int, error) {
	existing := at.numberOf(cmp.Or(p.Edits, p.Preview))
	buttons := append(p.Thumbs.Buttons(), p.Buttons...)
	var note string
	if p.Uncertain {
		note = platforms.RepeatNote(p.Language)
	}
	switch {
	case p.File != nil:
		return a.client.upload(ctx, at, p.File, p.Plain, note)
	case p.Text == "":
		return 0, a.client.remove(ctx, at, existing)
	case existing != 0:
		return existing, a.client.edit(ctx, at, existing, p.styledText(), buttons)
	default:
		return a.client.post(ctx, at, p.styledText().withFootnote(note), buttons)
	}
}

func (s styledText) withFootnote(note string) styledText {
	if note != "" && len(s) > 0 {
		s.add("\n\n", style{})
	}
	s.add(note, style{italic: true})
	return s
}

// noLinkPreview keeps Telegram from fetching an address that a model wrote, which could leak data.
func noLinkPreview() *models.LinkPreviewOptions {
	return &models.LinkPreviewOptions{IsDisabled: new(true)}
}

func (c *client) post(ctx context.Context, at location, content styledText, buttons []chat.Button) (int, error) {
	text, entities := content.textAndEntities()
	var sent models.MessageID
	err := c.call(ctx, jsonRequest(sendMessage, bot.SendMessageParams{
		ChatID: at.chat, MessageThreadID: at.thread, ReplyParameters: at.replyParameters(),
		Text: text, Entities: entities, ReplyMarkup: keyboard(buttons), LinkPreviewOptions: noLinkPreview(),
	}, &sent))
	return sent.ID, err
}

func (c *client) edit(ctx context.Context, at location, number int, content styledText, buttons []chat.Button) error {
	text, entities := content.textAndEntities()
	err := c.call(ctx, jsonRequest(editMessageText, bot.EditMessageTextParams{
		ChatID: at.chat, MessageID: number,
		Text: text, Entities: entities, ReplyMarkup: keyboard(buttons), LinkPreviewOptions: noLinkPreview(),
	}, nil))
	if err != nil && asCallError(err).textContains("message is not modified") {
		return nil
	}
	return err
}

func (c *client) remove(ctx context.Context, at location, number int) error {
	if number == 0 { // the message belongs to the group that this supergroup replaced
		return nil
	}
	err := c.call(ctx, jsonRequest(deleteMessage, bot.DeleteMessageParams{ChatID: at.chat, MessageID: number}, nil))
	if err != nil && asCallError(err).textContains("message to delete not found") {
		return nil
	}
	return err
}
