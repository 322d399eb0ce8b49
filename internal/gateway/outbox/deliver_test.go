package outbox

import (
	"errors"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

func TestWhatFollowsAFailedAttempt(t *testing.T) {
	reworkable := failure(chat.Rejected)
	reworkable.Replacements = []chat.Part{{Key: "b1", To: toAlice, Text: "b1"}, {Key: "b2", To: toAlice, Text: "b2"}}
	busy := &chat.SendError{Reason: chat.RateLimited, Err: &chat.BusyError{RetryAfter: time.Second}}
	whole := []string{"a", "b", "c", "next"}
	for name, test := range map[string]struct {
		err       error
		shown     []string
		outcome   outcome
		uncertain bool     // the second attempt is told that the first may have been applied
		kept      []string // what an operator can send again
	}{
		"rate limited":     {err: failure(chat.RateLimited), shown: whole, outcome: postponed},
		"unavailable":      {err: failure(chat.Unavailable), shown: whole, outcome: postponed},
		"ambiguous":        {err: failure(chat.Ambiguous), shown: whole, outcome: postponed, uncertain: true},
		"an untyped error": {err: errors.New("EOF"), shown: whole, outcome: postponed, uncertain: true},
		"a busy chat":      {err: busy, shown: whole, outcome: deferred},
		"rejected in this form": {
			err: reworkable, shown: []string{"a", "b1", "b2", "c", "next"}, outcome: reworked,
		},
		"rejected": {
			err: failure(chat.Rejected), shown: []string{"a", replyUndelivered.English, "next"}, outcome: undeliverable, kept: []string{"b", "c"},
		},
		"filtered": {
			err: failure(chat.Filtered), shown: []string{"a", "c", replyFiltered.English, "next"}, outcome: undeliverable, kept: []string{"b"},
		},
		"quota spent": {
			err: failure(chat.QuotaSpent), shown: []string{"a", "next"}, outcome: undeliverable, kept: []string{"b", "c"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withOutbox(t, func(t *testing.T, f *fixture) {
				f.fail("b", test.err)
				f.say("a\nb\nc")
				f.say("next")
				f.pass(2 * time.Second)
				f.expectShown(test.shown...)
				equal(t, f.counted(test.outcome), 1)
				if attempts := f.attemptsAt("b"); len(attempts) > 1 {
					equal(t, attempts[1].Key, attempts[0].Key)
					equal(t, attempts[1].Uncertain, test.uncertain)
					equal(t, f.attemptsAt("c")[0].Uncertain, false)
				}
				f.resendAll()
				f.expectShown(test.kept...)
			})
		})
	}
}

func TestNoticeOfAFailedReplyGetsNoNoticeOfItsOwn(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.setFault(func(chat.Part) error { return failure(chat.Rejected) })
		f.say("a")
		equal(t, f.counted(undeliverable), 2)
		f.expectKept(1) // the notice would be wrong once the reply has been sent again
	})
}

func TestAWaitingReplyHoldsUpOnlyItsLane(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.fail("first", &chat.SendError{Reason: chat.RateLimited, RetryAfter: 20 * time.Second})
		f.answer(chat.Reply{To: chat.Address{Chat: "group", ReplyTo: "m1"}, Text: "first"})
		f.answer(chat.Reply{To: chat.Address{Chat: "group", ReplyTo: "m2"}, Text: "second"})
		f.answer(chat.Reply{To: chat.Address{Chat: "group", Thread: "topic"}, Text: "in a topic"})
		f.answer(chat.Reply{To: chat.Address{User: "group"}, Text: "to a person"})
		f.pass(19 * time.Second)
		f.expectShown("in a topic", "to a person")
		f.pass(time.Second)
		f.expectShown("first", "second")
	})
}

func TestAnAbsurdRetryAfterIsCut(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.fail("a", &chat.SendError{Reason: chat.RateLimited, RetryAfter: 1000 * time.Hour})
		f.say("a")
		f.pass(store.MaxReplyPause)
		f.expectShown("a")
	})
}

func TestPausesGrowToAMinute(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.setFault(func(chat.Part) error { return failure(chat.Unavailable) })
		f.say("a")
		f.pass(10 * time.Minute)
		attempts := f.attemptsAt("a")
		pauseAfter := func(n int) time.Duration { return attempts[n].at.Sub(attempts[n-1].at) }
		if len(attempts) < quickAttempts+2 {
			t.Fatalf("%d attempts in ten minutes", len(attempts))
		}
		first, lastQuick, slow := pauseAfter(1), pauseAfter(quickAttempts), pauseAfter(quickAttempts+1)
		if first > time.Second || lastQuick < 2*time.Second || lastQuick > 12*time.Second || slow < 30*time.Second || slow > 90*time.Second {
			t.Errorf("the pauses were %v, later %v, and then %v", first, lastQuick, slow)
		}
	})
}

