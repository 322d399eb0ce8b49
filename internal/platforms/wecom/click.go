package wecom

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

// doubleClickWithin is the time in which a second click by one person on one button is dropped. WeCom reports both.
const doubleClickWithin = 500 * time.Millisecond

// A click is a press that WeCom still takes an answer to. That answer is the only way to change a card.
type click struct {
	handle string
	press  chat.Press
	// answered is closed once the card shows its next state.
	answered chan struct{}
}

func (c *click) taskID() taskID { return taskID(c.press.Message) }

// openClicks holds the clicks that wait for their card's next state. The zero value is empty.
type openClicks struct {
	mu     sync.Mutex
	clicks []*click
	recent *platforms.Cache[chat.Press, bool]
}

// add notes a click, and reports false if it is the second of a double click.
func (o *openClicks) add(c *click) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.recent == nil {
		o.recent = platforms.NewCache[chat.Press, bool](doubleClickWithin)
	}
	if _, repeated := o.recent.Get(c.press); repeated {
		return false
	}
	o.recent.Put(c.press, true)
	o.clicks = append(o.clicks, c)
	return true
}

// takeLatest removes and returns the latest click on a card, or nil.
func (o *openClicks) takeLatest(cardKey string) *click {
	card := shortHash(cardKey)
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, c := range slices.Backward(o.clicks) {
		if c.taskID().card() == card {
			o.clicks = slices.Delete(o.clicks, i, i+1)
			return c
		}
	}
	return nil
}

// remove reports whether the click was still waiting.
func (o *openClicks) remove(c *click) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	waiting := slices.Contains(o.clicks, c)
	o.clicks = slices.DeleteFunc(o.clicks, func(other *click) bool { return other == c })
	return waiting
}

// press hands a click to the gateway. WeCom has no toasts, so unless the
// card changes in answer to the click, the returned function sends the toast as a message.
func (r *receiver) press(s *session, handle string, c callback) (after func()) {
	event := cmp.Or(c.Event.Click, c.Event.clickEvent)
	clicked := &click{handle: handle, answered: make(chan struct{}), press: chat.Press{
		Action: event.Key, Person: chat.Person{ID: chat.UserID(c.From.UserID)}, Chat: c.chat(), Message: chat.MessageID(event.TaskID),
	}}
	if first := s.clicks.add(clicked); !first {
		return nil
	}
	var toast string
	r.commit(func(ctx context.Context) (err error) {
		toast, err = r.sink.Press(ctx, clicked.press)
		return err
	})
	return func() {
		select {
		case <-clicked.answered:
		case <-s.ctx.Done():
		case <-time.After(r.adapter.timing.click):
		}
		if unanswered := s.clicks.remove(clicked); unanswered {
			r.sendToast(c, toast)
		}
	}
}

// sendToast makes one attempt. Like a preview, a toast gives way to replies.
func (r *receiver) sendToast(c callback, toast string) {
	ctx, cancel := context.WithTimeout(chat.WithPriority(r.ctx, chat.PreviewPriority), r.adapter.timing.answer)
	defer cancel()
	for _, part := range r.adapter.Split(chat.Reply{Key: "toast/" + c.ID, To: chat.Address{Chat: c.chat()}, Text: markdown.Escape(toast)}) {
		if _, err := r.adapter.Send(ctx, part); err != nil {
			r.adapter.log.Debug("a toast was not sent", zap.Error(err))
		}
	}
}

// updateCard shows a card's next state in answer to a click on it. It returns the card's id, or "" if it has not shown the state.
func (s *session) updateCard(ctx context.Context, p decodedPart) chat.MessageID {
	clicked := s.clicks.takeLatest(p.CardKey)
	if clicked == nil {
		return ""
	}
	defer close(clicked.answered)
	actions, links := splitButtons(*p.Card)
	if len(actions) > maxButtons || (len(links) > 0 && !fitsOneCard(*p.Card)) { // a link needs the words that go with it
		return ""
	}
	update := struct {
		Type string        `json:"response_type"`
		Card *templateCard `json:"template_card"`
	}{"update_template_card", renderCard(*p.Card, clicked.taskID(), p.Language)}
	if err := s.call(ctx, request{cmd: cmdUpdateCard, handle: clicked.handle, body: update}); err != nil {
		s.adapter.log.Debug("a card was not updated", zap.Error(err))
		return ""
	}
	return clicked.press.Message
}
