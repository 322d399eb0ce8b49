package slack

import (
	"slices"
	"time"
)

// Ack is the outcome of one delivery attempt.
type Ack struct {
	OK   bool // false if no acknowledgement came in time, or no socket was open
	Took time.Duration
}

// Event is one event on its way to one app.
type Event struct {
	ID string

	app     *App
	acks    []Ack
	settled chan struct{}
}

// Acks lists the finished attempts.
func (e *Event) Acks() []Ack {
	e.app.server.mu.Lock()
	defer e.app.server.mu.Unlock()
	return slices.Clone(e.acks)
}

// Acked reports whether an attempt was acknowledged.
func (e *Event) Acked() bool { return slices.ContainsFunc(e.Acks(), func(a Ack) bool { return a.OK }) }

// Settled is closed once the event is acknowledged or out of redeliveries.
func (e *Event) Settled() <-chan struct{} { return e.settled }

// Publish sends the app an event of the Events API, which need not be valid.
func (a *App) Publish(event map[string]any) *Event {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	return a.publish(event)
}

// Shortcut has a person choose one of the app's global shortcuts.
func (a *App) Shortcut(user, callbackID string) *Event {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	return a.deliver(newID("I"), "interactive", nil, object{
		"type": "shortcut", "callback_id": callbackID, "action_ts": a.server.nextTS(), "trigger_id": newID(""),
		"team": object{"id": teamID}, "user": object{"id": a.server.addPerson(user), "username": user, "team_id": teamID},
	})
}

func (a *App) publish(event object) *Event {
	id := newID("Ev")
	return a.deliver(id, "events_api", a.clock.Retries, object{
		"type": "event_callback", "team_id": teamID, "api_app_id": a.ID, "event": event,
		"event_id": id, "event_time": time.Now().Unix(),
		"authorizations": []object{{"team_id": teamID, "user_id": a.BotUserID, "is_bot": true}},
	})
}

// deliver makes the first attempt at once, so that events are sent in order. Redeliveries run in the background.
func (a *App) deliver(id, kind string, retries []time.Duration, payload object) *Event {
	s := a.server
	e := &Event{ID: id, app: a, settled: make(chan struct{})}
	await := a.attempt(e, kind, payload)
	s.spawn(func() {
		defer close(e.settled)
		for retry := 0; ; retry++ {
			acked := await()
			if acked || retry == len(retries) {
				return
			}
			if !s.sleep(retries[retry]) {
				return
			}
			s.mu.Lock()
			await = a.attempt(e, kind, payload)
			s.mu.Unlock()
		}
	})
	return e
}

// attempt writes an envelope to one of the app's sockets. await waits for the acknowledgement,
// and must be called without the lock.
func (a *App) attempt(e *Event, kind string, payload object) (await func() bool) {
	envelope := newID("")
	acked := make(chan struct{})
	began := time.Now()
	var timeout time.Duration
	if len(a.sockets) > 0 {
		frame := object{
			"type": kind, "envelope_id": envelope, "payload": payload,
			"accepts_response_payload": false, "retry_attempt": len(e.acks),
		}
		if len(e.acks) > 0 {
			frame["retry_reason"] = "timeout"
		}
		a.deliveries++
		a.pending[envelope] = acked
		timeout = a.clock.AckTimeout
		a.sockets[a.deliveries%len(a.sockets)].send(frame)
	}
	return func() (ok bool) {
		select {
		case <-acked:
			ok = true
		case <-time.After(timeout):
		case <-a.server.done:
		}
		a.server.mu.Lock()
		defer a.server.mu.Unlock()
		delete(a.pending, envelope)
		e.acks = append(e.acks, Ack{OK: ok, Took: time.Since(began)})
		return ok
	}
}

func (a *App) acknowledge(envelope string) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	if acked := a.pending[envelope]; acked != nil {
		close(acked)
		delete(a.pending, envelope)
	}
}

// announce sends a message's events to the chat's apps, including its author. A mention
// outside a direct chat is sent twice: as an app_mention event and as a message event.
func (c *Chat) announce(m *message) (events []*Event) {
	for _, app := range c.apps {
		if !c.direct && app.hasScope("app_mentions:read") && slices.Contains(m.Notified, app.BotUserID) {
			mention := m.toJSON(false)
			mention["type"] = "app_mention"
			mention["channel"] = c.ID
			mention["event_ts"] = m.ID
			events = append(events, app.publish(mention))
		}
		if app.hasScope(c.historyScope()) {
			events = append(events, app.publish(c.messageEvent(m.toJSON(false))))
		}
	}
	return events
}

func (c *Chat) messageEvent(event object) object {
	event["type"] = "message"
	event["channel"] = c.ID
	event["event_ts"] = event["ts"]
	event["channel_type"] = "channel"
	if c.direct {
		event["channel_type"] = "im"
	}
	return event
}

// broadcast sends an event to those of the chat's apps that have a scope.
func (c *Chat) broadcast(scope string, event object) (events []*Event) {
	for _, app := range c.apps {
		if app.hasScope(scope) {
			events = append(events, app.publish(event))
		}
	}
	return events
}
