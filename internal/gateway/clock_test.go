package gateway_test

import (
	"fmt"
	"testing"
	"time"

	"gatewayd/internal/chat"
)

// setClockBack gives the stored rows the times that a clock would have written that was ahead by d.
func (w *world) setClockBack(d time.Duration) {
	w.t.Helper()
	for table, columns := range map[string][]string{
		"conversations": {"active_at", "due_at"},
		"inbox":         {"received_at"},
		"outbox":        {"created_at", "due_at", "unsure_since"},
		"approvals":     {"created_at", "expires_at"},
		"schedules":     {"next_at", "due_at"},
	} {
		for _, column := range columns {
			w.execSQL(fmt.Sprintf(`UPDATE %s SET %s = %[2]s + $1`, table, column), d.Milliseconds())
		}
	}
}

func TestClockSetBackHoldsNoReply(t *testing.T) {
	for _, ahead := range []time.Duration{30 * time.Second, 2 * time.Hour} {
		t.Run(ahead.String(), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.platform.fault = func(chat.Part) *chat.SendError { return &chat.SendError{Reason: chat.Unavailable} }
				w.start()
				w.say("a")
				w.kill()
				w.setClockBack(ahead)
				w.platform.fault = nil
				w.start()
				w.say("b")
				w.expectSent("re a", "re b")
			})
		})
	}
}

func TestClockSetBackProlongsNoLease(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.say("a")
		w.execSQL(`UPDATE conversations SET owner = 'a dead replica', due_at = $1`, time.Now().UnixMilli())
		w.setClockBack(2 * time.Hour)
		w.say("b")
		w.pass(16 * time.Second)
		w.expectSent("re a", "re b")
	})
}

func TestClockSetBackProlongsNoApproval(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addDeployTool()
		w.agent.ApprovalTimeout = time.Minute
		w.start()
		w.sayInGroup("alice", "go")
		w.setClockBack(2 * time.Hour)
		w.pass(50 * time.Second)
		w.expectSent(approvalCard)
		w.pass(20 * time.Second)
		w.expectSent("Expired…", "nobody approved…")
	})
}

func TestClockSetBackSkipsNoRunsAndRepeatsNone(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("schedule")
		w.schedule(`"every":"10m"`, "often")
		w.schedule(`"every":"24h"`, "daily")
		w.model.follow(echo)
		w.setClockBack(2 * time.Hour)
		w.pass(10*time.Minute + time.Second)
		w.expectSent("often…")
	})
}
