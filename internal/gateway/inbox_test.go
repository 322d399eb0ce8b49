package gateway_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
)

func TestWhoIsAnswered(t *testing.T) {
	alice := chat.Person{ID: "alice"}
	inGroup := chat.Message{Chat: "group", Sender: alice}
	mention := chat.Message{Chat: "group", Sender: alice, Mentioned: true}
	fromBot := chat.Message{Chat: "group", Sender: chat.Person{ID: "b", IsBot: true}, Mentioned: true}
	overriding := func(group bots.ChatConfig) func(*bots.Config) {
		group.ID = "group"
		return func(c *bots.Config) { c.Chats = []bots.ChatConfig{group} }
	}
	for name, c := range map[string]struct {
		change  func(*bots.Config)
		message chat.Message
		outcome string
	}{
		"nobody by default": {func(c *bots.Config) { c.AllowUsers = nil }, mention, "not_allowed"},
		"listed":            {func(c *bots.Config) { c.AllowUsers = []string{"alice"} }, mention, "accepted"},
		"admin":             {func(c *bots.Config) { c.AllowUsers, c.Admins = nil, []string{"alice"} }, mention, "accepted"},
		"chat's own list":   {overriding(bots.ChatConfig{AllowUsers: []string{"bob"}}), mention, "not_allowed"},
		"chat's empty list": {overriding(bots.ChatConfig{AllowUsers: []string{}}), mention, "not_allowed"},
		"no mention":        {func(*bots.Config) {}, inGroup, "not_mentioned"},
		"none needed":       {func(c *bots.Config) { c.RequireMention = false }, inGroup, "accepted"},
		"none needed here":  {overriding(bots.ChatConfig{RequireMention: new(false)}), inGroup, "accepted"},
		"another bot":       {func(*bots.Config) {}, fromBot, "from_bot"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				c.change(&w.bot)
				w.start()
				c.message.Text = "hi"
				w.post(c.message)
				if w.metric("gatewayd_events_total", c.outcome) != 1 || (w.model.calls() == 1) != (c.outcome == "accepted") {
					t.Errorf("want %s; the model was called %d times", c.outcome, w.model.calls())
				}
			})
		})
	}
}

func TestRefusalsGiveTheirReasonOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.post(w.post(chat.Message{Unreadable: "hongbao"}))
		w.say(strings.Repeat("长", 1<<19))
		w.say("")
		w.expectSent("cannot read…", "超过了 1024 KB…", "我在…")
		w.platform.sink.Malformed(errors.New("no sender"))
		if w.model.calls() != 0 || w.metric("gatewayd_events_total", "malformed") != 1 {
			t.Error("a refused message reached the model, or a malformed one was not counted")
		}
	})
}

func TestFullQueueRefuses(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Hour, echo)
		w.start()
		for n := range 102 {
			w.sayInGroup(chat.UserID(fmt.Sprint("user", n)), "hi")
		}
		w.expectSent("100 others are already waiting…")
		w.pass(time.Minute)
		if waiting, age := w.metric("gatewayd_inbox_waiting"), w.metric("gatewayd_inbox_oldest_age_seconds"); waiting != 100 || age != 60 {
			t.Errorf("%v waiting for %v s", waiting, age)
		}
	})
}

func TestGroupScope(t *testing.T) {
	for scope, shared := range map[string]bool{"chat": true, "user": false} {
		t.Run(scope, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.bot.GroupScope = scope
				w.start()
				w.sayInGroup("alice", "one")
				w.sayInGroup("bob", "two")
				if prompt := w.model.prompt(); strings.Contains(prompt, "[alice] one") != shared {
					t.Errorf("bob's prompt:\n%s", prompt)
				}
				w.post(chat.Message{Chat: "group", Thread: "topic", Mentioned: true, Text: "three"})
				if prompt := w.model.prompt(); prompt != "user: [alice] three" {
					t.Errorf("the topic's prompt:\n%s", prompt)
				}
			})
		})
	}
}
