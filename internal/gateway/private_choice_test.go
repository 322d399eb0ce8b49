package gateway_test

import (
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/files"
	"gatewayd/internal/transcript"
)

func TestTheAskerCanSayInWordsThatTheGroupMaySeeTheAnswer(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{})
		w.startWithTools()
		for _, request := range []string{"How much? Answer here.", "多少钱？直接在群里回答"} {
			w.model.follow(inOrder(explainsAndCalls("", readSalary), callsAsTold))
			w.sayInGroup("alice", request)
			w.expectSentTo(map[string][]string{"group": {"salary-of-alice"}})
			w.expectInPrompt(map[string]int{transcript.PrivateNote: 0})
		}
		w.model.follow(inOrder(explainsAndCalls("", readSalary), explainsAndCalls("", readSalary), callsAsTold))
		w.sayInGroup("alice", "How much? Do not answer here.")
		w.expectSentTo(map[string][]string{"group": {answeredInDirect}, "alice": {"salary-of-alice…", shareCard}})
		w.expectInPrompt(map[string]int{transcript.PrivateNote: 1})
	})
}

// readLater has alice make, in the group, each kind of call that hands a text to a later turn. That turn reads her salary.
func readLater(t *testing.T, prefix, text string, expect func(*world)) {
	for name, call := range map[string]string{"foreground": inForeground(text), "background": inBackground(text), "job": create(`"in":"1h"`, text)} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.addPersonalTool(tools.Result{})
				w.startWithTasks("schedule")
				w.sayInGroup("alice", prefix+call)
				w.model.follow(inOrder(explainsAndCalls("", readSalary), worksAsTold))
				w.pass(time.Hour + time.Minute)
				expect(w)
			})
		})
	}
}

func TestNoTextThatAModelWritesCanHaveAnAnswerPostedInTheGroup(t *testing.T) {
	readLater(t, "", "/here\n"+readSalary, func(w *world) {
		w.expectAmongSent("Only you have this answer")
		w.expectNotInGroup("salary-of-alice")
	})
}

func TestHereHoldsForTheTasksAndJobsThatARequestStarts(t *testing.T) {
	readLater(t, "/here ", readSalary, func(w *world) {
		w.expectAllSent(map[string]int{"salary-of-alice": 1, "Only you": 0})
	})
}

func TestAJobsOwnerCanHaveItAlwaysPostInTheGroup(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{})
		w.startWithTools("schedule")
		w.sayInGroup("alice", create(`"every":"1h"`, "report"))
		w.platform.unread()
		run := func() {
			w.model.follow(inOrder(explainsAndCalls("", readSalary), writes("It is 9.")))
			w.pass(time.Hour + time.Minute)
		}
		run()
		w.expectSentTo(map[string][]string{"alice": {"It is 9.", "your schedule “report” in a group…"}})
		w.expectToast("bob", w.cardIn("alice"), "Always post there", "no longer")
		w.expectToast("alice", w.cardIn("alice"), "Always post there", "Posted")
		run()
		w.expectSentTo(map[string][]string{"group": {"It is 9.", "It is 9."}})
	})
}

func TestAReleasedJobStillAnswersWhereItWasMade(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.restoreDatabase("testdata/schema-8.db.gz")
		w.startForUpgrade()
		job, err := w.store.Read(t.Context()).Job(2)
		w.must(err)
		if !job.AnswersInChat {
			t.Errorf("the job %+v would answer in its owner's direct chat", job)
		}
	})
}

func TestAStoppedTurnLeavesNoPersonalFileOfItsTasks(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addPersonalTool(tools.Result{Text: strings.Repeat(" and more", 3400)})
		w.startWithTasks()
		w.sayInGroup("alice", inForeground(readSalary, "9m wait"))
		w.pass(time.Second)
		w.sayInGroup("alice", "/stop")
		w.pass(time.Second)
		if left := w.returnedFiles("group"); len(left) > 0 {
			t.Errorf("the group's workspace holds %q", left)
		}
	})
}

func TestAnothersTaskCannotOpenWhatAWaitingTurnHasSaved(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.Workspace = t.TempDir()
		w.addPersonalTool(tools.Result{Text: strings.Repeat(" and more", tools.MaxOutput)})
		w.tools = append(w.tools, files.List())
		w.startWithTasks("ask_user")
		w.model.follow(inOrder(slowly(time.Minute, explainsAndCalls("", `list_files {"path":".outputs"}`)),
			explainsAndCalls("", readSalary), explainsAndCalls("", askColour), acknowledge))
		w.sayInGroup("bob", "/background look around")
		w.sayInGroup("alice", "how much?")
		w.pass(time.Minute)
		w.expectInPrompt(map[string]int{"look around": 1, ".txt": 0})
	})
}

func TestTheAskersOtherGroupsAreNotListedToAGroup(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithColleagues()
		w.post(chat.Message{Chat: "m1", ChatName: "Merger with Acme", Mentioned: true, Text: "morning"})
		w.sayInGroup("alice", `send_message {"group":"e","text":"hi"}`)
		w.expectAmongSent("Merger with Acme")
		w.expectNotInGroup("Merger")
		w.sayInGroup("bob", "hello")
		w.expectInPrompt(map[string]int{"Merger": 0})
	})
}
