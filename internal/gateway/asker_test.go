package gateway_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/tools"
)

// addBookingTool gives the agent a tool that its asker confirms, and a model that calls it.
func (w *world) addBookingTool(title string) *tool {
	book := w.addTool("book", tools.Traits{}, 0)
	book.spec.Approval = true
	book.spec.AskerApproves = true
	book.spec.Describe = func(context.Context, tools.Call) (tools.Description, *tools.Result) {
		return tools.Description{Title: "Book this meeting?", Fields: []tools.Field{{Label: "Title", Value: title}}}, nil
	}
	w.model.script = callsThenEchoes("book")
	return book
}

func TestOnlyTheAskerConfirms(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		book := w.addBookingTool("Review")
		w.bot.Admins = []string{"root"}
		w.start()
		w.sayInGroup("alice", "go")
		w.expectSent("[Book this meeting?] Asked for by `alice`.\n\n**Title**: Review\n\nNothing happens unless…")
		card := w.cardIn("group")
		w.expectToast("bob", card, "Confirm", "Only the person who asked")
		w.expectToast("root", card, "Confirm", "Only the person who asked")
		w.sayInGroup("root", "/approve")
		w.sayInGroup("bob", "/approve")
		w.sayInGroup("alice", "yes")
		w.expectSent("Only the person who asked…", "do not have the right…", "does not decide…")
		if err := w.gateway.DecideApproval(t.Context(), approvalID(card), true, chat.Person{ID: chat.Operator}); !errors.Is(err, approvals.ErrAskerOnly) {
			t.Errorf("the operator's approval: %v", err)
		}
		w.crash()
		w.expectRuns(book, 0)

		w.sayInGroup("alice", "/approve")
		w.expectSent("Confirmed by `alice`…", "Confirmed", "book#1…")
		w.sayInGroup("alice", "again")
		w.expectToast("alice", w.cardIn("group"), "Cancel", "Cancelled")
		w.expectSent("Book this meeting?…", "Cancelled by…", "the person declined…")
		w.expectRuns(book, 1)
	})
}

func TestADescriptionStaysText(t *testing.T) {
	for name, c := range map[string]struct{ value, want string }{
		"markup":    {"[x](http://e.com) <at>", `\[x\](http\://e.com) &#60;at>…`},
		"invisible": {"a\u202eb", `U+202E…`},
		"lines":     {"a\n\n**When**: never", "**Title**:\n> a  \n>   \n> \\*\\*When…"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.addBookingTool(c.value)
				w.start()
				w.say("go")
				w.expectSent(c.want)
			})
		})
	}
}

func TestALongDescriptionIsShownWhole(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addBookingTool(strings.Repeat("x", 10*chat.MaxCardText) + "END")
		w.start()
		w.say("go")
		w.expectSent("xEND…", "in the message above…")
	})
}

func TestADescriptionMayWaitAndItsWaitDoesNotRepeatTheCall(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		book := w.addBookingTool("Review")
		book.takes = time.Minute
		describe, described := book.spec.Describe, 0
		book.spec.Describe = func(ctx context.Context, call tools.Call) (tools.Description, *tools.Result) {
			described++
			if call.Resumed == "" {
				return tools.Description{}, &tools.Result{Wait: &tools.Wait{ID: "consent", Deadline: time.Now().Add(time.Minute)}}
			}
			return describe(ctx, call)
		}
		w.start()
		w.say("go")
		w.expectSent()
		w.pass(time.Minute)
		w.press("alice", w.cardIn("alice"), "Confirm")
		w.crash()
		w.expectSent("Book this meeting?…", "Confirmed…", "Outcome unknown…")
		w.expectRuns(book, 1)
		if described != 2 {
			t.Errorf("the call was described %d times, want once before its wait and once after", described)
		}
	})
}

func TestNobodyIsAskedIfTheDescriptionFails(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		book := w.addBookingTool("")
		book.spec.Describe = func(context.Context, tools.Call) (tools.Description, *tools.Result) {
			return tools.Description{}, new(tools.Failure("No such room."))
		}
		w.start()
		w.say("go")
		w.expectSent("No such room.…")
		w.expectRuns(book, 0)
	})
}

func TestAnApproverStandsInForAnAskerWhoIsNotInTheChat(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		book := w.addBookingTool("Review")
		w.bot.Approvers = []string{"carol"}
		w.start()
		w.promptAsOperator("group", "go")
		w.expectToast("carol", w.cardIn("group"), "Approve", "Approved")
		w.expectRuns(book, 1)
	})
}

func TestAGroupWithoutAnApproverSendsTheCardToThem(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		deploy := w.addDeployTool()
		w.platform.members = map[chat.ChatID][]chat.UserID{"group": {"alice", "bob"}}
		w.start()
		w.sayInGroup("alice", "go")
		w.expectSentTo(map[string][]string{"group": {"sent this to the approvers…"}, "carol": {approvalCard}})
		w.expectToast("carol", w.cardIn("carol"), "Approve", "Approved")
		w.expectRuns(deploy, 1)
	})
}
