package wecom

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	emulator "gatewayd/test/wecom"
)

const answerFollows = "The answer will follow in a new message."

func (f *fixture) answerPart(to chat.Address, preview chat.PreviewState) chat.Part {
	return f.Split(chat.Reply{Key: "answer", To: to, Text: "an answer", Preview: preview})[0]
}

// cancelOnHit returns a context that ends once a fault has broken a command.
func (f *fixture) cancelOnHit(fault interface{ WaitHits(time.Duration, int) bool }) context.Context {
	ctx, cancel := context.WithCancel(f.Context())
	go func() {
		fault.WaitHits(patience, 1)
		cancel()
	}()
	return ctx
}

func TestASocketThatIsNoLongerSubscribedIsReplaced(t *testing.T) {
	f := start(t)
	part := f.answerPart(f.ask(), "")
	f.server.Unsubscribe()
	f.expectFailure(t.Context(), part, chat.Unavailable)
	next(f, f.sink.resumed)
	_, err := f.Send(t.Context(), part)
	f.must(err)
	f.expectChat("an answer")
}

func TestAStreamIsFinishedBeforeItsLimitAndTheAnswerStillArrives(t *testing.T) {
	f := start(t, func(f *fixture) { f.timing.stream = 300 * time.Millisecond })
	to := f.ask()
	preview, state := f.beginPreview(t.Context(), to)
	f.expectChat(answerFollows)
	f.must(preview.Show(t.Context(), chat.Frame{Text: "more", Elapsed: time.Hour}))
	f.reply(chat.Reply{Key: "answer", To: to, Text: "an answer", Preview: state}, "")
	f.expectChat(answerFollows, "an answer")
}

func TestAnAnswerIsPushedIfItsStreamHasExpired(t *testing.T) {
	f := start(t)
	to := f.ask()
	_, state := f.beginPreview(t.Context(), to)
	f.server.Configure(func(s *emulator.Settings) { s.StreamLimit = 0 })
	f.reply(chat.Reply{Key: "answer", To: to, Text: "an answer", Preview: state}, "")
	f.expectChat("unfinished", "an answer")
}

func TestAfterADroppedSocketNoStaleHandleIsUsedAndGroupsAreHeard(t *testing.T) {
	f := start(t)
	to := f.ask()
	_, state := f.beginPreview(t.Context(), to)
	f.server.DropSockets()
	next(f, f.sink.resumed)
	f.reply(chat.Reply{Key: "answer", To: to, Text: "an answer", Preview: state}, "")
	f.expectChat("unfinished", "an answer")
	f.assertEqual("refusals", f.server.Refusals(), []string(nil))

	f.server.NewGroup("alice").Post(emulator.Draft{Text: "hello", Mention: true})
	f.assertEqual("the group's message", next(f, f.sink.messages).Text, "hello")
}

func TestARefusedHandleFallsBackToAPush(t *testing.T) {
	f := start(t)
	for _, code := range []int{846604, 846605} {
		f.server.Inject(emulator.Fault{Kind: emulator.Refuse, Cmd: cmdReply, Code: code, Times: 1})
		f.reply(chat.Reply{Key: "answer", To: f.ask(), Text: "an answer"}, "")
	}
	f.expectChat("an answer", "an answer")
}

func TestAnUnansweredLastFrameIsRepeatedAndNotDoubled(t *testing.T) {
	f := start(t)
	to := f.ask()
	_, state := f.beginPreview(t.Context(), to)
	part := f.answerPart(to, state)
	lost := f.server.Inject(emulator.Fault{Kind: emulator.LoseAnswer, Times: 1})
	f.expectFailure(f.cancelOnHit(lost), part, chat.Ambiguous)
	part.Uncertain = true
	_, err := f.Send(t.Context(), part)
	f.must(err)
	f.expectChat("an answer")
}

func TestEachRepeatOfAFrameGetsAnAnswerOfItsOwn(t *testing.T) {
	f := start(t)
	part := f.answerPart(f.ask(), "")
	ignored := f.server.Inject(emulator.Fault{Kind: emulator.Ignore, Times: 1})
	f.expectFailure(f.cancelOnHit(ignored), part, chat.Ambiguous)
	part.Uncertain = true
	for _, code := range []int{codeChatTooFast, codeTooConcurrent} {
		f.server.Inject(emulator.Fault{Kind: emulator.Refuse, Code: code, Times: 1})
		f.expectFailure(t.Context(), part, chat.RateLimited)
	}
	_, err := f.Send(t.Context(), part)
	f.must(err)
	f.expectChat("an answer")
}

