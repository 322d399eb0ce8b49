package wecom

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	// handleLifetime is how long WeCom takes replies under a message's request id.
	handleLifetime = 24 * time.Hour
	// welcomeLifetime is how long it takes a welcome under the request id of an opened chat.
	welcomeLifetime = 5 * time.Second
)

// A receiver hands callbacks to the gateway, from one Connect until Disconnect. It outlasts sessions.
type receiver struct {
	adapter *Adapter
	sink    chat.Sink
	// ctx ends when Disconnect stops waiting for the events in the queue.
	ctx   context.Context
	queue platforms.EventQueue
}

// receive queues the work for a callback. It does not block.
func (r *receiver) receive(s *session, frame incomingFrame) {
	if frame.Cmd != cmdMessage && frame.Cmd != cmdEvent {
		return
	}
	r.adapter.metrics.LastEvent.SetToCurrentTime()
	var c callback
	if err := json.Unmarshal(frame.Body, &c); err != nil {
		r.sink.Malformed(fmt.Errorf("%s: %w", frame.Cmd, err))
		return
	}
	if c.Event.Type == "disconnected_event" {
		s.end(errEvicted)
		return
	}
	if c.ID == "" || c.From.UserID == "" || c.chat() == "" {
		r.sink.Malformed(errors.New(frame.Cmd + " lacks an id, a sender or a chat"))
		return
	}
	handle := frame.Headers.RequestID
	err := r.queue.Go(string(c.chat()), func() (after func()) {
		switch {
		case frame.Cmd == cmdMessage:
			r.accept(s, handle, c)
		case c.Event.Type == "enter_chat":
			r.open(s, handle, c)
		case c.Event.Type == "feedback_event":
			r.rate(c)
		case c.Event.Type == "template_card_event":
			return r.press(s, handle, c)
		}
		return nil
	})
	if err != nil {
		r.adapter.committer.Fail(r.adapter.log, "events from WeCom are being lost", err, platforms.SendProblemTTL)
	}
}

func (r *receiver) accept(s *session, handle string, c callback) {
	m := c.message(r.adapter.options.Config.BotName)
	r.adapter.nameFiles(r.ctx, m)
	s.handles.Remember(m, handle, time.Now().Add(handleLifetime))
	r.commit(func(ctx context.Context) error { return r.sink.Accept(ctx, m) })
}

func (r *receiver) open(s *session, handle string, c callback) {
	s.welcomes.Put(c.chat(), handle)
	opening := chat.Opening{ID: c.ID, Chat: c.chat(), Direct: c.direct(), Person: chat.UserID(c.From.UserID)}
	r.commit(func(ctx context.Context) error { return r.sink.Opened(ctx, opening) })
}

// rate reports a press of one of WeCom's own thumbs. The client shows the choice, so the toast is not sent.
func (r *receiver) rate(c callback) {
	feedback := c.Event.Feedback
	rating := map[int]chat.Rating{1: chat.RatedGood, 2: chat.RatedBad}[feedback.Type]
	press := chat.Press{
		Action: feedback.ID.Action(rating), Reason: feedback.reason(), Person: chat.Person{ID: chat.UserID(c.From.UserID)}, Chat: c.chat(),
	}
	r.commit(func(ctx context.Context) error {
		_, err := r.sink.Press(ctx, press)
		return err
	})
}

// commit repeats store until it succeeds, because WeCom will not deliver the event again.
func (r *receiver) commit(store func(context.Context) error) {
	r.adapter.committer.Commit(r.ctx, r.adapter.log, store)
}
