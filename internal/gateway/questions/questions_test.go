package questions

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/waits"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/ask"
	"gatewayd/test/bottest"
	"gatewayd/test/storetest"
)

// An asking is a question that Alice's turn in the chat "group" has put to her.
type asking struct {
	*bottest.Fixture
	t        *testing.T
	call     tools.Call
	question ask.Question
	card     chat.Reply
}

func askAlice(t *testing.T, f *bottest.Fixture, question ask.Question, fromTask, private bool) *asking {
	c := f.BeginTurn(chat.Message{Chat: "group"})
	scope := tools.Scope{Bot: "main", Conversation: c.ID, Chat: "group", User: "alice", Task: fromTask, Unattended: fromTask}
	a := &asking{Fixture: f, t: t, question: question, call: tools.Call{Key: "call", Scope: scope}}
	a.answer()
	place := waits.Place{Request: chat.Address{Chat: "group"}, Asker: "alice", Private: private}
	f.Write(func(tx *store.Tx) error { return WaitKind{Bot: f.Bot}.PostCard(tx, c, place) })
	sent := f.Sent()
	a.card = sent[slices.IndexFunc(sent, func(r chat.Reply) bool { return r.Card != nil })]
	return a
}

// answer makes the tool's call, as the turn does each time that it runs.
func (a *asking) answer() ask.Answer {
	answer, err := Service{Store: a.Store, Bots: a.Find}.Ask(a.t.Context(), a.call, a.question)
	a.Must(err)
	return answer
}

func (a *asking) press(person chat.UserID, action string) (toast string, err error) {
	err = a.Store.Write(a.t.Context(), func(tx *store.Tx) (err error) {
		toast, err = WaitKind{Bot: a.Bot}.HandlePress(tx, chat.Press{Action: action, Person: chat.Person{ID: person}})
		return err
	})
	return toast, err
}

func TestWhichMessagesAnswerAQuestion(t *testing.T) {
	inGroup := func(text string) chat.Message { return chat.Message{Chat: "group", Text: text} }
	for name, test := range map[string]struct {
		fromTask, private, repliesToCard bool
		message                          chat.Message
		want                             Use
	}{
		"a text beside the card":       {message: inGroup("green"), want: WholeAnswer},
		"another person's":             {message: chat.Message{Chat: "group", Text: "red", Sender: chat.Person{ID: "bob"}}},
		"one in another topic":         {message: chat.Message{Chat: "group", Thread: "topic", Text: "red"}},
		"one in another chat":          {message: chat.Message{Text: "red"}},
		"one from before the question": {message: chat.Message{Chat: "group", Text: "red", Created: time.Unix(1, 0)}},
		"one that the gateway made up": {message: chat.Message{Chat: "group", Text: "red", Anchor: chat.NoAnchor}},
		"a very long one":              {message: inGroup(strings.Repeat("x", maxTypedAnswer+1)), want: AnswerToJoin},
		"to a private card, directly":  {private: true, message: chat.Message{Text: "green"}, want: WholeAnswer},
		"to a private card, in public": {private: true, message: inGroup("green")},
		"to a task, unrelated":         {fromTask: true, message: inGroup("green")},
		"to a task, with an option":    {fromTask: true, message: inGroup(" RED "), want: WholeAnswer},
		"to a task, as a reply":        {fromTask: true, repliesToCard: true, message: inGroup("green"), want: WholeAnswer},
	} {
		t.Run(name, func(t *testing.T) {
			bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
				a := askAlice(t, f, ask.Question{Text: "Which?", Options: []string{"red", "blue"}}, test.fromTask, test.private)
				m := f.Message(test.message)
				if test.repliesToCard {
					m.Quotes = chat.MessageID(a.card.Key)
				}
				use := storetest.Commit(t, f.Store, func(tx *store.Tx) (Use, error) { return HandleMessage(tx, f.Bot, a.call.Scope.Conversation, m) })
				answer := a.answer()
				wantTyped := map[Use]string{WholeAnswer: m.Text, AnswerToJoin: seeMessage.English}[test.want]
				if use != test.want || answer.Typed != wantTyped || answer.PendingUntil.IsZero() == (use == NoAnswer) {
					t.Errorf("got the use %d and %+v, want %d", use, answer, test.want)
				}
			})
		})
	}
}

func TestOptionsAreToggledUntilDone(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		a := askAlice(t, f, ask.Question{Text: "Which?", Options: []string{"red", "blue"}, Multiple: true}, false, false)
		buttons := a.card.Card.Buttons
		red, blue, done := buttons[0].Action, buttons[1].Action, buttons[2].Action
		if _, err := a.press("alice", strings.TrimSuffix(red, "0")+"2"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("an option that does not exist gave %v", err)
		}
		for i, step := range []struct {
			person       chat.UserID
			action, want string
		}{
			{"alice", done, "Choose at least one"},
			{"bob", red, "Only the person who asked"},
			{"alice", red, "1 chosen"},
			{"alice", blue, "2 chosen"},
			{"alice", red, "1 chosen"},
			{"alice", done, "Answered"},
			{"alice", red, "That question was answered already"},
		} {
			if toast, err := a.press(step.person, step.action); err != nil || !strings.HasPrefix(toast, step.want) {
				t.Fatalf("step %d: got %q and %v, want %q", i, toast, err, step.want)
			}
		}
		if got := a.answer().Chosen; !slices.Equal(got, []string{"blue"}) {
			t.Errorf("the tool got %q", got)
		}
		edits := f.Sent()
		if last := edits[len(edits)-1]; last.Replaces != a.card.Key || last.Card.Text != "Which?\n\nAnswer: blue" || last.Card.Buttons != nil {
			t.Errorf("the card ended as %+v, in the place of %q", last.Card, last.Replaces)
		}
	})
}

func TestAPressAtTheDeadlineIsLateEvenBeforeTheTurnHasRun(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		a := askAlice(t, f, ask.Question{Text: "Which?", Options: []string{"red"}}, false, false)
		time.Sleep(time.Until(a.answer().PendingUntil))
		if toast, err := a.press("alice", a.card.Card.Buttons[0].Action); err != nil || toast != closed.English {
			t.Errorf("got %q and %v", toast, err)
		}
		if answer := a.answer(); !answer.PendingUntil.IsZero() || answer.Chosen != nil {
			t.Errorf("the tool got %+v", answer)
		}
		if edits := f.Sent(); len(edits) != 1 || !strings.HasSuffix(edits[0].Card.Text, expired.English) {
			t.Errorf("the bot sent %+v", edits)
		}
	})
}
