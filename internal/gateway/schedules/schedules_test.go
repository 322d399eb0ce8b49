package schedules

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"gatewayd/internal/agent"
	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/tools/schedule"
	"gatewayd/internal/transcript"
	"gatewayd/test/bottest"
	"gatewayd/test/storetest"
)

// addJob stores a job of Alice's that is due now. If every is zero, it runs once.
func addJob(t *testing.T, f *bottest.Fixture, every time.Duration) assistant.Job {
	job, err := f.Store.Schedules().Add(t.Context(), "key", assistant.Job{
		Owner:     assistant.Caller{Bot: "main", Chat: "alice", Direct: true, Person: "alice"},
		Prompt:    "/new",
		Timetable: assistant.Timetable{Start: time.Now(), Every: every, Zone: "UTC"},
		Next:      time.Now(),
	}, 10)
	f.Must(err)
	return job
}

func TestADueJobFiresOnceWaitsOrIsPaused(t *testing.T) {
	byDepartment := func(f *bottest.Fixture) {
		f.Config.AllowUsers = nil
		f.Config.AllowDepartments = []string{"sales"}
	}
	for name, test := range map[string]struct {
		change func(*bottest.Fixture)
		runs   int
		paused assistant.PauseReason
	}{
		"its run stays open":  {change: func(*bottest.Fixture) {}, runs: 1},
		"its bot is gone":     {change: func(f *bottest.Fixture) { f.Name = "renamed" }},
		"its tool is gone":    {change: func(f *bottest.Fixture) { f.Agents["default"] = bottest.NewAgent("default", agent.Config{}) }, paused: assistant.PausedNoTool},
		"its owner has moved": {change: byDepartment, paused: assistant.PausedNoAccess},
		"the platform is down": {change: func(f *bottest.Fixture) {
			byDepartment(f)
			f.Platform.LookupError = errors.New("down")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
				f.Agents["default"] = bottest.NewAgent("default", agent.Config{Tools: []string{schedule.Name}})
				test.change(f)
				job := addJob(t, f, time.Minute)
				for range 2 { // as two replicas
					s := Start(t.Context(), Options{Bots: f.Find, Store: f.Store, Log: f.Log, Registerer: prometheus.NewRegistry()})
					defer s.Stop(context.Background())
				}
				time.Sleep(90 * time.Second)
				synctest.Wait()

				runs, err := f.Read().OpenItemsOf("main", "alice")
				f.Must(err)
				job, err = f.Read().Job(job.ID)
				f.Must(err)
				if len(runs) != test.runs || job.Paused != test.paused {
					t.Fatalf("got %d runs of %+v", len(runs), job)
				}
				for _, run := range runs {
					if run.Job != job.ID || run.Command != "" || run.Message.ReplyAddress() != (chat.Address{Chat: "alice", Direct: true}) {
						t.Errorf("the run is %+v", run)
					}
				}
			})
		})
	}
}

// endRun records the end of a run, and reports whether its owner is told anything.
func endRun(t *testing.T, f *bottest.Fixture, job assistant.Job, end transcript.Outcome) (told bool) {
	item := store.InboxItem{Job: job.ID, Message: runMessage(job, time.Now())}
	notice := storetest.Commit(t, f.Store, func(tx *store.Tx) (store.OutboxReply, error) { return RecordRunEnd(tx, f.Bot, item, end, chat.English) })
	return len(notice.Parts) > 0
}

func TestOnlyFailuresInARowPauseAJob(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		job := addJob(t, f, time.Hour)
		ends := []transcript.Outcome{
			transcript.Failed, transcript.Failed, transcript.Stopped, transcript.Failed, transcript.Failed, transcript.Answered,
			transcript.Failed, transcript.OutOfTime, transcript.OutOfTokens,
		}
		for i, end := range ends {
			told := endRun(t, f, job, end)
			stored, err := f.Read().Job(job.ID)
			f.Must(err)
			if last := i == len(ends)-1; told != last || (stored.Paused == assistant.PausedFailing) != last {
				t.Fatalf("after run %d, told is %t of %+v", i, told, stored)
			}
		}
	})
}

func TestAReminderIsKeptUntilItHasBeenAnswered(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		job := addJob(t, f, 0)
		for i, step := range []struct {
			end  transcript.Outcome
			told bool
			err  error
		}{
			{transcript.Failed, true, nil},
			{transcript.Answered, false, assistant.ErrNotFound},
			{transcript.Failed, false, assistant.ErrNotFound}, // as if it was removed during its run
		} {
			told := endRun(t, f, job, step.end)
			if _, err := f.Read().Job(job.ID); told != step.told || !errors.Is(err, step.err) {
				t.Errorf("step %d: told is %t, and reading the job gave %v", i, told, err)
			}
		}
	})
}
