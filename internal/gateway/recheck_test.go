package gateway_test

import (
	"testing"
	"time"

	"gatewayd/internal/chat"
)

func TestBackfillFindsAnEventThatAWorkingConnectionLost(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var said []chat.Message
		lose := func(text string) {
			said = append(said, chat.Message{
				ID: chat.MessageID(text), Chat: "group", Sender: chat.Person{ID: "alice"}, Mentioned: true, Text: text, Created: time.Now(),
			})
		}
		w.platform.history = func(chat.Address) ([]chat.Message, error) { return said, nil }
		w.start()
		w.platform.sink.Resumed()
		w.pass(time.Minute)
		lose("before the bot joined")
		w.pass(time.Minute)
		said = append(said, w.sayInGroup("alice", "first"))
		w.pass(time.Minute)
		lose("lost")
		w.pass(time.Minute)
		said = append(said, w.sayInGroup("alice", "last"))
		w.pass(time.Minute)
		w.platform.sink.Resumed()
		w.pass(time.Minute)
		w.expectSent("re [alice] first", "re [alice] last", "re [alice] lost")
	})
}
