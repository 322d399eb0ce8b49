package dingtalk

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	senderTTL    = 30 * 24 * time.Hour
	toastTimeout = 10 * time.Second
	// handleMargin is how long before its expiry a reply handle is no longer used.
	handleMargin = time.Minute
)

// receiver hands messages to the gateway. Those of one chat go in order, and the rest concurrently.
type receiver struct {
	adapter *Adapter
	sink    chat.Sink
	queue   platforms.EventQueue
	// pressed holds the recent messages that were presses. The gateway recognises a repeated message, but not a repeated press.
	pressed *platforms.Cache[chat.MessageID, bool]
	// senders holds those who have written recently, under the [externalID] of their opaque id.
	senders *platforms.Cache[chat.UserID, chat.Person]
}

func newReceiver(a *Adapter, sink chat.Sink) *receiver {
	return &receiver{
		adapter: a,
		sink:    sink,
		pressed: platforms.NewCache[chat.MessageID, bool](time.Hour),
		senders: platforms.NewCache[chat.UserID, chat.Person](senderTTL),
	}
}

// receive starts to handle a message, and calls acknowledge once the gateway has it.
func (r *receiver) receive(ctx context.Context, data []byte, acknowledge func()) {
	a := r.adapter
	a.metrics.LastEvent.SetToCurrentTime()
	e, err := decodeEvent(data)
	if err != nil {
		if isWithheld(err) {
			a.health.contentWithheld(err)
		} else {
			r.sink.Malformed(err)
		}
		acknowledge()
		return
	}
	a.health.inbound.Clear(a.log)
	m := e.translate()
	r.senders.Put(externalID(e.SenderID), m.Sender)
	r.identifyAuthors(&m)
	a.conversations.Put(m.ID, e.ConversationID)
	a.latest.Put(targetOf(m.ReplyAddress()), m.ReplyAddress())
	a.handles.Remember(m, e.SessionWebhook, time.UnixMilli(e.SessionWebhookExpiredTime).Add(-handleMargin))

	lane := string(m.Chat)
	handle := func() (after func()) {
		committed := a.health.committer.Commit(ctx, a.log, func(ctx context.Context) error { return r.sink.Accept(ctx, m) })
		if committed {
			acknowledge()
		}
		return nil
	}
	if press, ok := pressIn(m); ok && e.MsgType == "text" {
		lane = "presses in " + lane // a press never waits behind messages
		handle = func() (after func()) { return r.press(ctx, m, press, acknowledge) }
	}
	if err := r.queue.Go(lane, handle); err != nil {
		// The queue is full or draining. DingTalk may never deliver this message again, so the read loop waits for it.
		if after := handle(); after != nil {
			after()
		}
	}
}

// identifyAuthors gives their user ids to the people whom m quotes or forwards, as far
// as they have written recently. DingTalk names them only by their opaque ids.
func (r *receiver) identifyAuthors(m *chat.Message) {
	for i, author := range m.Authors {
		if person, known := r.senders.Get(author); known {
			m.Authors[i] = person.ID
		}
	}
	if m.Quoted == nil {
		return
	}
	if person, known := r.senders.Get(m.Quoted.Sender.ID); known {
		m.Quoted.Sender = person
	}
	r.identifyAuthors(m.Quoted)
}

// press hands a press to the gateway, and returns a function that shows the toast, or nil.
func (r *receiver) press(ctx context.Context, m chat.Message, press chat.Press, acknowledge func()) (after func()) {
	if _, repeated := r.pressed.Get(m.ID); repeated {
		acknowledge()
		return nil
	}
	var toast string
	committed := r.adapter.health.committer.Commit(ctx, r.adapter.log, func(ctx context.Context) (err error) {
		toast, err = r.sink.Press(ctx, press)
		return err
	})
	if !committed {
		return nil
	}
	r.pressed.Put(m.ID, true)
	acknowledge()
	return func() { r.showToast(ctx, m.ReplyAddress(), toast) }
}

// showToast answers a press with a message. It uses only the reply handle, so that
// people who are not admitted cannot spend the company's quota of API calls.
func (r *receiver) showToast(ctx context.Context, to chat.Address, toast string) {
	a := r.adapter
	handle := a.handles.Find(to)
	if toast == "" || handle == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, toastTimeout)
	defer cancel()
	err := a.client.awaitChat(ctx, targetOf(to))
	if err == nil {
		err = a.client.reply(ctx, handle, textMessage(toast))
	}
	if err != nil {
		a.log.Warn("the answer to a click was not shown", zap.Error(err))
	}
}
