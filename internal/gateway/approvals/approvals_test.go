package approvals

import (
	"errors"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/test/bottest"
	"gatewayd/test/storetest"
)

// addPending stores an approval that Alice's turn in the chat "group" waits for. The approver "admin" has a copy of its card.
func addPending(f *bottest.Fixture, id string, byAsker bool) store.Approval {
	f.Config.Admins = []string{"admin", "second"}
	c := f.BeginTurn(chat.Message{Chat: "group", Thread: chat.ThreadID(id)})
	a := store.Approval{
		ID: id, CallKey: id, Bot: f.Name, Conversation: c.ID, Requester: "alice", Decision: store.Pending,
		Created: time.Now(), Expires: time.Now().Add(time.Minute), Tool: "shell", Arguments: "{}", Language: chat.English, ByAsker: byAsker,
		Cards: []chat.Address{{Chat: "group"}, {User: "admin", Direct: true}},
	}
	f.Write(func(tx *store.Tx) error { return tx.AddApproval(a) })
	return a
}

func TestWhoseAnswerDecidesAndWhere(t *testing.T) {
	from := func(person chat.UserID, in chat.ChatID) chat.Message {
		return chat.Message{Sender: chat.Person{ID: person}, Chat: in}
	}
	for name, test := range map[string]struct {
		byAsker bool
		answer  Answer
		refusal string // empty if the answer approves the call
	}{
		"an approver in the chat":         {answer: Answer{Message: from("second", "group")}},
		"with the id in capitals":         {answer: Answer{ID: "ABC", Message: from("admin", "group")}},
		"beside their copy of the card":   {answer: Answer{Message: from("admin", "")}},
		"in a direct chat without a copy": {answer: Answer{ID: "abc", Message: from("second", "")}, refusal: noSuchApproval.English},
		"in another group":                {answer: Answer{ID: "abc", Message: from("admin", "other")}, refusal: noSuchApproval.English},
		"in another topic": {
			answer: Answer{Message: chat.Message{Sender: chat.Person{ID: "admin"}, Chat: "group", Thread: "other"}}, refusal: noSuchApproval.English,
		},
		"before it was asked for": {
			answer: Answer{Message: chat.Message{Sender: chat.Person{ID: "admin"}, Chat: "group", Created: time.Unix(1, 0)}}, refusal: noSuchApproval.English,
		},
		"a bot with an approver's id": {
			answer: Answer{Message: chat.Message{Sender: chat.Person{ID: "admin", IsBot: true}, Chat: "group"}}, refusal: notApprover.English,
		},
		"the requester":              {answer: Answer{Message: from("alice", "group")}, refusal: notApprover.English},
		"the asker, to confirm":      {byAsker: true, answer: Answer{Message: from("alice", "group")}},
		"an approver, for the asker": {byAsker: true, answer: Answer{Message: from("admin", "group")}, refusal: notAsker.English},
	} {
		t.Run(name, func(t *testing.T) {
			bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
				a := addPending(f, "abc", test.byAsker)
				want, wantDecision := test.refusal, store.Pending
				if want == "" {
					want, wantDecision = wordingOf(a).approved.English, store.Approved
				}
				answer := test.answer
				answer.Approve = true
				answer.Message = f.Message(answer.Message)
				got := storetest.Commit(t, f.Store, func(tx *store.Tx) (string, error) { return HandleAnswer(tx, f.Bot, answer, chat.English) })
				stored, err := f.Read().Approval(a.ID)
				if err != nil || got != want || stored.Decision != wantDecision {
					t.Errorf("got %q and the decision %q, want %q and %q (%v)", got, stored.Decision, want, wantDecision, err)
				}
			})
		})
	}
}

func TestOnlyTheFirstDecisionInTimeCounts(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		confirmation, late := addPending(f, "a", true), addPending(f, "b", false)
		expect := func(a store.Approval, approve bool, by chat.UserID, want error) {
			t.Helper()
			err := f.Store.Write(t.Context(), func(tx *store.Tx) error { return Decide(tx, f.Bot, a, approve, chat.Person{ID: by}) })
			if !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
		expect(confirmation, true, chat.Operator, ErrAskerOnly)
		expect(confirmation, false, chat.Operator, nil)
		expect(confirmation, true, "alice", ErrSettled) // she read it while it was pending
		time.Sleep(time.Minute)
		expect(late, true, "admin", ErrSettled)
	})
}

func TestOnlyABareYesOrNoIsAPlainAnswer(t *testing.T) {
	for text, want := range map[string]bool{" OK! ": true, "好的。": true, "No.": true, "ok?": false, "yes, but later": false, "": false} {
		if got := IsPlainAnswer(text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestAFieldShowsAllOfItsValueAsText(t *testing.T) {
	for value, want := range map[string]string{
		"*Bob*":           `**To**: \*Bob\*`,
		"a\r\n**Cc** b\n": "**To**:\n> a  \n> \\*\\*Cc\\*\\* b",
		"a\u202eb\rc":     "**To**: " + markdown.Escape("a[U+202E]b[U+000D]c"),
		"👩\u200d💻":        "**To**: 👩\u200d💻",
	} {
		if got := renderFields(tools.Description{Fields: []tools.Field{{Label: "To", Value: value}}}); got != want {
			t.Errorf("%q gave %q, want %q", value, got, want)
		}
	}
}
