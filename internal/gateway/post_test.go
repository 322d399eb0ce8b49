package gateway_test

import (
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway"
	"gatewayd/internal/store"
)

// promptAsOperator has the operator ask something in a person's direct chat.
func (w *world) promptAsOperator(in chat.ChatID, text string) {
	w.run(string(in)+text, gateway.PostRequest{To: chat.Address{Chat: in}, Prompt: text})
}

func TestAPromptCarriesNothingFromOneDirectChatToAnother(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("memory", "schedule")
		w.say("hello")
		w.sayAs("bob", "hello")
		w.promptAsOperator("alice", `memory {"action":"remember","text":"alice has zebra-fever"}`)
		w.promptAsOperator("alice", create(`"every":"1h"`, "ask about her zebra-fever"))
		w.expectSent("hello", "hello", "Remembered…", "Created schedule…")

		w.promptAsOperator("bob", `schedule {"action":"list"}`)
		w.expectInPrompt(map[string]int{"zebra": 0})
		w.platform.unread()
		w.say("/memory")
		w.expectSent("alice has zebra…")

		if got := w.erase("alice"); got.Memories != 1 || got.Schedules != 1 || w.onDisk("zebra") {
			t.Errorf("got %+v, and on disk: %v", got, w.onDisk("zebra"))
		}
	})
}

// A connection card for a prompt would be shown to the person in the chat, whose account would become the operator's.
func TestAPromptCannotConnectAnAccount(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.say("hello")
		w.pass(time.Minute)
		w.promptAsOperator("alice", "connect the mail")
		_, err := w.accounts().Open(t.Context(), connectionRequest(w.conversationIn("alice").ID, "call", "mail"))
		if err == nil || !strings.Contains(err.Error(), "cannot answer a card") {
			t.Errorf("Open: %v", err)
		}
	})
}

func TestPromptIsNeverACommandAndGetsATurnOfItsOwn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.say("hello")
		for _, text := range []string{"/new", "stop", "/queue x"} {
			w.promptAsOperator("alice", text)
		}
		w.pass(time.Hour)
		w.expectSent("re hello", "re /new", "re stop", "re /queue x")
	})
}

func TestOperatorStopsATurnAndTheChatIsTold(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.say("hello")
		for _, want := range []bool{true, false} {
			stopped, err := w.gateway.StopTurn(t.Context(), w.conversationIn("alice").ID, 0, chat.Operator)
			if err != nil || stopped != want {
				t.Fatalf("Stop = %v, %v, want %v", stopped, err, want)
			}
		}
		w.pass(time.Hour)
		w.expectSent("Stopped: “hello”.")
		w.expectAudit("conversation.stopped @operator entry 1")
	})
}

func TestKeyStoredByTheFirstReleaseStillRecognisesItsRequest(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		for stored, req := range map[string]gateway.PostRequest{
			`{"Bot":"main","To":{"user":"alice","direct":true},"Text":"\u003cb\u003e 你好","Prompt":""}`: {
				Bot: "main", To: chat.Address{User: "alice", Direct: true}, Text: "<b> 你好",
			},
			`{"Bot":"main","To":{"chat":"c","thread":"t","reply_to":"m"},"Text":"","Prompt":"ask"}`: {
				Bot: "main", To: chat.Address{Chat: "c", Thread: "t", ReplyTo: "m"}, Prompt: "ask",
			},
		} {
			key := "key of " + stored
			w.must(w.store.Write(t.Context(), func(tx *store.Tx) error {
				_, _, err := tx.RecordRequest(key, []byte(stored))
				return err
			}))
			receipt, err := w.gateway.Post(t.Context(), key, req)
			if err != nil || !receipt.Duplicate {
				t.Errorf("Post(%+v) = %+v, %v, want a duplicate", req, receipt, err)
			}
		}
	})
}
