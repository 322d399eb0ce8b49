package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"gatewayd/internal/chat"
)

func TestAPressRatesOnlyAnAnswerOfItsOwnChat(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.Feedback = true
		w.start()
		w.say("hello")
		thumbs := w.platform.shown[0].Thumbs
		expect := func(p chat.Press, wantToast, wantRatings string) {
			t.Helper()
			p.Person.ID = chat.UserID(p.Chat)
			toast, err := w.platform.sink.Press(t.Context(), p)
			w.must(err)
			ratings, err := w.store.Read(t.Context()).RatingsOfTurn(w.conversationIn("alice").ID, 1)
			w.must(err)
			var got string
			for _, r := range ratings {
				got += fmt.Sprintf("%s/%s/%s", r.Person, r.Value, r.Reason)
			}
			if !strings.Contains(toast, wantToast) || got != wantRatings {
				t.Errorf("%s in the chat %s got %q and left the ratings %q, want %q", p.Action, p.Chat, toast, got, wantRatings)
			}
		}
		const expired = "no longer"
		expect(chat.Press{Chat: "bob", Action: thumbs.Action(chat.RatedBad)}, expired, "")
		expect(chat.Press{Chat: "alice", Action: thumbs.Action("great")}, expired, "")
		expect(chat.Press{Chat: "alice", Action: (thumbs + "9").Action(chat.RatedBad)}, expired, "")

		expect(chat.Press{Chat: "alice", Action: thumbs.Action(chat.RatedBad), Reason: "too long"}, "Thank you", "alice/bad/too long")
		expect(chat.Press{Chat: "alice", Action: thumbs.Action(chat.RatedBad)}, "Thank you", "alice/bad/too long")
		expect(chat.Press{Chat: "alice", Action: thumbs.Action(chat.RatedGood)}, "Thank you", "alice/good/")
		expect(chat.Press{Chat: "alice", Action: thumbs.Action(chat.Unrated)}, "", "")
	})
}
