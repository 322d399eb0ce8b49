package feishu

import (
	"context"
	"errors"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
	"gatewayd/internal/platforms/feishu/api"
)

const (
	// reactionAfter is when a turn that shows no card gets the working reaction.
	reactionAfter = 2 * time.Second
	// silentCardAfter is when a turn with nothing to show gets a card anyway, so that it has a Stop button.
	silentCardAfter = 6 * time.Second
	// maxLostCards is how many of one turn's cards may be refused, closed or lost before the turn goes on without a card.
	maxLostCards = 3
	// previewWait is the longest that a preview waits for the rate limits, which it shares with answers.
	previewWait = 20 * time.Millisecond
)

// preview shows one turn's live card and working reaction. It saves its state before each
// call that shows something, and the outbox later finishes or removes what that state names.
//
// A preview measures time by [chat.Frame.Elapsed].
type preview struct {
	adapter *Adapter
	options chat.PreviewOptions
	saved   previewState

	sequence      int  // the last sequence number used on the card
	inChat        bool // the card is known to be in the chat
	shown         cardView
	pager         markdown.Pager
	due           time.Duration // no card call is made before this
	failures      int           // failed frames in a row
	lostCards     int
	reactionTried bool // adding the reaction has been tried, which happens only once
}

// Preview returns a turn's preview, which continues from any saved state.
func (a *Adapter) Preview(o chat.PreviewOptions) chat.Preview {
	if _, ok := documentOf(o.To.Chat); ok {
		return noPreview{}
	}
	p := &preview{adapter: a, options: o, saved: decodePreviewState(o.State), pager: newPager()}
	p.reactionTried = p.saved.Reaction != nil
	if card := p.saved.Card; card != nil {
		p.sequence = card.Reserved
		p.inChat = card.Message != ""
	}
	return p
}

// Show updates the card if a frame is due and the rate limits leave room for it.
// A slow turn that has no card gets the working reaction.
func (p *preview) Show(ctx context.Context, f chat.Frame) error {
	if p.adapter.client.Throttled() {
		return nil
	}
	var cardErr, reactionErr error
	if p.options.Streaming && f.Elapsed >= p.due {
		cardErr = p.drawCard(ctx, f)
		if cardErr != nil {
			p.failures++
			p.due = f.Elapsed + outbound.Backoff{First: time.Second, Max: time.Minute}.After(p.failures)
		} else {
			p.failures = 0
		}
	}
	if !p.inChat && f.Elapsed >= reactionAfter {
		reactionErr = p.addReaction(ctx)
	}
	return errors.Join(cardErr, reactionErr)
}

func (p *preview) save(ctx context.Context, state previewState) error {
	if err := platforms.SavePreviewState(ctx, p.options, state); err != nil {
		return err
	}
	p.saved = state
	return nil
}

func (p *preview) saveCard(ctx context.Context, card *liveCard) error {
	return p.save(ctx, previewState{Reaction: p.saved.Reaction, Card: card})
}

// reserveCall reports whether a preview may make a call of kind op now. If so, it counts the call against the previews' rate limit.
func (p *preview) reserveCall(op api.Operation) bool {
	a := p.adapter
	if a.client.MissingScope(op) != nil || a.client.Throttled() {
		return false
	}
	return a.previewLimiter == nil || a.previewLimiter.Allow()
}

func (p *preview) addReaction(ctx context.Context) error {
	message := p.options.To.ReplyTo
	if p.reactionTried || message == "" || !p.adapter.config.WorkingReaction {
		return nil
	}
	allowed := p.reserveCall(api.OpReact)
	if !allowed {
		return nil
	}
	if err := p.save(ctx, previewState{Reaction: &workingReaction{Message: message}, Card: p.saved.Card}); err != nil {
		return err
	}
	p.reactionTried = true
	id, err := p.adapter.client.addReaction(ctx, message)
	switch {
	case err == nil:
		return p.save(ctx, previewState{Reaction: &workingReaction{Message: message, ID: id}, Card: p.saved.Card})
	case api.Classify(api.OpReact, err).Reason == chat.Ambiguous:
		return err // the reaction may be there, so it stays in the saved state
	default:
		undoErr := p.save(ctx, previewState{Card: p.saved.Card}) // the reaction was not added, so there is nothing to remove
		return errors.Join(err, undoErr)
	}
}

func (p *preview) drawCard(ctx context.Context, f chat.Frame) error {
	card := p.saved.Card
	switch {
	case card == nil:
		return p.open(ctx, f)
	case card.Removing || time.Since(card.Opened) > rolloverAge:
		if err := p.removeCard(ctx, *card); err != nil {
			return err
		}
		return p.open(ctx, f)
	case !p.inChat:
		return p.send(ctx, *card)
	default:
		return p.update(ctx, *card, f)
	}
}

