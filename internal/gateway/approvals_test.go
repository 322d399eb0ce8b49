package gateway_test

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

const approvalCard = "[Approve this call?]…"

// addDeployTool gives the agent a tool that needs carol's approval, and a model that calls it.
func (w *world) addDeployTool() *tool {
	deploy := w.addTool("deploy", tools.Traits{}, 0)
	deploy.spec.Approval = true
	w.bot.Approvers = []string{"carol"}
	w.model.script = callsThenEchoes("deploy")
	return deploy
}

func (w *world) expectRuns(tool *tool, times int) {
	w.t.Helper()
	if tool.started() != times {
		w.t.Fatalf("%s ran %d times, want %d", tool.spec.Name, tool.started(), times)
	}
}

func (w *world) expectToast(person chat.UserID, card chat.Part, label, want string) {
	w.t.Helper()
	if got := w.press(person, card, label); !strings.Contains(got, want) {
		w.t.Fatalf("%s pressed %s and was told %q, want %q", person, label, got, want)
	}
}

// expectAudit checks the whole audit log, each row as "action person subject".
func (w *world) expectAudit(want ...string) {
	w.t.Helper()
	rows, err := w.store.Read(w.t.Context()).AuditLog(store.RecordFilter{}, math.MaxInt64, 100)
	w.must(err)
	var got []string
	for _, row := range slices.Backward(rows) {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(row.Action, " ", row.Person, " ", row.Subject)), " "))
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the audit log has %q\nwant %q", got, want)
	}
}

func approvalID(card chat.Part) string {
	return regexp.MustCompile(`/approve (\w+)`).FindStringSubmatch(card.Text)[1]
}

func TestOnlyAnApproverApprovesAndOnlyOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.bot.Admins = []string{"root"}
		w.platform.names = map[chat.UserID]string{"alice": "Alice", "carol": "Carol"}
		w.start()
		w.sayInGroup("alice", "go")
		w.expectSent("For “Alice” (`alice`), the assistant asks to run `deploy`…")
		card := w.cardIn("group")
		w.expectToast("alice", card, "Approve", "Only an approver")
		w.expectToast("root", card, "Deny", "Only an approver")
		w.expectToast("", card, "Approve", "no longer")
		w.sayInGroup("alice", "/approve")
		w.post(chat.Message{Sender: chat.Person{ID: "carol"}, Text: "/approve " + approvalID(card)})
		w.expectSent("do not have the right…", "No such call…")
		w.expectRuns(deploy, 0)

		w.expectToast("carol", card, "Approve", "Approved")
		w.expectToast("carol", card, "Approve", "decided already")
		w.expectToast("carol", card, "Deny", "decided already")
		w.expectSent("Approved by “Carol” (`carol`)…", "deploy#1…")
		w.expectAudit("approval.pending alice deploy", "approval.approved carol deploy", "tool.started alice deploy", "tool.finished alice deploy")

		w.sayInGroup("alice", "again") // the model uses the same call id
		w.expectToast("carol", card, "Approve", "decided already")
		w.expectSent(approvalCard)
		w.expectRuns(deploy, 1)
	})
}

func TestSilenceDeniesAcrossARestart(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.start()
		w.sayInGroup("alice", "go")
		w.pass(9 * time.Minute)
		w.expectSent(approvalCard)
		w.stop()
		w.pass(time.Minute)
		w.start()
		w.expectSent("Expired…", "nobody approved…")
		w.expectToast("carol", w.cardIn("group"), "Approve", "has expired")
		w.expectRuns(deploy, 0)
		w.expectAudit("approval.pending alice deploy", "approval.expired deploy")
	})
}

func TestLateApprovalIsRefusedEvenIfNoWorkerHasExpiredIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.settings.Workers = 1
		w.model.script = slowly(20*time.Minute, w.model.script)
		w.start()
		w.sayInGroup("alice", "go")
		w.say("take the only worker")
		w.pass(30 * time.Minute)
		w.expectToast("carol", w.cardIn("group"), "Approve", "has expired")
		w.pass(time.Hour)
		w.expectRuns(deploy, 0)
	})
}

func TestWaitingSurvivesAnyNumberOfCrashes(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.start()
		w.sayInGroup("alice", "go")
		for range 4 {
			w.crash()
		}
		w.expectSent(approvalCard)
		w.press("carol", w.cardIn("group"), "Approve")
		w.expectSent("Approved by…", "deploy#1…")
		w.expectRuns(deploy, 1)
	})
}

func TestTypedAnswerNamesOneCallOfItsOwnChat(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.bot.GroupScope = "user"
		w.bot.AllowUsers = []string{"alice", "bob"} // carol may approve, and no more
		w.start()
		before := time.Now().Add(-time.Second)
		w.sayInGroup("alice", "go")
		first := w.cardIn("group")
		w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "carol"}, Mentioned: true, Text: "/approve", Created: before})
		w.sayInGroup("bob", "go")
		w.sayInGroup("carol", "/approve")
		w.sayInGroup("carol", "/approve nonsense")
		w.sayInGroup("carol", "go")
		w.expectSent(approvalCard, "No such call…", approvalCard, "Several calls…", "No such call…")

		w.sayInGroup("carol", "/deny "+strings.ToUpper(approvalID(first)))
		w.expectSent("Denied by…", "Denied", "an approver denied…")
		w.expectRuns(deploy, 0)
		w.sayInGroup("carol", "/approve")
		w.expectRuns(deploy, 1)
	})
}

