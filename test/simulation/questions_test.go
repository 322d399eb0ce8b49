package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/tools/ask"
)

// A question names the request that led to it, and its call.
var questionPattern = regexp.MustCompile(`Which for request (\d+), call (c\d+)`)

// withQuestions makes one plan in four ask questions. Its other draws stay as they were.
func withQuestions(s plan) plan {
	r := rand.New(rand.NewPCG(s.seed, 4))
	if r.IntN(4) > 0 {
		return s
	}
	for i := range s.messages {
		if i == 0 || r.IntN(2) == 0 {
			s.messages[i].rounds = append(s.messages[i].rounds, []string{ask.Name})
		}
	}
	return s
}

// fixedQuestionPlan has bob's question answered in a side conversation, while alice's waits in the group's own.
func fixedQuestionPlan() plan {
	return plan{busyMode: "interrupt", messages: []plannedMessage{
		{chat: "group", sender: "alice", rounds: [][]string{{ask.Name}}, approvalAction: strangerApproves},
		{chat: "group", sender: "bob", pause: 20 * time.Millisecond, rounds: [][]string{{ask.Name}}, approvalAction: approveTwice},
	}}
}

func TestEachFaultAtEveryPointOfQuestions(t *testing.T) {
	var clean totals
	clean.add(simulate(t, fixedQuestionPlan()))
	clean.mustHave(t, "question answered", "side conversation")
	injectEverywhere(t, fixedQuestionPlan, pointFaults...)
}

func questionArguments(n int, request string) string {
	return fmt.Sprintf(`{"question":"Which for request %s, call c%d","options":["left","right"]}`, strings.TrimPrefix(request, "Q"), n)
}

// answerQuestion presses the buttons of a question's card as the plan says. The asker chooses left, and anyone else right.
func (w *world) answerQuestion(part chat.Part, card chat.Card, request, call string) {
	planned, _ := w.messageOf("Q" + request)
	press := func(person chat.UserID, button int) {
		time.Sleep(100 * time.Millisecond)
		w.logAndChange(nil, fmt.Sprint(person, " chooses ", card.Buttons[button].Label), func() {
			w.approved[call] = w.approved[call] || person == planned.sender
		})
		w.deliverPress(part, card.Buttons[button], person)
	}
	switch planned.approvalAction {
	case approveTwice:
		w.spawn(func() { press(planned.sender, 0) })
		press(planned.sender, 0)
	case strangerApproves:
		press("mallory", 1)
	default:
		press(planned.sender, 0)
	}
}

// checkQuestions checks that no call showed two cards, and that each answer is one that an asker gave.
func (r *chatRecord) checkQuestions() {
	for _, e := range r.entries {
		if e.Result == nil || !strings.HasPrefix(e.Result.Text, "The person chose") {
			continue
		}
		r.counts["question answered"]++
		if !r.approved[e.Result.CallID] {
			r.t.Errorf("the call %s got an answer that its asker did not give", e.Result.CallID)
		}
		if cards := r.countQuestionCards(e.Result.CallID); cards != 1 || !strings.HasSuffix(e.Result.Text, "left") {
			r.t.Errorf("%s: the call %s had %d cards and the result %q", happenedTwice, e.Result.CallID, cards, e.Result.Text)
		}
	}
}

func (w *world) countQuestionCards(call string) (n int) {
	for _, part := range w.shown {
		card := dataOf(part).Card
		if card == nil || part.Replaces != "" {
			continue
		}
		if found := questionPattern.FindStringSubmatch(card.Text); found != nil && found[2] == call {
			n++
		}
	}
	return n
}

// FindMembers implements [chat.MemberFinder]. Everyone is in the group.
func (adapter) FindMembers(_ context.Context, _ chat.ChatID, ids ...chat.UserID) (members []chat.Person, _ error) {
	for _, id := range ids {
		members = append(members, chat.Person{ID: id})
	}
	return members, nil
}

// isTypedAnswer reports whether a message had no turn because it answered a question, whose card then showed it.
func (w *world) isTypedAnswer(item store.InboxItem, tag string) bool {
	return item.Reason == "accepted" && slices.ContainsFunc(w.shown, func(part chat.Part) bool {
		card := dataOf(part).Card
		return card != nil && strings.Contains(card.Text, "Answer: "+tag)
	})
}
