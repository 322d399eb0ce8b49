package feishu

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gatewayd/internal/chat"
	emulator "gatewayd/test/feishu"
)

func TestMessagesArrive(t *testing.T) {
	s := start(t)
	posted := s.dm.Say("你好")
	m := s.nextMessage()
	if string(m.ID) != posted.ID || string(m.Chat) != s.dm.ID || !m.Direct || m.Text != "你好" || m.Sender != (chat.Person{ID: idOf("alice")}) {
		t.Errorf("heard %+v", m)
	}
	if codes := s.ackCodes(posted.Events[0]); !slices.Equal(codes, []int{200}) {
		t.Errorf("acks: %v", codes)
	}
	if s.metric("gatewayd_bot_last_event_timestamp_seconds") == 0 {
		t.Error("the event's time was not recorded")
	}

	other := s.platform.AddApp("cli_other", "other")
	group := s.platform.NewGroup("alice", s.app, other)
	group.Post(emulator.Draft{Text: "/new", Mention: s.app})
	if m := s.nextMessage(); !m.Mentioned || m.Direct || m.Text != "/new" {
		t.Errorf("its own mention: %+v", m)
	}
	group.Post(emulator.Draft{Text: "hi", Mention: other})
	if m := s.nextMessage(); m.Mentioned || m.Text != "@Assistant hi" {
		t.Errorf("a mention of its namesake: %+v", m)
	}
}

func TestAckWaitsForTheGateway(t *testing.T) {
	t.Parallel()
	s := newSetup(t)
	var attempts atomic.Int32
	s.sink.accept = func(ctx context.Context) error {
		switch attempts.Add(1) {
		case 1:
			return errors.New("disk full")
		case 2:
			<-ctx.Done() // a stuck store must be given up on
			return ctx.Err()
		default:
			return nil
		}
	}
	s.connect()
	if codes := s.ackCodes(s.dm.Say("hi").Events[0]); !slices.Equal(codes, []int{500, 500, 200}) {
		t.Errorf("acks: %v", codes)
	}
	if len(s.sink.malformed) > 0 {
		t.Errorf("the gateway's failure was blamed on the event: %v", <-s.sink.malformed)
	}
}

func TestBrokenSocketDoesNotAbortACommit(t *testing.T) {
	t.Parallel()
	s := newSetup(t)
	entered, finish := make(chan struct{}), make(chan struct{})
	s.sink.accept = func(ctx context.Context) error {
		close(entered)
		<-finish
		if errors.Is(ctx.Err(), context.Canceled) {
			t.Error("the commit was cancelled")
		}
		return nil
	}
	s.connect()
	s.dm.Say("hi")
	next(t, entered)
	s.app.DropSockets()
	s.waitUntil("the loss is noticed", func() bool { return s.hasProblem(notConnected) })
	close(finish)
	s.nextMessage()
}

func TestStopReceivingLetsAcksOut(t *testing.T) {
	t.Parallel()
	s := newSetup(t)
	entered, finish, stopped := make(chan struct{}), make(chan struct{}), make(chan struct{})
	s.sink.accept = func(context.Context) error {
		close(entered)
		<-finish
		return nil
	}
	s.connect()
	inFlight := s.dm.Say("in flight")
	r := s.receiving.Load()
	next(t, entered)
	go func() {
		s.StopReceiving(t.Context())
		close(stopped)
	}()
	s.waitUntil("draining has begun", func() bool {
		open := r.gate.Enter()
		if open {
			r.gate.Leave()
		}
		return !open
	})

	if codes := s.ackCodes(s.dm.Say("late").Events[0]); slices.Contains(codes, 200) {
		t.Errorf("an event was taken after the stop: %v", codes)
	}
	close(finish)
	next(t, stopped)
	if codes := s.ackCodes(inFlight.Events[0]); !slices.Equal(codes, []int{200}) {
		t.Errorf("acks of the event in flight: %v", codes)
	}
	s.waitUntil("the socket is closed", func() bool { return s.app.Connections() == 0 })
	s.mustDeliver(s.part(s.toAlice(), "sending still works"))
}

func messageBody(senderType, sender, content string) map[string]any {
	return map[string]any{
		"sender":  map[string]any{"sender_type": senderType, "sender_id": map[string]any{"open_id": sender}},
		"message": map[string]any{"message_id": "om_1", "chat_id": "oc_1", "chat_type": "group", "message_type": "text", "content": content},
	}
}