func TestCallInADirectChatGoesToTheApprovers(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.bot.Approvers = []string{"carol", "dave"}
		w.start()
		w.say("go")
		w.expectSent(approvalCard, approvalCard, approvalCard)
		if own := w.cardIn("alice"); !strings.Contains(own.Text, "sent this to the approvers") {
			t.Errorf("the requester's card: %s", own.Text)
		}
		w.expectToast("alice", w.cardIn("alice"), "Approve", "Only an approver")
		w.sayInGroup("carol", "/approve "+approvalID(w.cardIn("carol")))
		w.expectSent("No such call…")
		w.expectToast("dave", w.cardIn("dave"), "Approve", "Approved")
		w.expectToast("carol", w.cardIn("carol"), "Deny", "decided already")
		if shown := strings.Join(w.platform.unread(), "\n"); strings.Count(shown, "Approved by `dave`") != 3 {
			t.Errorf("not every card shows the outcome:\n%s", shown)
		}
		w.expectRuns(deploy, 1)
	})
}

func TestMessageBehindAnApprovalIsToldWhyOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addDeployTool()
		w.start()
		w.sayInGroup("alice", "go")
		w.sayInGroup("alice", "hello?")
		w.sayInGroup("alice", "anyone?")
		w.expectSent(approvalCard, "send `/stop`…")
		w.model.script = echo
		w.sayInGroup("carol", "/compress")
		w.expectSent("`/approve " + approvalID(w.cardIn("group")) + "`…")
		w.press("carol", w.cardIn("group"), "Approve")
		w.expectSent("Approved by…", "deploy#1+[alice] hello?+[alice] anyone?…", "too little…")
	})
}

func TestStopWithdrawsAnApproval(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.start()
		w.sayInGroup("alice", "go")
		w.sayInGroup("alice", "/stop")
		w.expectSent(approvalCard, "Stopped…", "Withdrawn…")
		w.expectToast("carol", w.cardIn("group"), "Approve", "decided already")
		w.expectRuns(deploy, 0)
	})
}

func TestCardOfAToolThatWentAwayIsWithdrawn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addDeployTool()
		w.start()
		w.sayInGroup("alice", "go")
		w.stop()
		w.tools = nil
		w.start()
		w.pass(w.agent.ApprovalTimeout)
		w.expectSent(approvalCard, "Withdrawn…", "no tool named…")
	})
}

func TestThreeDenialsEndATurnHoweverTheCallsAreBatched(t *testing.T) {
	for _, batch := range []int{1, 5} {
		t.Run(fmt.Sprint(batch), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				deploy := w.addDeployTool()
				w.model.script = func(_ context.Context, req llm.Request) (transcript.Assistant, error) {
					if req.NoCalls {
						return transcript.Assistant{Text: "What should I do instead?"}, nil
					}
					answer := calling(slices.Repeat([]string{"deploy"}, batch)...)
					for i := range answer.Calls {
						answer.Calls[i].ID = fmt.Sprint("call", len(req.Messages), "-", i)
						answer.Calls[i].Arguments = fmt.Sprintf(`{"way":%q}`, strings.Repeat("x", len(req.Messages)*batch+i))
					}
					return answer, nil
				}
				w.start()
				w.sayInGroup("alice", "go")
				for range 3 {
					w.expectToast("carol", w.cardIn("group"), "Deny", "Denied")
				}
				w.expectSent(approvalCard, "Denied by…", approvalCard, "Denied by…", approvalCard, "Denied by…", "instead?…")
				w.expectRuns(deploy, 0)
			})
		})
	}
}

func TestCardShowsTheExactCall(t *testing.T) {
	long := strings.Repeat("x", chat.MaxCardText)
	for name, c := range map[string]struct {
		arguments string
		want      []string
	}{
		"invisible": {"{\"a\":\"ls\u202e\u200b\"}", []string{`ls\u202e\u200b…`}},
		"fences":    {"{\"a\":\"``` **safe**\"}", []string{"````json\n…"}},
		"secret":    {`{"a":"` + secret + `"}`, []string{`"[redacted]"…`}},
		"long":      {`{"a":"` + long + `END"}`, []string{long + "END…", "in the message above…"}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.addDeployTool()
				w.model.script = func(context.Context, llm.Request) (transcript.Assistant, error) {
					return transcript.Assistant{Calls: []transcript.Call{{ID: "c", Name: "deploy", Arguments: c.arguments}}}, nil
				}
				w.start()
				w.sayInGroup("alice", "go")
				w.expectSent(c.want...)
			})
		})
	}
}

func TestAReactionToACopyStartsNoTurnInTheRequestersChat(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addDeployTool()
		w.bot.AnswerReactions = true
		w.start()
		w.say("deploy")
		hers := w.cardIn("carol")
		w.press("carol", hers, "Approve")
		w.platform.unread()

		w.must(w.platform.sink.React(t.Context(), chat.Reaction{Message: chat.MessageID(hers.Key), Person: "carol", Emoji: "OK", At: time.Now()}))
		w.pass(time.Second)
		w.expectSent()
	})
}
