package gateway_test

import (
	"fmt"
	"testing"
	"time"

	"gatewayd/internal/chat"
)

func TestOthersAreAnsweredWhileOnePersonsTurnWaits(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.sayInGroup("carol", "zebra")
		w.sayInGroup("alice", askColour)
		w.platform.unread()
		w.model.follow(acknowledge)
		w.pass(time.Second)

		w.sayInGroup("bob", "okapi")
		w.expectSent("ok")
		w.expectInPrompt(map[string]int{"carol: zebra": 1, "Which colour": 0})
		w.sayInGroup("bob", "tapir")
		w.expectInPrompt(map[string]int{"carol: zebra": 1, "okapi": 1})

		w.press("alice", w.cardIn("group"), "red")
		w.pass(time.Second)
		w.sayInGroup("carol", "what did bob ask?")
		w.sayInGroup("bob", "and now?")
		w.expectInPrompt(map[string]int{"bob: okapi": 1, "bob: tapir": 1, "chose: red": 1})

		w.erase("bob")
		w.sayInGroup("carol", "again")
		w.expectInPrompt(map[string]int{"okapi": 0})
	})
}

func TestAMessageThatWasQueuedBeforeTheWaitBeganIsAnsweredToo(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.model.follow(inOrder(slowly(time.Second, callsAsTold), acknowledge))
		w.sayInGroup("alice", askColour)
		w.sayInGroup("bob", "hello")
		w.pass(time.Second)
		w.expectSent(questionCard, "ok")
	})
}

func TestManyPeopleWaitInOneGroupAndEachAnswersTheirOwn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		const people = 30
		for i := range people {
			w.sayInGroup(chat.UserID(fmt.Sprint("p", i)), askColour)
		}
		w.crash()
		w.platform.unread()
		w.sayInGroup("p7", "/stop")
		w.expectSent("Stopped…", "Withdrawn…")
		for i := people - 1; i >= 0; i-- {
			if i != 7 {
				w.sayInGroup(chat.UserID(fmt.Sprint("p", i)), fmt.Sprint("colour ", i))
				w.expectSent("Answered…", fmt.Sprint("The person wrote: colour ", i))
			}
		}
	})
}

func TestASideConversationForgetsWithTheGroup(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.sayInGroup("alice", askColour)
		w.sayInGroup("bob", "okapi")
		w.sayInGroup("carol", "tapir")
		w.sayInGroup("alice", "red")
		w.pass(time.Second)
		w.sayInGroup("alice", "/new")
		w.sayInGroup("alice", askColour)
		w.expectInPrompt(map[string]int{"okapi": 0})
		w.sayInGroup("bob", "hello")
		w.expectInPrompt(map[string]int{"okapi": 0, "tapir": 0})
	})
}

func TestWhoeverWaitsBehindALongTurnIsToldOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = inOrder(slowly(time.Minute, acknowledge), acknowledge)
		w.start()
		w.sayInGroup("alice", "think hard")
		w.sayInGroup("bob", "hello")
		w.pass(9 * time.Second)
		w.expectSent()
		w.sayInGroup("bob", "hello?")
		w.pass(50 * time.Second)
		w.expectSent("an earlier request…")
		w.pass(time.Second)
		w.expectSent("ok", "ok")
	})
}