// open creates a card and sends it, once there is something to show.
func (p *preview) open(ctx context.Context, f chat.Frame) error {
	worthShowing := !isBlank(f.Text) || f.Tool != "" || f.Elapsed >= silentCardAfter
	if !worthShowing || p.lostCards >= maxLostCards {
		return nil
	}
	allowed := p.reserveCall(api.OpCardCreate) && p.reserveMessage(ctx)
	if !allowed {
		return nil
	}
	v := cardView{source: f.Text, text: lastPage(&p.pager, f.Text), status: statusLine(f, p.options.Language)}
	opened := time.Now()
	id, err := p.adapter.client.createCard(ctx, streamingCard(v.text, v.status, p.options.Stop))
	if err != nil {
		if api.IfTemporary(api.OpCardCreate, err) == nil {
			p.lostCards++
		}
		return err
	}
	card := liveCard{ID: id, To: p.options.To, Opened: opened, Reserved: sequenceBlock}
	if err := p.saveCard(ctx, &card); err != nil {
		return err
	}
	p.sequence = 0
	p.shown = v
	p.due = f.Elapsed + frameInterval(f.Elapsed)
	err = p.send(ctx, card)
	if !p.inChat && api.Classify(api.OpSend, err).Reason != chat.Ambiguous { // the card never appeared, so there is nothing to remove
		p.lostCards++
		undoErr := p.saveCard(ctx, nil)
		return errors.Join(err, undoErr)
	}
	return err
}

// reserveMessage counts one message against the rate limits and reports true, unless answers are already waiting for those limits.
func (p *preview) reserveMessage(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, previewWait)
	defer cancel()
	return p.adapter.pace(ctx, operationFor(p.options.To), p.options.To) == nil
}

func (p *preview) send(ctx context.Context, card liveCard) error {
	id, err := p.adapter.client.showCard(ctx, card)
	if err != nil {
		return err
	}
	card.Message = id
	p.inChat = true
	return p.saveCard(ctx, &card)
}

// removeCard removes a card, so that another can show the same text.
func (p *preview) removeCard(ctx context.Context, card liveCard) error {
	if !card.Removing {
		card.Removing = true
		if err := p.saveCard(ctx, &card); err != nil {
			return err
		}
	}
	if err := p.adapter.client.removeCard(ctx, card); err != nil {
		return err
	}
	p.inChat = false
	return p.saveCard(ctx, nil)
}

// update writes the elements that differ from what the card shows. It reads the text only once it may make the call.
func (p *preview) update(ctx context.Context, card liveCard, f chat.Frame) error {
	if status := statusLine(f, p.options.Language); status != p.shown.status {
		if !p.reserveFrame(f) {
			return nil
		}
		if err := p.write(ctx, &card, statusElement, status); err != nil {
			return err
		}
		p.shown.status = status
	}
	unchanged := p.shown.text != "" && p.shown.source == f.Text
	if unchanged || !p.reserveFrame(f) {
		return nil
	}
	text := lastPage(&p.pager, f.Text)
	if text != p.shown.text {
		if err := p.write(ctx, &card, textElement, text); err != nil {
			return err
		}
	}
	p.shown.source = f.Text
	p.shown.text = text
	return nil
}

// reserveFrame reports whether the card may be written to now. If so, it sets when the next frame is due.
func (p *preview) reserveFrame(f chat.Frame) bool {
	allowed := p.reserveCall(api.OpCardStream)
	if allowed {
		p.due = f.Elapsed + frameInterval(f.Elapsed)
	}
	return allowed
}

// write sets the text of one element. It saves a new block of sequence numbers first if the last is used up.
func (p *preview) write(ctx context.Context, card *liveCard, elementID, text string) error {
	if p.sequence >= card.Reserved {
		card.Reserved = p.sequence + sequenceBlock
		if err := p.saveCard(ctx, new(*card)); err != nil {
			return err
		}
	}
	p.sequence++
	err := p.adapter.client.streamText(ctx, card.ID, elementID, p.sequence, text)
	if err == nil {
		return nil
	}
	p.shown = cardView{} // the write may have been applied, so what the card shows is unknown
	remedy := api.Classify(api.OpCardStream, err).Remedy
	switch {
	case remedy == api.RaiseSequence && p.failures < maxSequenceRaises:
		p.sequence = card.Reserved
	case remedy == api.RaiseSequence || remedy == api.ReplaceCard:
		p.lostCards++
		removeErr := p.removeCard(ctx, *card)
		return errors.Join(err, removeErr)
	}
	return err
}
