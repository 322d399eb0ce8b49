package tasks

import (
	"errors"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/test/bottest"
	"gatewayd/test/storetest"
)

// delegate starts a task for each goal, in the background of a person's direct chat. All of a person's calls are in one tree.
func delegate(t *testing.T, f *bottest.Fixture, person chat.UserID, goals ...string) (d store.Delegation, started []store.Task, err error) {
	m := f.Message(chat.Message{Sender: chat.Person{ID: person}})
	err = f.Store.Write(t.Context(), func(tx *store.Tx) error {
		parent, err := tx.OpenConversation(f.ConversationOf(m), "")
		if err != nil {
			return err
		}
		d = store.Delegation{
			CallKey: string(m.ID), Bot: f.Name, Asker: m.Sender, Parent: parent.ID, Tree: chat.MessageID(person), To: m.ReplyAddress(), Background: true,
		}
		drafts := make([]draft, len(goals))
		for i, goal := range goals {
			drafts[i] = newDraft(f.Bot, parent, d, i, "")
			drafts[i].goal.Message.Text = goal
		}
		d, started, err = start(tx, f.Bot, d, drafts)
		return err
	})
	return d, started, err
}

func end(t *testing.T, f *bottest.Fixture, task store.Task, outcome transcript.Outcome, result store.TaskResult) (ended bool) {
	return storetest.Commit(t, f.Store, func(tx *store.Tx) (bool, error) { return End(tx, f.Bot, task.ID, outcome, result) })
}

func reportsOf(f *bottest.Fixture, d store.Delegation) []store.InboxItem {
	reports, err := f.Read().Items(d.Parent, store.Waiting)
	f.Must(err)
	return reports
}

func TestADelegationIsStartedOrRefusedWhole(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.TaskLimits = bots.TaskLimits{MaxPerPerson: 3, MaxTotal: 4}
		for i, step := range []struct {
			person  chat.UserID
			goals   []string
			refusal string
		}{
			{"alice", []string{"Read the report"}, ""},
			{"alice", []string{"read  the report."}, ""},
			{"alice", []string{"READ THE REPORT！"}, sameGoalAgain.In(chat.English, "“READ THE REPORT！”", 2)},
			{"alice", []string{"a", "b"}, tooManyForPerson.In(chat.English, 3, 2)},
			{"bob", []string{"a", "b", "c"}, tooManyInAll.In(chat.English, 4)},
			{"bob", []string{"Read the report", "b"}, ""},
		} {
			_, _, err := delegate(t, f, step.person, step.goals...)
			var got string
			if refusal, ok := errors.AsType[*Refusal](err); ok {
				got = refusal.Reason
			} else {
				f.Must(err)
			}
			if got != step.refusal {
				t.Errorf("step %d: the refusal is %q, want %q", i, got, step.refusal)
			}
		}
	})
}

func TestTheLastEndBringsOneReportAsPrivateAsAnyResult(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.TaskLimits = bots.TaskLimits{MaxPerPerson: 2, MaxTotal: 2}
		d, started, err := delegate(t, f, "alice", "a", "b")
		f.Must(err)
		secret := store.TaskResult{Text: "one\ntwo", Privacy: transcript.Private, Provenance: transcript.Provenance{Quoted: []string{"bob"}}}
		if !end(t, f, started[0], transcript.Answered, secret) || len(reportsOf(f, d)) != 0 {
			t.Fatal("the first task did not end, or was reported alone")
		}
		if end(t, f, started[0], transcript.Failed, store.TaskResult{}) {
			t.Error("a task ended twice")
		}
		end(t, f, started[1], transcript.Stopped, store.TaskResult{})

		reports := reportsOf(f, d)
		if len(reports) != 1 {
			t.Fatalf("got %d reports", len(reports))
		}
		request := reports[0].Request
		if reports[0].Privacy != transcript.Private || !strings.Contains(request.Context, "\n> one\n> two\n") || request.Provenance.Quoted[0] != "bob" {
			t.Errorf("the report has the privacy %v and is %+v", reports[0].Privacy, request)
		}
	})
}

func TestStoppedTasksAreNotReported(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.TaskLimits = bots.TaskLimits{MaxPerPerson: 1, MaxTotal: 1}
		d, started, err := delegate(t, f, "alice", "a")
		f.Must(err)
		end(t, f, started[0], transcript.Stopped, store.TaskResult{Text: "half of it"})
		open, err := f.Read().OpenDelegations(f.Name)
		if reports := reportsOf(f, d); err != nil || len(reports) != 0 || len(open) != 0 {
			t.Errorf("got the reports %+v and the open delegations %+v (%v)", reports, open, err)
		}
	})
}
