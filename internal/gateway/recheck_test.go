package gateway_test

import (
	"errors"
	"slices"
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
		w.platform.sink.Recheck(1)
		w.pass(time.Minute)
		w.expectSent("re [alice] first", "re [alice] last", "re [alice] lost")
	})
}

func TestRecheckReadsOnlyTheLatestConversationsAndOnlyOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var read []chat.ChatID
		w.platform.history = func(at chat.Address) ([]chat.Message, error) {
			read = append(read, at.Chat)
			return nil, errors.New("the platform is failing")
		}
		w.start()
		for _, id := range []chat.ChatID{"a", "b", "c", "d"} {
			m := chat.Message{ID: chat.MessageID(id), Chat: id, Sender: chat.Person{ID: "alice"}, Mentioned: true, Text: "hi", Created: time.Now()}
			if err := w.platform.sink.Accept(t.Context(), m); err != nil {
				t.Fatal(err)
			}
			w.pass(time.Minute)
		}
		for _, conversations := range []int{0, 2} {
			w.platform.sink.Recheck(conversations)
			w.pass(time.Hour)
		}
		if !slices.Equal(read, []chat.ChatID{"d", "c"}) {
			t.Errorf("read %q", read)
		}
		w.platform.unread()
	})
}