func TestALateAnswerIsNotTakenForTheNextFrames(t *testing.T) {
	f := start(t)
	to := f.ask()
	late := f.server.Inject(emulator.Fault{Kind: emulator.AnswerLate, Cmd: cmdReply, Times: 1})
	_, state := f.beginPreview(f.cancelOnHit(late), to)
	f.server.Inject(emulator.Fault{Kind: emulator.Refuse, Code: codeChatTooFast, Times: 1})
	go late.Lift()
	part := f.answerPart(to, state)
	f.expectFailure(t.Context(), part, chat.RateLimited)
	_, err := f.Send(t.Context(), part)
	f.must(err)
	f.expectChat("an answer")
}

func TestAFrameThatIsNeverAnsweredCostsNeitherTheAnswerNorAnOpenStream(t *testing.T) {
	f := start(t)
	to := f.ask()
	lost := f.server.Inject(emulator.Fault{Kind: emulator.LoseAnswer, Cmd: cmdReply, Times: 1})
	_, state := f.beginPreview(f.cancelOnHit(lost), to)
	s := f.session.Load()
	s.mu.Lock()
	s.pending[s.handles.Find(to)].deadline = time.Now() // as if the wait for its answer were over
	s.mu.Unlock()
	f.reply(chat.Reply{Key: "answer", To: to, Text: "an answer", Preview: state}, "")
	f.expectChat(answerFollows, "an answer")
}

func TestAnEvictedBotSaysSoAndWaitsLong(t *testing.T) {
	f := start(t)
	evicted := f.session.Load()
	socket, _, err := newAdapter(f.server).subscribe(t.Context())
	f.must(err)
	defer socket.Close()
	next(f, evicted.ctx.Done())
	cause := context.Cause(evicted.ctx)
	if !errors.Is(cause, errEvicted) || f.CanSend() || redialPause(1, cause) < time.Minute {
		t.Errorf("the session ended with %v; the bot can send: %t", cause, f.CanSend())
	}
}

func TestSubscribingGoesOnAfterRefusals(t *testing.T) {
	f := start(t, func(f *fixture) {
		f.server.Inject(emulator.Fault{Kind: emulator.Refuse, Cmd: cmdSubscribe, Code: codeSystemBusy, Times: 2})
	})
	f.ask()
	if pause := redialPause(1, &refusal{code: codeTooFrequent}); pause < rateLimitPause/2 {
		t.Errorf("a throttled subscription is repeated after %v", pause)
	}
}

func TestASocketThatAnswersNoPingIsReplaced(t *testing.T) {
	f := start(t, func(f *fixture) {
		f.timing.ping = 10 * time.Millisecond
		f.timing.answer = 500 * time.Millisecond
		f.server.Inject(emulator.Fault{Kind: emulator.Ignore, Cmd: cmdPing})
	})
	next(f, f.sink.resumed)
}

func TestDiagnoseEvictsNoDaemon(t *testing.T) {
	f := start(t)
	for _, failure := range []error{nil, errors.New("permission denied")} {
		doctor := newAdapter(f.server)
		doctor.options.TryCredentials = true
		doctor.options.DaemonRuns = func(context.Context) (bool, error) { return failure == nil, failure }
		if found := doctor.Diagnose(t.Context())[0]; !strings.Contains(found.Detail, "not tried") {
			t.Errorf("got %+v", found)
		}
	}
	if found := newAdapter(f.server).Diagnose(t.Context())[0]; !strings.Contains(found.Fix, "--connect") || !found.Minor {
		t.Errorf("beside a daemon that it cannot see, got %+v", found)
	}
	subscriptions, _ := f.server.Subscriptions()
	f.assertEqual("subscriptions", subscriptions, 1)
}

func TestPacingKeepsAChatUnderItsRateLimit(t *testing.T) {
	f := start(t)
	f.server.Configure(func(s *emulator.Settings) { s.RateLimits = true })
	to := f.ask()
	to.ReplyTo = ""
	for range 40 {
		_, err := f.Send(chat.WithPriority(t.Context(), chat.AnswerPriority), f.answerPart(to, ""))
		if _, busy := errors.AsType[*chat.BusyError](err); !busy {
			f.must(err)
		}
	}
	f.assertEqual("refusals", f.server.Refusals(), []string(nil))
}
