package wecom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

var errNoClick = errors.New("WeCom changes a card only in answer to a click on it")

// Send makes one attempt to send a part. With pacing, it first waits for the rate limit, holding no worker.
func (a *Adapter) Send(ctx context.Context, part chat.Part) (chat.MessageID, error) {
	stored, err := platforms.DecodeOptional[payload](part.Platform)
	if err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: fmt.Errorf("read a stored part: %w", err)}
	}
	p := decodedPart{part, stored}
	if err := checkUpload(p.File); err != nil {
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	}
	s := a.session.Load()
	if s == nil {
		return "", &chat.SendError{Reason: chat.Unavailable, Err: errNotConnected}
	}
	if p.Replaces != "" {
		return a.sendCardState(ctx, s, p)
	}
	return a.sendMessage(ctx, s, p)
}

// sendCardState changes a card that has just been clicked, and otherwise posts its new state as a new
// message. It drops a state whose buttons are still those of the card, since that only reports progress.
func (a *Adapter) sendCardState(ctx context.Context, s *session, p decodedPart) (chat.MessageID, error) {
	if id := s.updateCard(ctx, p); id != "" {
		return id, nil
	}
	if taskID(p.Edits).hasButtons(p.Card.Buttons) {
		return p.Edits, nil
	}
	parts := cardParts(*p.Card, p.CardKey)
	if len(parts) != 1 {
		return "", &chat.SendError{Reason: chat.Rejected, Err: errNoClick, Replacements: encodeParts(p.Key, p.To, p.Language, parts)}
	}
	p.Text = parts[0].Text
	p.Card = parts[0].Card
	return a.sendMessage(ctx, s, p)
}

func (a *Adapter) sendMessage(ctx context.Context, s *session, p decodedPart) (id chat.MessageID, err error) {
	if err := a.awaitRateLimits(ctx, p); err != nil {
		return "", &chat.SendError{Reason: chat.RateLimited, Err: fmt.Errorf("wait for a turn to send: %w", err)}
	}
	err = a.Pool.Do(ctx, func(ctx context.Context) (err error) {
		id, err = s.deliver(ctx, p)
		return err
	})
	if err != nil {
		return "", a.sendError(ctx, p, err)
	}
	a.sendHealth.RecordSuccess(a.log)
	return id, nil
}

func (a *Adapter) awaitRateLimits(ctx context.Context, p decodedPart) error {
	if err := a.chatPacer.WaitInChat(ctx, string(chatOf(p.To))); err != nil || p.File == nil {
		return err
	}
	return a.uploadPacer.Wait(ctx, "")
}

func (a *Adapter) sendError(ctx context.Context, p decodedPart, err error) *chat.SendError {
	failure := &chat.SendError{Reason: reasonOf(err), Err: err}
	if _, uploading := errors.AsType[uploadError](err); uploading && failure.Reason == chat.Ambiguous {
		failure.Reason = chat.Unavailable
	}
	switch failure.Reason {
	case chat.RateLimited:
		failure.RetryAfter = rateLimitPause
	case chat.Rejected:
		failure.Replacements = encodeParts(p.Key, p.To, p.Language, plainerParts(p, err))
	default:
		if !errors.Is(ctx.Err(), context.Canceled) {
			a.sendHealth.RecordFailure(a.log, "WeCom", err)
		}
	}
	return failure
}

// plainerParts returns what to send in the place of a part that WeCom has rejected, if anything.
func plainerParts(p decodedPart, err error) []decodedPart {
	switch {
	case p.File != nil && mediaType(p) == "image":
		return []decodedPart{{chat.Part{File: p.File}, payload{AsFile: true}}}
	case p.Card != nil:
		return textParts(cardMarkdown(*p.Card), maxTextBytes)
	case codeOf(err) == codeTooLong && len(p.Text) > smallTextBytes:
		return textParts(p.Text, smallTextBytes)
	}
	return nil
}

// deliver sends a part, and returns an id for its message. WeCom gives none, so the id is the adapter's own.
func (s *session) deliver(ctx context.Context, p decodedPart) (chat.MessageID, error) {
	id := chat.MessageID(shortHash(p.Key))
	switch {
	case p.File != nil:
		body, err := s.upload(ctx, p)
		if err != nil {
			return "", uploadError{err}
		}
		return id, s.replyOrPush(ctx, p.To, body)
	case p.Card != nil:
		task := newTaskID(p.CardKey, p.Card.Buttons)
		body := messageBody{Type: "template_card", Card: renderCard(*p.Card, task, p.Language)}
		return chat.MessageID(task), s.replyOrPush(ctx, p.To, body)
	case p.Text == "":
		if preview, open := s.streams.take(p.Stream); open {
			s.finishWithNotice(ctx, preview, emptyPreview)
		}
		return "", nil
	}
	return id, s.sendText(ctx, p)
}

// sendText sends a text as the last frame of a stream where it can, because that frame is safe
// to repeat. A push is not, so the push of an uncertain part says that it may be a repeat.
func (s *session) sendText(ctx context.Context, p decodedPart) error {
	if target, found := s.streamFor(p); found {
		err := s.finishWithText(ctx, target, p)
		if !shouldPushInstead(err) {
			return err
		}
		s.handles.Forget(p.To)
	}
	if s.sendAsWelcome(ctx, p) {
		return nil
	}
	text := p.Text
	if p.Uncertain {
		text = markdown.CloseFence(text) + "\n\n" + platforms.RepeatNote(p.Language)
	}
	return s.push(ctx, p.To, messageBody{Type: "markdown", Markdown: &textContent{text}})
}

// sendAsWelcome tries a text as the answer to a chat that has just been opened.
// That is the only way to reach a person who has never written to the bot.
func (s *session) sendAsWelcome(ctx context.Context, p decodedPart) (sent bool) {
	handle, _ := s.welcomes.Get(p.To.Chat)
	if handle == "" || p.To.ReplyTo != "" || p.Uncertain {
		return false
	}
	s.welcomes.Put(p.To.Chat, "")
	body := messageBody{Type: "text", Text: &textContent{disarmTags(markdown.PlainTextOrSource(p.Text))}}
	return s.call(ctx, request{cmd: cmdWelcome, handle: handle, body: body}) == nil
}

// replyOrPush sends a message by its address's reply handle, and pushes it if there is none or WeCom refuses that.
func (s *session) replyOrPush(ctx context.Context, to chat.Address, body messageBody) error {
	if handle := s.handles.Find(to); handle != "" {
		err := s.call(ctx, request{cmd: cmdReply, handle: handle, body: body})
		if !shouldPushInstead(err) {
			return err
		}
		s.handles.Forget(to)
	}
	return s.push(ctx, to, body)
}

func (s *session) push(ctx context.Context, to chat.Address, body messageBody) error {
	const toPerson, toGroup = 1, 2
	id, direct := strings.CutPrefix(string(chatOf(to)), directPrefix)
	body.ChatID = id
	body.ChatType = toGroup
	if direct {
		body.ChatType = toPerson
	}
	return s.call(ctx, request{cmd: cmdPush, body: body})
}

func chatOf(to chat.Address) chat.ChatID { return cmp.Or(to.Chat, chat.ChatID(directPrefix+to.User)) }
