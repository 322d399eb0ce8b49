package gateway_test

import (
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
)

const (
	askColour    = `ask_user {"question":"Which colour?","options":["red","green","blue"]}`
	questionCard = "[A question for you] Which colour?…"
)

func TestOnlyTheAskerAnswersAQuestionAndOnlyOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Workers = 1
		w.startWithTools("ask_user")
		w.sayInGroup("alice", askColour)
		card := w.cardIn("group")
		for range 4 {
			w.crash()
		}
		w.expectToast("root", card, "red", "Only the person who asked")
		w.sayInGroup("bob", "blue")
		w.expectSent(questionCard, "[bob] blue…")
		w.expectToast("alice", card, "green", "Answered")
		w.expectToast("alice", card, "red", "no longer")
		w.expectSent("Answer: green…", "The person chose: green")
	})
}

func TestATypedAnswerIsTheResultAndNoNewRequest(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.say(askColour)
		w.sayInGroup("alice", "elsewhere")
		w.expectSent(questionCard, "elsewhere…")
		answer := w.say("teal, please")
		w.post(answer)
		w.expectSent("Answer: teal, please…", "The person wrote: teal, please")
	})
}

func TestAFileAnswersAQuestionByJoiningTheTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.BusyMode = "queue"
		w.startWithTools("ask_user")
		w.say(askColour)
		w.post(chat.Message{Text: "this one", Attachments: w.addFiles("swatch.txt")})
		w.expectInPrompt(map[string]int{"The person wrote: (see the next message)": 1, "this one": 1})
		if calls := w.model.calls(); calls != 2 {
			t.Errorf("the model was called %d times, want 2", calls)
		}
	})
}

func TestSeveralOptionsAreChosenAndThenSent(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.say(strings.Replace(askColour, "]}", `],"multiple":true}`, 1))
		card := w.cardIn("alice")
		w.expectToast("alice", card, "Done", "at least one")
		w.expectToast("alice", card, "red", "1 chosen")
		w.expectToast("alice", card, "green", "2 chosen")
		w.crash()
		w.expectToast("alice", w.lastCardEdit(), "✓ red", "1 chosen")
		w.expectToast("alice", card, "blue", "2 chosen")
		w.platform.unread()
		w.press("alice", card, "Done")
		w.expectSent("Answer: green; blue…", "The person chose: green; blue")
	})
}

func TestAQuestionEndsAtItsDeadlineOrWithItsTurn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.say(askColour)
		w.restartAfter(w.agent.ApprovalTimeout)
		w.expectSent(questionCard, "Expired…", "No answer came in time…")
		w.say(askColour)
		w.say("/stop")
		w.say("red")
		w.expectSent(questionCard, "Stopped…", "Withdrawn…", "red")
	})
}

func TestTheTextBeforeAQuestionStandsAboveItsCard(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.model.follow(inOrder(explainsAndCalls("There are three.", askColour), acknowledge))
		w.say("paint it")
		w.expectSent("There are three.", questionCard)
	})
}

func TestADamagedQuestionIsAskedAgain(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.say(askColour)
		w.execSQL(`UPDATE questions SET body = '{'`)
		w.press("alice", w.cardIn("alice"), "red")
		w.press("alice", w.cardIn("alice"), "red")
		w.expectSent(questionCard, questionCard, "Answer: red…", "chose: red…")
	})
}

func TestAJobCannotAsk(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user", "schedule")
		w.schedule(`"in":"1m"`, "paint it")
		w.model.follow(inOrder(explainsAndCalls("", askColour), callsAsTold))
		w.pass(time.Minute)
		w.expectSent("no person in a chat…")
	})
}

func TestAQuestionThatCannotBeAskedSaysWhy(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.say(`ask_user {"question":" "}`)
		w.say(`ask_user {"question":"?","options":["` + strings.Join(strings.Split("abcdefghijk", ""), `","`) + `"]}`)
		w.model.follow(inOrder(explainsAndCalls("", askColour), callsAsTold))
		w.promptAsOperator("group", "ask")
		w.expectSent("is empty…", "a card holds 10…", "no person in a chat…")
	})
}

func TestATasksQuestionDoesNotTakeAnUnrelatedMessage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks("ask_user")
		w.say("/background " + askColour)
		w.pass(time.Second)
		w.platform.unread()
		w.say("tea")
		w.expectSent("did tea")
		w.post(chat.Message{Text: "teal", Quotes: chat.MessageID(w.cardIn("alice").Key)})
		w.pass(time.Second)
		w.expectSent("Answer: teal…", "The person wrote: teal…")
	})
}
