package telegram

import (
	"context"
	"errors"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	fake "gatewayd/test/telegram"
)

func TestAnUpdateIsConfirmedOnlyOnceStored(t *testing.T) {
	s := newFixture(t)
	s.failing.Store(true)
	s.ann.Say("one")
	s.ann.Say("two")
	s.connect().awaitProblem("disk full")
	s.assertEqual(s.bot.Pending(), 2)

	s.failing.Store(false)
	s.assertEqual([]string{s.nextMessage().Text, s.nextMessage().Text}, []string{"one", "two"})
	s.assertEqual(s.bot.WaitConfirmed(testTimeout), true)
	s.awaitProblem("")
	s.assertEqual(s.resumed.Load(), int32(1))
}

func TestStoppingConfirmsOnlyTheStoredUpdate(t *testing.T) {
	s := newFixture(t)
	storing, proceed := make(chan struct{}), make(chan struct{})
	s.storing = func() { close(storing); <-proceed }
	s.ann.Say("one")
	s.ann.Say("two")
	var listener platforms.Listener
	s.Listen = func(ctx context.Context, sink chat.Sink) platforms.Listener {
		listener = s.listen(ctx, sink)
		return listener
	}
	receiveFrom(s.connect(), storing)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	listener.Drain(cancelled)
	close(proceed)
	s.StopReceiving(t.Context())
	s.assertEqual(s.bot.Pending(), 1)
	s.assertEqual(s.Problems(), []string{notPolling})
	s.reply(chat.Reply{Text: "still sending"})
	s.assertEqual(s.replica().connect().nextMessage().Text, "two")
}

func TestPollingRecoversFromFaults(t *testing.T) {
	for name, kind := range map[string]fake.FaultKind{"5xx": fake.ServerError, "429": fake.RateLimited, "lost": fake.ResponseLost} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			fault := s.server.Inject(fake.Fault{Kind: kind, Method: "getUpdates"})
			s.ann.Say("hi")
			s.connect().awaitProblem("getUpdates")
			fault.Lift()
			s.assertEqual(s.nextMessage().Text, "hi")
			s.awaitProblem("")
		})
	}
}

func TestARedeliveryKeepsItsID(t *testing.T) {
	s := newFixture(t)
	s.server.Inject(fake.Fault{Kind: fake.Redeliver, Method: "getUpdates", Times: 2})
	s.ann.Say("hi")
	s.assertEqual(s.connect().nextMessage(), s.nextMessage())
	s.assertEqual(s.bot.WaitConfirmed(testTimeout), true)
}

func TestProblemsNameTheirCause(t *testing.T) {
	s := newFixture(t).connect()
	s.bot.WaitPolling(testTimeout)
	s.bot.SetRevoked(true)
	s.awaitProblem("check bot_token")
	s.bot.SetWebhook("https://example.com/hook")
	s.bot.SetRevoked(false)
	s.awaitProblem("deleteWebhook")
	s.bot.SetWebhook("")
	s.awaitProblem("")
	s.bot.WaitPolling(testTimeout)
	s.replica().connect()
	s.awaitProblem("another program")
}

func TestOnlyTheLockHolderPolls(t *testing.T) {
	grants := make(chan context.Context)
	released := make(chan struct{}, 8)
	s := newFixture(t, func(o *Options) {
		o.Hold = func(ctx context.Context) (context.Context, func(), error) {
			select {
			case held := <-grants:
				return held, func() { released <- struct{}{} }, nil
			case <-ctx.Done():
				return nil, nil, ctx.Err()
			}
		}
	}).connect()
	s.awaitProblem("")
	s.reply(chat.Reply{Text: "standing by"})
	s.assertEqual(s.server.Calls()["getUpdates"], 0)

	held, lose := context.WithCancel(t.Context())
	grants <- held
	s.ann.Say("hi")
	s.assertEqual(s.nextMessage().Text, "hi")
	lose()
	receiveFrom(s, released)
	s.awaitProblem("")

	grants <- t.Context()
	s.StopReceiving(t.Context())
	receiveFrom(s, released)
}

func TestAFailureToTakeThePollingLockIsAProblem(t *testing.T) {
	newFixture(t, func(o *Options) {
		o.Hold = func(context.Context) (context.Context, func(), error) { return nil, nil, errors.New("database down") }
	}).connect().awaitProblem("database down")
}

func TestAMalformedUpdateBlocksNothing(t *testing.T) {
	s := newFixture(t).connect()
	s.bot.Push("message", "nonsense")
	s.bot.Push("message", struct{}{})
	s.ann.Say("hi")
	s.assertEqual(s.nextMessage().Text, "hi")
	s.assertEqual(len(s.malformed), 2)
}

func TestDiagnose(t *testing.T) {
	s := newFixture(t)
	faults := func() (subjects []string) {
		for _, f := range s.Diagnose(t.Context()) {
			s.assertNoToken(f)
			if f.Fix != "" {
				subjects = append(subjects, f.Subject)
			}
		}
		return subjects
	}
	s.assertEqual(faults(), []string(nil))
	s.bot.SetPrivacy(true)
	s.bot.SetWebhook("https://example.com/" + s.bot.Token)
	s.assertEqual(faults(), []string{"polling", "groups"})
	s.bot.SetRevoked(true)
	s.assertEqual(faults(), []string{"credentials"})
	s.server.Inject(fake.Fault{Kind: fake.ResponseLost})
	s.assertEqual(faults(), []string{"connection"})
	s.assertEqual(s.server.Calls()["getUpdates"], 0)
}

func TestIdentityLeavesOutTheSecret(t *testing.T) {
	key, id := Config{BotToken: "12:AAbc"}.Identity()
	if key != "bot_token" || id != "12" {
		t.Errorf("got %q and %q, want bot_token and 12", key, id)
	}
}

func TestValidate(t *testing.T) {
	for token, valid := range map[string]bool{"12:AA_b-c": true, "bot12:AAbc": false, "AAbc": false, "12:AA/bc": false} {
		var said string
		Config{BotToken: token}.Validate(func(key, cause, fix string) { said = key + cause + fix })
		if (said == "") != valid || strings.Contains(said, token) {
			t.Errorf("%s: %q", token, said)
		}
	}
}
