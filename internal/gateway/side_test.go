package gateway_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/files"
	"gatewayd/internal/workspace"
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

func TestFilesPassBetweenAGroupAndItsSideConversations(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.tools = append(w.tools, files.Read())
		w.startWithTools("ask_user")
		send := func(sender chat.UserID, name string) (readIt string) {
			attached := w.addFiles(name)
			w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: sender}, Mentioned: true, Text: "keep this", Attachments: attached})
			w.pass(time.Second)
			return fmt.Sprintf(`read_file {"path":%q}`, workspace.AttachmentName(attached[0]))
		}
		expectRead := func(sender chat.UserID, call, want string) {
			w.platform.unread()
			w.model.follow(inOrder(explainsAndCalls("", call), callsAsTold))
			w.sayInGroup(sender, "what does it say?")
			w.expectSent(want + "…")
		}
		readPlan := send("carol", "plan.txt")
		w.sayInGroup("alice", askColour)
		w.pass(time.Second)
		expectRead("bob", readPlan, "PLAN.TXT")
		readNotes := send("bob", "notes.txt")
		w.press("alice", w.cardIn("group"), "red")
		w.pass(time.Second)
		expectRead("alice", readNotes, "NOTES.TXT")

		w.erase("carol")
		left, err := filepath.Glob(filepath.Join(w.dir, "main", "*", "*", "*", "plan.txt"))
		if err != nil || len(left) > 0 {
			t.Errorf("the erasure left %q (error: %v)", left, err)
		}
	})
}

func TestUndoAndRetryAfterASideAnswerAreAboutThatAnswer(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.sayInGroup("alice", askColour)
		w.pass(time.Second)
		w.model.follow(acknowledge)
		w.sayInGroup("bob", "okapi")
		w.platform.unread()
		w.sayInGroup("bob", "/retry")
		w.expectSent("ok")
		w.sayInGroup("alice", "red")
		w.platform.unread()
		w.sayInGroup("bob", "/undo")
		w.expectSent("okapi…")
		w.sayInGroup("carol", "hello")
		w.expectInPrompt(map[string]int{"okapi": 0, "wrote: red": 1})
	})
}

func TestAMessageDoesNotOvertakeItsSendersNew(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("ask_user")
		w.sayInGroup("carol", "zebra")
		w.sayInGroup("alice", askColour)
		w.platform.unread()
		w.model.follow(acknowledge)
		w.sayInGroup("bob", "/new")
		w.sayInGroup("bob", "okapi")
		w.sayInGroup("carol", "tapir")
		w.expectSent("once my question is answered…", "ok")
		w.pass(time.Second)
		w.sayInGroup("alice", "red")
		w.expectInPrompt(map[string]int{"okapi": 1, "zebra": 0, "tapir": 0})
	})
}

func TestAJobWhoseRunWaitsAsideDoesNotRunAgain(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.ApprovalTimeout = 10 * time.Hour
		w.addDeployTool()
		w.startWithTools("ask_user", "schedule")
		w.sayInGroup("bob", create(`"every":"1m"`, "ship it"))
		w.sayInGroup("alice", askColour)
		w.model.follow(inOrder(explainsAndCalls("", "deploy {}"), acknowledge))
		w.pass(5 * time.Minute)
		open, err := w.store.Read(t.Context()).OpenItemsOf("main", "bob")
		if err != nil || len(open) != 1 {
			t.Errorf("%d runs are open (error: %v)", len(open), err)
		}
	})
}

func TestASearchOfTheGroupFindsWhatWasAnsweredAsideButNothingPrivate(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{})
		w.startWithTools("ask_user", "search_history")
		w.sayInGroup("alice", askColour)
		w.model.follow(inOrder(explainsAndCalls("", readSalary), callsAsTold))
		w.pass(time.Second)
		w.sayInGroup("bob", "what is the salary of an okapi?")
		w.sayInGroup("alice", "red")
		w.model.follow(inOrder(explainsAndCalls("", `search_history {"query":"salary"}`), callsAsTold))
		w.platform.unread()
		w.sayInGroup("carol", "search")
		w.expectSent("salary of an okapi…")
		w.expectInPrompt(map[string]int{"salary-of": 0})
	})
}