func TestAReplyOutlastsARestartButNotADay(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.setFault(func(chat.Part) error { return failure(chat.Unavailable) })
		f.say("a")
		f.stop(0)
		f.pass(giveUpAfter - time.Minute)
		f.start()
		f.expectKept(0)
		f.pass(2 * time.Minute)
		f.expectKept(1)

		f.setFault(nil)
		f.say("next")
		f.expectShown("next")
	})
}

func TestAReplacementKeepsMentionsAndThumbs(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		rejected := failure(chat.Rejected)
		rejected.Replacements = []chat.Part{{Key: "1", To: toAlice, Text: "head"}, {Key: "2", To: toAlice, Text: "tail"}}
		f.fail("whole", rejected)
		f.answer(chat.Reply{To: toAlice, Text: "whole", Mentions: []chat.UserID{"bob"}, Thumbs: "1-1"})
		equal(t, f.attemptsAt("head")[0].Part, chat.Part{Key: "1", To: toAlice, Text: "head", Mentions: []chat.UserID{"bob"}, Droppable: true})
		equal(t, f.attemptsAt("tail")[0].Thumbs, "1-1")
	})
}

func TestACardOverwritesTheMessageThatItReplaces(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.answer(chat.Reply{Key: "question", To: toAlice, Text: "intro", Card: &chat.Card{Text: "open"}})
		f.answer(chat.Reply{Replaces: "question", To: toAlice, Card: &chat.Card{Text: "settled"}})
		f.answer(chat.Reply{Replaces: "never sent", To: toAlice, Card: &chat.Card{Text: "new"}})
		equal(t, f.attemptsAt("settled")[0].Edits, "question/card")
		equal(t, f.attemptsAt("new")[0].Edits, "")
	})
}

func TestAControlReplyHurriesTheAnswerAheadOfIt(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.fail("answer", &chat.SendError{Reason: chat.RateLimited, Err: &chat.BusyError{RetryAfter: time.Minute}})
		f.say("answer")
		f.write(func(tx *store.Tx) error { return f.outbox.Post(tx, 1, chat.Reply{To: toAlice, Text: "control"}) })
		f.pass(time.Second)
		f.expectShown("answer", "control")
		attempts := f.attemptsAt("answer")
		equal(t, []chat.Priority{attempts[0].priority, attempts[1].priority}, []chat.Priority{chat.AnswerPriority, chat.ControlPriority})
	})
}

func TestAFileIsReadFromTheStoreAndThenDeleted(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.fail("", failure(chat.Unavailable))
		f.answer(chat.Reply{To: toAlice, File: &chat.Upload{Name: "a.txt", Blob: "blob", Content: strings.NewReader("content")}})
		f.pass(time.Second)
		f.expectShown("content")
		if _, err := f.store.Read(t.Context()).Blob("blob"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("looking for the sent file gave %v", err)
		}
	})
}

func TestAPersonsStopDropsOnlyWhatCannotHaveArrived(t *testing.T) {
	for reason, want := range map[chat.SendReason][]string{chat.Unavailable: {"a"}, chat.Ambiguous: {"a", "b"}} {
		t.Run(string(reason), func(t *testing.T) {
			withOutbox(t, func(t *testing.T, f *fixture) {
				f.fail("b", failure(reason))
				f.say("a\nb\nc")
				f.write(func(tx *store.Tx) error {
					replies, err := f.outbox.Droppable(tx, 1, toAlice)
					if err != nil {
						return err
					}
					return tx.StopReply(replies[0])
				})
				f.pass(time.Minute)
				f.expectShown(want...)
				f.expectKept(0)
				equal(t, f.counted(dropped), 1)
			})
		})
	}
}

func TestAPanicIsTriedThreeTimesAndIsAProblemForAMinute(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.setFault(func(part chat.Part) error {
			if part.Text == "a" {
				panic("a bug")
			}
			return nil
		})
		f.say("a")
		f.pass(5 * time.Second)
		equal(t, len(f.attemptsAt("a")), maxPanics)
		f.expectShown(replyUndelivered.English)
		equal(t, len(f.outbox.Problems()), 1)
		f.pass(panicProblemFor)
		equal(t, f.outbox.Problems(), nil)
	})
}

func TestRepliesWaitWhileAnotherReplicaHasTheConnection(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.setOffline(true)
		f.say("a")
		f.pass(5 * time.Second)
		began := time.Now()
		f.stop(time.Minute)
		equal(t, time.Since(began), 0)
		f.start()
		equal(t, len(f.attemptsAt("a")), 0)

		f.setOffline(false)
		f.pass(2 * time.Second)
		f.expectShown("a")
	})
}

func TestStopWaitsForRepliesOnlyAsLongAsItMay(t *testing.T) {
	withOutbox(t, func(t *testing.T, f *fixture) {
		f.setFault(func(part chat.Part) error {
			if part.Text == "stuck" {
				return failure(chat.Unavailable)
			}
			return nil
		})
		f.say("stuck")
		began := time.Now()
		f.stop(time.Second)
		equal(t, time.Since(began), time.Second)

		f.fail("stuck", failure(chat.Unavailable))
		f.start()
		f.stop(time.Minute)
		f.expectShown("stuck")
		f.start()
	})
}
