package gateway_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
)

// failing fails the first attempts at parts that contain text.
func failing(text string, times int, failure chat.SendError) func(chat.Part) *chat.SendError {
	failure.Err = errors.New("injected")
	return func(p chat.Part) *chat.SendError {
		if !strings.Contains(p.Text, text) || times == 0 {
			return nil
		}
		times--
		return &failure
	}
}

func TestEachPartArrivesOnceAndInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		failure chat.SendError
		want    []string
	}{
		"rate limited": {chat.SendError{Reason: chat.RateLimited, RetryAfter: 3 * time.Second}, []string{"re a", "B", "c", "re next"}},
		"unavailable":  {chat.SendError{Reason: chat.Unavailable}, []string{"re a", "B", "c", "re next"}},
		"ambiguous":    {chat.SendError{Reason: chat.Ambiguous}, []string{"re a", "B", "c", "re next"}},
		"replaced": {
			chat.SendError{Reason: chat.Rejected, Replacements: []chat.Part{{Key: "1", Text: "b1"}, {Key: "2", Text: "b2"}}},
			[]string{"re a", "b1", "b2", "c", "re next"},
		},
		"filtered":    {chat.SendError{Reason: chat.Filtered}, []string{"re a", "c", "content rules…", "re next"}},
		"rejected":    {chat.SendError{Reason: chat.Rejected}, []string{"re a", "could not deliver…", "re next"}},
		"quota spent": {chat.SendError{Reason: chat.QuotaSpent}, []string{"re a", "re next"}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.platform.fault = failing("B", 3, c.failure)
				w.start()
				w.say("a¦B¦c")
				w.say("next")
				w.crash()
				w.pass(time.Minute)
				w.expectSent(c.want...)
			})
		})
	}
}

func TestRetryAfterIsHonouredAndHoldsUpNoOtherChat(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.platform.fault = failing("slow", 1, chat.SendError{Reason: chat.RateLimited, RetryAfter: time.Minute})
		w.start()
		w.say("slow")
		w.sayInGroup("bob", "other")
		w.pass(59 * time.Second)
		w.expectSent("other…")
		if age := w.metric("gatewayd_outbox_oldest_age_seconds"); age != 59 {
			t.Errorf("the outbox's age is %v", age)
		}
		w.pass(time.Second)
		w.expectSent("re slow")
	})
}

func TestPanicInSendCostsOneReplyAndShowsAsAProblem(t *testing.T) {
	for name, fault := range map[string]func() *chat.SendError{
		"in Send": func() *chat.SendError { panic("injected") },
		"in the adapter's pool": func() *chat.SendError {
			return &chat.SendError{Reason: chat.Unavailable, Err: &executor.PanicError{Value: "injected"}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				attempts := 0
				w.platform.fault = func(p chat.Part) *chat.SendError {
					if p.Text != "re bad" {
						return nil
					}
					attempts++
					return fault()
				}
				w.start()
				w.say("bad")
				w.say("next")
				w.pass(5 * time.Second)
				w.expectSent("re next", "could not deliver…")
				if kept := w.metric("gatewayd_outbox_undelivered"); attempts != 3 || kept != 1 {
					t.Errorf("%d attempts, and %v replies kept", attempts, kept)
				}
				if problems := w.gateway.Problems(t.Context()); len(problems) != 1 || !strings.Contains(problems[0], "panicked") {
					t.Errorf("the problems are %q", problems)
				}
				w.pass(time.Minute)
				if problems := w.gateway.Problems(t.Context()); len(problems) != 0 {
					t.Errorf("a minute later the problems are %q", problems)
				}
			})
		})
	}
}
