package slack

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	// lookBack is how far back the history is searched for a part. It is a little longer than the outbox retries a reply.
	lookBack = 25 * time.Hour
	// These delays follow a call of unknown outcome, so that its message is in the history before the search.
	postSearchDelay  = time.Second
	shareSearchDelay = 5 * time.Second
)

// Send makes one attempt to send a part. With pacing, it first waits for the rate limit, holding no worker.
func (a *Adapter) Send(ctx context.Context, p chat.Part) (chat.MessageID, error) {
	f, err := platforms.DecodeOptional[partFormat](p.Platform)
	if err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: fmt.Errorf("decode a stored part: %w", err)}
	}
	if p.File != nil && p.File.Content.Size() == 0 {
		return "", &chat.SendError{Reason: chat.Rejected, Err: errors.New("an empty file cannot be sent to Slack")}
	}
	id, err := a.attempt(ctx, p, f)
	if err == nil {
		if id != "" {
			a.health.sent()
		}
		return id, nil
	}
	if busy, ok := errors.AsType[*chat.BusyError](err); ok {
		return "", &chat.SendError{Reason: chat.RateLimited, Err: busy}
	}
	d := classify(err)
	// A file that is permanently rejected is no sign that the bot's other replies will fail.
	fileRejected := p.File != nil && d.reason == chat.Rejected
	if !fileRejected && !errors.Is(ctx.Err(), context.Canceled) {
		a.health.sendFailed(d, err)
	}
	if d.reason == chat.Ambiguous && p.File != nil {
		d.retryAfter = shareSearchDelay
	} else if d.reason == chat.Ambiguous {
		d.retryAfter = postSearchDelay
	}
	return "", &chat.SendError{Reason: d.reason, RetryAfter: d.retryAfter, Replacements: fallbackParts(p, f, d.remedy), Err: err}
}

func (a *Adapter) attempt(ctx context.Context, p chat.Part, f partFormat) (chat.MessageID, error) {
	if f.Clear != "" {
		return "", a.clearPreview(ctx, f.Clear)
	}
	if p.Edits != "" { // an edit is safe to repeat
		channel, ts := splitMessageID(p.Edits)
		return p.Edits, a.client.update(ctx, channel, ts, f.content(p))
	}
	to, err := a.directory.locationOf(ctx, p.To)
	if err != nil {
		return "", err
	}
	ts, err := a.sendOnce(ctx, to, p, f)
	if ts == "" {
		return "", err
	}
	return messageID(to.Channel, ts), err
}

// sendOnce sends a part, unless the history shows that an earlier attempt did.
func (a *Adapter) sendOnce(ctx context.Context, to location, p chat.Part, f partFormat) (ts string, err error) {
	if p.Uncertain {
		since := time.Now().Add(-lookBack)
		if channel, question := splitMessageID(p.To.ReplyTo); channel == to.Channel && timeOf(question).After(since) {
			since = timeOf(question)
		}
		if ts, err := a.findByKey(ctx, to, since, p.Key); ts != "" || err != nil {
			return ts, err
		}
	}
	if p.File != nil {
		return a.client.sendFile(ctx, to, p.Key, p.File)
	}
	return a.client.post(ctx, to, p.Key, f.content(p))
}

func (f partFormat) content(p chat.Part) content {
	switch {
	case f.Card != nil:
		return cardContent(*f.Card, f.Plain)
	case f.Plain:
		return content{text: p.Text}
	}
	c := textContent(p.Text)
	insertMentions(c.blocks, p.Mentions)
	if len(c.blocks) > 0 { // with only the thumbs' block, Slack would not show the text
		c.blocks = append(c.blocks, buttonRows(p.Thumbs.Buttons()...)...)
	}
	return c
}
