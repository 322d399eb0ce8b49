package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

const tellBob = `send_message {"person":"bob li","text":"The deploy is done."}`

// startWithColleagues starts a bot that can send messages, and that knows alice, bob and two people called Wei.
func (w *world) startWithColleagues() {
	w.platform.names = map[chat.UserID]string{"alice": "Alice", "bob": "Bob Li", "wei1": "Wei", "wei2": "Wei"}
	w.startWithTools("send_message")
	for person := range w.platform.names {
		w.sayAs(person, "hello")
	}
	w.platform.unread()
}

func TestAMessageIsConfirmedSignedAndSentOnceAcrossACrash(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithColleagues()
		w.say(tellBob)
		w.expectSentTo(map[string][]string{"alice": {"**To**: Bob Li (bob)\n\n**Message**: The deploy is done.…"}})
		w.press("alice", w.cardIn("alice"), "Confirm")
		w.crash() // the message is out, and the call has no result yet
		w.pass(time.Minute)
		w.expectSentTo(map[string][]string{
			"alice": {"Confirmed…", "has been queued…"}, "bob": {"Message from “Alice” (`alice`):\n\nThe deploy is done."},
		})
	})
}

func TestAMessageGoesToNobodyWhoIsOnlyAGuess(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithColleagues()
		w.say(`send_message {"person":"Wei","text":"hi"}`)
		w.say(`send_message {"person":"Bob","text":"hi"}`)
		w.say(`send_message {"person":"Zed","text":"hi"}`)
		w.say(`send_message {"text":"hi"}`)
		w.say(`send_message {"person":"wei2","text":"hi"}`)
		w.expectSent("Wei (wei1); Wei (wei2)…", "may mean: Bob Li…", "nobody called…", "either person or group…", "**To**: Wei (wei2…")
	})
}

func TestAMessageGoesOnlyToAGroupThatTheAskerIsIn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.platform.members = map[chat.ChatID][]chat.UserID{"ops": {"alice"}, "board": {"bob"}}
		w.startWithColleagues()
		w.post(chat.Message{Chat: "ops", ChatName: "Operations", Text: "morning"})
		w.post(chat.Message{Chat: "ops", ChatName: "Operations", Mentioned: true, Text: "morning"})
		w.platform.unread()
		w.say(`send_message {"group":"board","text":"hi"}`)
		w.expectSent("does not confirm…")

		send := func() {
			w.press("alice", w.cardIn("alice"), "Confirm")
			w.pass(time.Second)
		}
		w.say(`send_message {"group":"operations","text":"hi"}`)
		send()
		w.expectSentTo(map[string][]string{"alice": {"Operations (ops)…", "Confirmed…", "Sent to Operations (ops)."}, "ops": {"\n\nhi…"}})
		w.say(`send_message {"group":"operations","text":"bye"}`)
		w.platform.members["ops"] = nil
		send()
		w.expectSent("Operations (ops)…", "Confirmed…", "does not confirm…")
	})
}

func TestTheAskerLearnsThatAMessageWasRefused(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.platform.fault = func(p chat.Part) *chat.SendError {
			if p.To.User == "bob" {
				return &chat.SendError{Reason: chat.Rejected, Err: errors.New("blocked")}
			}
			return nil
		}
		w.startWithColleagues()
		w.say(tellBob)
		w.press("alice", w.cardIn("alice"), "Confirm")
		w.pass(time.Second)
		w.expectSent("Send this message…", "Confirmed…", "Not delivered…")
	})
}

func TestTheSendLimitHoldsForMessages(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Guardrails.SendLimit = 2
		w.startWithColleagues()
		w.model.follow(func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
			if w.model.calls() > len(w.platform.names)+3 {
				return callsAsTold(ctx, req)
			}
			return explainsAndCalls("", fmt.Sprintf(`send_message {"person":"bob","text":"item %d"}`, len(req.Messages)))(ctx, req)
		})
		w.say("nag him")
		for range 2 {
			w.expectToast("alice", w.cardIn("alice"), "Confirm", "Confirmed")
			w.pass(time.Second)
		}
		w.expectAmongSent("at most 2 times")
	})
}

func TestAMessageGoesToWhomTheRequestMentions(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithColleagues()
		for _, person := range []string{"wei3", "Wei"} {
			w.post(chat.Message{
				Text: fmt.Sprintf(`send_message {"person":%q,"text":"hi"}`, person), Mentions: []chat.Person{{ID: "wei3", Name: "Wei"}},
			})
			w.press("alice", w.cardIn("alice"), "Confirm")
			w.pass(time.Second)
			w.expectSentTo(map[string][]string{"alice": {"**To**: Wei (wei3…", "Confirmed…", "Sent to…"}, "wei3": {"\n\nhi…"}})
		}
	})
}

func TestErasingASenderWithdrawsTheirUnsentMessage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		backAt := time.Now().Add(time.Minute)
		w.platform.fault = func(p chat.Part) *chat.SendError {
			if strings.Contains(p.Text, "Message from") && time.Now().Before(backAt) {
				return &chat.SendError{Reason: chat.Unavailable, Err: errors.New("down")}
			}
			return nil
		}
		w.startWithColleagues()
		for _, sender := range []chat.UserID{"alice", "wei1"} {
			w.sayAs(sender, tellBob)
			w.press(sender, w.cardIn(string(sender)), "Confirm")
			w.pass(10 * time.Second)
		}
		w.erase("alice")
		w.platform.unread()
		w.pass(5 * time.Minute)
		w.expectSentTo(map[string][]string{"bob": {"Message from “Wei”…"}})
	})
}
