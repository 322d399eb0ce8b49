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
	s := newScene(t)
	s.failing.Store(true)
	s.ann.Say("one")
	s.ann.Say("two")
	s.connect().awaitProblem("disk full")
	s.equal(s.bot.Pending(), 2)

	s.failing.Store(false)
	s.equal([]string{s.heard().Text, s.heard().Text}, []string{"one", "two"})
	s.equal(s.bot.WaitConfirmed(patience), true)
	s.awaitProblem("")
	s.equal(s.resumed.Load(), int32(1))
}

func TestStoppingConfirmsTheUpdateInHandAndNoMore(t *testing.T) {
	s := newScene(t)
	inHand, proceed := make(chan struct{}), make(chan struct{})
	s.storing = func() { close(inHand); <-proceed }
	s.ann.Say("one")
	s.ann.Say("two")
	var listener platforms.Listener
	s.Listen = func(ctx context.Context, sink chat.Sink) platforms.Listener {
		listener = s.listen(ctx, sink)
		return listener
	}
	next(s.connect(), inHand)
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	listener.Drain(impatient)
	close(proceed)
	s.StopReceiving(t.Context())
	s.equal(s.bot.Pending(), 1)
	s.equal(s.Problems(), []string{notPolling})
	s.reply(chat.Reply{Text: "still sending"})
	s.equal(s.replica().connect().heard().Text, "two")
}

func TestPollingOutlastsFaults(t *testing.T) {
	for name, kind := range map[string]fake.FaultKind{"5xx": fake.ServerError, "429": fake.RateLimited, "lost": fake.ResponseLost} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			fault := s.server.Inject(fake.Fault{Kind: kind, Method: "getUpdates"})
			s.ann.Say("hi")
			s.connect().awaitProblem("getUpdates")
			fault.Lift()
			s.equal(s.heard().Text, "hi")
			s.awaitProblem("")
		})
	}
}

func TestARedeliveryKeepsItsID(t *testing.T) {
	s := newScene(t)
	s.server.Inject(fake.Fault{Kind: fake.Redeliver, Method: "getUpdates", Times: 2})
	s.ann.Say("hi")
	s.equal(s.connect().heard(), s.heard())
	s.equal(s.bot.WaitConfirmed(patience), true)
}

func TestProblemsNameTheirCause(t *testing.T) {
	s := newScene(t).connect()
	s.bot.WaitPolling(patience)
	s.bot.SetRevoked(true)
	s.awaitProblem("check bot_token")
	s.bot.SetWebhook("https://example.com/hook")
	s.bot.SetRevoked(false)
	s.awaitProblem("deleteWebhook")
	s.bot.SetWebhook("")
	s.awaitProblem("")
	s.bot.WaitPolling(patience)
	s.replica().connect()
	s.awaitProblem("another program")
}

func TestOnlyTheHolderPolls(t *testing.T) {
	grants := make(chan context.Context)
	released := make(chan struct{}, 8)
	s := newScene(t, func(o *Options) {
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
	s.equal(s.server.Calls()["getUpdates"], 0)

	held, lose := context.WithCancel(t.Context())
	grants <- held
	s.ann.Say("hi")
	s.equal(s.heard().Text, "hi")
	lose()
	next(s, released)
	s.awaitProblem("")

	grants <- t.Context()
	s.StopReceiving(t.Context())
	next(s, released)
}

func TestALeaseThatFailsIsAProblem(t *testing.T) {
	newScene(t, func(o *Options) {
		o.Hold = func(context.Context) (context.Context, func(), error) { return nil, nil, errors.New("database down") }
	}).connect().awaitProblem("database down")
}

func TestAMalformedUpdateBlocksNothing(t *testing.T) {
	s := newScene(t).connect()
	s.bot.Push("message", "nonsense")
	s.bot.Push("message", struct{}{})
	s.ann.Say("hi")
	s.equal(s.heard().Text, "hi")
	s.equal(len(s.malformed), 2)
}

func TestExamine(t *testing.T) {
	s := newScene(t)
	faults := func() (subjects []string) {
		for _, f := range s.Diagnose(t.Context()) {
			s.keepsSecret(f)
			if f.Fix != "" {
				subjects = append(subjects, f.Subject)
			}
		}
		return subjects
	}
	s.equal(faults(), []string(nil))
	s.bot.SetPrivacy(true)
	s.bot.SetWebhook("https://example.com/" + s.bot.Token)
	s.equal(faults(), []string{"polling", "groups"})
	s.bot.SetRevoked(true)
	s.equal(faults(), []string{"credentials"})
	s.server.Inject(fake.Fault{Kind: fake.ResponseLost})
	s.equal(faults(), []string{"connection"})
	s.equal(s.server.Calls()["getUpdates"], 0)
}

func TestValidate(t *testing.T) {
	for token, valid := range map[string]bool{"12:AA_b-c": true, "bot12:AAbc": false, "AAbc": false, "12:AA/bc": false} {
		var said string
		Config{BotToken: token}.Validate(func(key, cause, mend string) { said = key + cause + mend })
		if (said == "") != valid || strings.Contains(said, token) {
			t.Errorf("%s: %q", token, said)
		}
	}
}
