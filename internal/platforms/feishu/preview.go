package feishu

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
)

const (
	// markAfter is when a turn that shows no card gets the working reaction.
	markAfter = 2 * time.Second
	// silentCardAfter is when a turn with nothing to show gets a card all the same, for its Stop button.
	silentCardAfter = 6 * time.Second
	// maxMishaps is how many cards of one turn Feishu may close or lose before the turn does without.
	maxMishaps = 3
	// previewWait is the longest that a preview queues behind answers.
	previewWait = 20 * time.Millisecond
)

// preview is one turn's live card and working reaction. It only ever shows
// things: the outbox finishes or removes them, from the trace saved beforehand.
//
// Its clock is the frames' elapsed time.
type preview struct {
	adapter *Adapter
	options chat.PreviewOptions
	saved   trace

	sequence int  // the last that was used on the card
	inChat   bool // the card is known to be there
	shown    view
	due      time.Duration // no card call is made before this
	failures int           // in a row
	mishaps  int
	marked   bool // the reaction has had its one try
}

// Preview returns a turn's live view, which carries on from any saved state.
func (a *Adapter) Preview(o chat.PreviewOptions) chat.Preview {
	p := &preview{adapter: a, options: o, saved: traceOf(o.State)}
	p.marked = p.saved.Mark != nil
	if k := p.saved.Card; k != nil {
		p.sequence, p.inChat = k.Reserved, k.Message != ""
	}
	return p
}

// Show brings the card up to date if a frame is due and can be afforded.
func (p *preview) Show(ctx context.Context, f chat.Frame) error {
	if p.adapter.client.breaker.strained() {
		return nil
	}
	var err error
	if p.options.Streaming && f.Elapsed >= p.due {
		if err = p.drawCard(ctx, f); err != nil {
			p.failures++
			p.due = f.Elapsed + outbound.Backoff{First: time.Second, Max: time.Minute}.After(p.failures)
		} else {
			p.failures = 0
		}
	}
	if !p.inChat && f.Elapsed >= markAfter {
		err = errors.Join(err, p.addMark(ctx))
	}
	return err
}

func (p *preview) save(ctx context.Context, t trace) error {
	if err := p.options.Save(ctx, chat.PreviewState(encode(t))); err != nil {
		return fmt.Errorf("save a preview's state: %w", err)
	}
	p.saved = t
	return nil
}

func (p *preview) saveCard(ctx context.Context, k *liveCard) error {
	return p.save(ctx, trace{Mark: p.saved.Mark, Card: k})
}

// afford takes one call of kind op from the previews' allowance, if there is one.
func (p *preview) afford(op operation) bool {
	a := p.adapter
	return a.client.breaker.barred(op) == nil && !a.client.breaker.strained() && (a.previewPace == nil || a.previewPace.Allow())
}

func (p *preview) addMark(ctx context.Context) error {
	on := p.options.To.ReplyTo
	if p.marked || on == "" || !p.adapter.client.config.WorkingReaction || !p.afford(opReact) {
		return nil
	}
	if err := p.save(ctx, trace{Mark: &mark{Message: on}, Card: p.saved.Card}); err != nil {
		return err
	}
	p.marked = true
	id, err := p.adapter.client.addMark(ctx, on)
	switch {
	case err == nil:
		return p.save(ctx, trace{Mark: &mark{Message: on, ID: id}, Card: p.saved.Card})
	case classify(opReact, err).reason == chat.Ambiguous:
		return err
	default:
		return errors.Join(err, p.save(ctx, trace{Card: p.saved.Card}))
	}
}

func (p *preview) drawCard(ctx context.Context, f chat.Frame) error {
	switch k := p.saved.Card; {
	case k == nil:
		return p.open(ctx, f)
	case k.Retired || time.Since(k.Opened) > rolloverAge:
		if err := p.retire(ctx, *k); err != nil {
			return err
		}
		return p.open(ctx, f)
	case !p.inChat:
		return p.send(ctx, *k)
	default:
		return p.update(ctx, *k, f)
	}
}

func (p *preview) open(ctx context.Context, f chat.Frame) error {
	worthShowing := !blank(f.Text) || f.Tool != "" || f.Elapsed >= silentCardAfter
	if !worthShowing || p.mishaps >= maxMishaps || !p.afford(opCardCreate) || !p.chatHasRoom(ctx) {
		return nil
	}
	v, opened := p.shown.next(f, p.options.Language), time.Now()
	id, err := p.adapter.client.createCard(ctx, streamingCard(v.text, v.status, p.options.Stop))
	if err != nil {
		if ifPassing(opCardCreate, err) == nil {
			p.mishaps++
		}
		return err
	}
	k := liveCard{ID: id, To: p.options.To, Opened: opened, Reserved: sequenceBlock}
	if err := p.saveCard(ctx, &k); err != nil {
		return err
	}
	p.sequence, p.shown, p.due = 0, v, f.Elapsed+frameGap(f.Elapsed)
	err = p.send(ctx, k)
	if !p.inChat && classify(opSend, err).reason != chat.Ambiguous { // it never appeared, so nothing is left to remove
		p.mishaps++
		return errors.Join(err, p.saveCard(ctx, nil))
	}
	return err
}

// chatHasRoom takes a turn to send a message, unless answers are waiting for theirs.
func (p *preview) chatHasRoom(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, previewWait)
	defer cancel()
	return p.adapter.pace(ctx, operationFor(p.options.To), p.options.To) == nil
}

func (p *preview) send(ctx context.Context, k liveCard) (err error) {
	if k.Message, err = p.adapter.client.showCard(ctx, k); err != nil {
		return err
	}
	p.inChat = true
	return p.saveCard(ctx, &k)
}

// retire takes a card away before another shows the same text.
func (p *preview) retire(ctx context.Context, k liveCard) error {
	if !k.Retired {
		k.Retired = true
		if err := p.saveCard(ctx, &k); err != nil {
			return err
		}
	}
	if err := p.adapter.client.removeCard(ctx, k); err != nil {
		return err
	}
	p.inChat = false
	return p.saveCard(ctx, nil)
}

// update writes the elements that differ from what the card shows.
func (p *preview) update(ctx context.Context, k liveCard, f chat.Frame) error {
	v := p.shown.next(f, p.options.Language)
	for _, e := range []struct {
		id, wanted string
		shown      *string
	}{{statusElement, v.status, &p.shown.status}, {textElement, v.text, &p.shown.text}} {
		if e.wanted == *e.shown {
			continue
		}
		if !p.afford(opCardStream) {
			return nil
		}
		p.due = f.Elapsed + frameGap(f.Elapsed)
		if err := p.write(ctx, &k, e.id, e.wanted); err != nil {
			return err
		}
		*e.shown = e.wanted
	}
	p.shown = v
	return nil
}

func (p *preview) write(ctx context.Context, k *liveCard, elementID, text string) error {
	if p.sequence >= k.Reserved {
		k.Reserved = p.sequence + sequenceBlock
		if err := p.saveCard(ctx, new(*k)); err != nil {
			return err
		}
	}
	p.sequence++
	err := p.adapter.client.streamText(ctx, k.ID, elementID, p.sequence, text)
	if err == nil {
		return nil
	}
	p.shown = view{} // the write may have been applied
	switch r := classify(opCardStream, err).remedy; {
	case r == raiseSequence && p.failures < maxRaises:
		p.sequence = k.Reserved
	case r == raiseSequence || r == replaceCard:
		p.mishaps++
		return errors.Join(err, p.retire(ctx, *k))
	}
	return err
}