func TestUnusableEventsAreAcknowledged(t *testing.T) {
	s := start(t)
	for name, c := range map[string]struct {
		event     func() *emulator.Event
		malformed int
	}{
		"empty":       {func() *emulator.Event { return s.app.PublishRaw([]byte(`{}`)) }, 1},
		"no body":     {func() *emulator.Event { return s.app.Publish(eventMessage, nil) }, 1},
		"wrong shape": {func() *emulator.Event { return s.app.Publish(eventMessage, map[string]any{"message": 7}) }, 1},
		"bad content": {func() *emulator.Event { return s.app.Publish(eventMessage, messageBody("user", "ou_a", "{")) }, 1},
		"own message": {func() *emulator.Event { return s.app.Publish(eventMessage, messageBody("bot", s.app.BotOpenID, "{}")) }, 0},
		"system notice": {func() *emulator.Event {
			return s.app.Publish(eventMessage, map[string]any{"message": map[string]any{"message_type": "system"}})
		}, 0},
		"empty recall":   {func() *emulator.Event { return s.app.Publish(eventRecall, nil) }, 1},
		"empty reaction": {func() *emulator.Event { return s.app.Publish(eventReactionAdded, nil) }, 1},
		"empty click":    {func() *emulator.Event { return s.app.Publish(callbackPress, nil) }, 1},
		"unused type":    {func() *emulator.Event { return s.app.Publish("im.message.message_read_v1", nil) }, 0},
		"schema 1.0":     {func() *emulator.Event { return s.app.PublishRaw([]byte(`{"event":{"type":"p2p_chat_create"}}`)) }, 0},
	} {
		codes := s.ackCodes(c.event())
		if !slices.Equal(codes, []int{200}) || len(s.sink.malformed) != c.malformed || len(s.sink.accepted) > 0 {
			t.Fatalf("%s: acks %v, %d malformed, %d accepted", name, codes, len(s.sink.malformed), len(s.sink.accepted))
		}
		for range c.malformed {
			<-s.sink.malformed
		}
	}
}

func TestEventsThatTheSDKRefusesAreCounted(t *testing.T) {
	s := start(t)
	s.ackCodes(s.app.PublishRaw([]byte("not JSON")))
	if cause := next(t, s.sink.malformed); !strings.Contains(cause.Error(), "refused by the Feishu SDK") {
		t.Errorf("counted as %v", cause)
	}
	s.dm.Say("still listening")
	s.nextMessage()
}

func TestMentionIsNotLostWhileTheOwnIDIsUnknown(t *testing.T) {
	t.Parallel()
	s := newSetup(t)
	s.app.SetClock(emulator.CompressedClock)
	outage := s.platform.Inject(emulator.Fault{Kind: emulator.ServerError, Route: "bot/v3/info"})
	s.connect()
	s.dm.Say("direct")
	if m := s.nextMessage(); m.Text != "direct" || !s.hasProblem(ownIDUnknown) {
		t.Errorf("heard %+v; problems: %q", m, s.Problems())
	}

	mention := s.platform.NewGroup("alice", s.app).Post(emulator.Draft{Text: "help", Mention: s.app}).Events[0]
	s.waitUntil("the mention is answered", func() bool { return len(mention.Acks()) > 0 })
	if mention.Acked() || len(s.sink.accepted) > 0 {
		t.Fatal("a mention was taken without knowing whom it meant")
	}
	outage.Lift()
	if m := s.nextMessage(); !m.Mentioned || m.Text != "help" {
		t.Errorf("heard %+v", m)
	}
	s.awaitReady()
}

func TestRecallsAndReactionsArrive(t *testing.T) {
	s := start(t)
	posted := s.dm.Say("hi")
	own := map[string]any{
		"message_id":    posted.ID,
		"operator_type": "app",
		"app_id":        s.app.ID,
		"reaction_type": map[string]any{"emoji_type": workingEmoji},
	}
	s.ackCodes(s.app.Publish(eventReactionAdded, own))
	for n, action := range []func(user, messageID, emoji string) []*emulator.Event{s.dm.React, s.dm.Unreact} {
		s.ackCodes(action("alice", posted.ID, "THUMBSUP")[0])
		r := next(t, s.sink.reactions)
		if string(r.Message) != posted.ID || r.Person != idOf("alice") || r.Emoji != "THUMBSUP" || r.Removed != (n == 1) {
			t.Errorf("reaction %d: %+v", n, r)
		}
	}
	posted.RecallWithEvent()
	if id := next(t, s.sink.recalls); string(id) != posted.ID || len(s.sink.malformed) > 0 {
		t.Errorf("recalled %s; %d malformed", id, len(s.sink.malformed))
	}
	s.sink.broken.Store(true)
	for _, e := range slices.Concat(posted.RecallWithEvent(), s.dm.React("alice", posted.ID, "OK")) {
		if codes := s.ackCodes(e); e.Acked() {
			t.Errorf("acknowledged, though not stored: %v", codes)
		}
	}
}

func TestCommandAfterAMentionInAPostIsACommand(t *testing.T) {
	s := start(t)
	s.platform.NewGroup("alice", s.app).Post(emulator.Draft{
		Mention: s.app, Type: "post", Content: `{"content":[[{"tag":"at","user_id":"@_user_1"},{"tag":"text","text":" /new"}]]}`,
	})
	if m := s.nextMessage(); m.Text != "/new" || !m.Mentioned {
		t.Errorf("heard %+v", m)
	}
}

func idOf(user string) chat.UserID { return chat.UserID(emulator.OpenID(user)) }
