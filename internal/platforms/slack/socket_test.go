package slack

import (
	"context"
	"strconv"
	"testing"
	"time"

	"gatewayd/internal/chat"
	fake "gatewayd/test/slack"
)

// blockSlowMessage makes Accept wait for release when it is given the text "slow".
func (s *fixture) blockSlowMessage() (entered, release chan struct{}) {
	entered, release = make(chan struct{}, 1), make(chan struct{})
	s.onAccept = func(_ context.Context, m chat.Message) error {
		if m.Text == "slow" {
			entered <- struct{}{}
			<-release
		}
		return nil
	}
	return entered, release
}

func TestASlowCommitHoldsUpOnlyItsOwnChannel(t *testing.T) {
	s := newFixture(t)
	entered, release := s.blockSlowMessage()
	s.connect().reply(chat.Reply{To: addressOf(s.direct), Card: &chat.Card{Title: "Run?", Buttons: []chat.Button{{Label: "Yes", Action: "y"}}}})
	slow := s.direct.Say("slow")
	receiveFrom(t, entered)
	for i := range 20 {
		s.direct.Say(strconv.Itoa(i))
	}
	s.awaitAcks(s.channel.Say("elsewhere").Events...)
	_, err := s.direct.Click("ada", s.direct.Messages()[0].ID, "Yes")
	assertEqual(t, slow.Events[0].Acked(), false)
	close(release)
	s.must(err)
	assertEqual(t, []string{receiveFrom(t, s.messages).Text, receiveFrom(t, s.messages).Text}, []string{"elsewhere", "slow"})
	for i := range 20 {
		assertEqual(t, receiveFrom(t, s.messages).Text, strconv.Itoa(i))
	}
}

func TestRedials(t *testing.T) {
	for name, cut := range map[string]func(*fake.App){
		"dropped":   (*fake.App).DropSockets,
		"half-open": (*fake.App).SilenceSockets,
		"disabled":  func(a *fake.App) { a.Disconnect("link_disabled") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t)
			s.socket.silence = 2 * time.Second
			assertEqual(t, s.connect().Problems(), nil)
			outage := s.server.Inject(fake.Fault{Kind: fake.ServerError, Route: "apps.connections.open"})
			cut(s.app)
			s.awaitProblem("500")
			outage.Lift()
			receiveFrom(t, s.resumed)
			assertEqual(t, s.Problems(), nil)
			s.awaitAcks(s.direct.Say("back").Events...)
		})
	}
}

func TestARefreshLeavesNoGap(t *testing.T) {
	s := connected(t)
	s.app.Disconnect("warning")
	s.eventually("both connections", func() bool { return s.app.Connections() == 2 })
	s.eventually("the old one's end", func() bool { return s.app.Connections() == 1 })
	assertEqual(t, s.Problems(), nil)
	assertEqual(t, len(s.resumed), 0)
	s.awaitAcks(s.direct.Say("hello").Events...)
}

func TestAWrongTokenIsNamed(t *testing.T) {
	for key, spoil := range map[string]func(*Options){
		"bot_token": func(o *Options) { o.Config.BotToken = "xoxb-wrong" },
		"app_token": func(o *Options) { o.Config.AppToken = "xapp-wrong" },
	} {
		t.Run(key, func(t *testing.T) {
			s := newFixture(t, spoil)
			s.must(s.Connect(t.Context(), s))
			s.awaitProblem(key)
		})
	}
}

func TestAnIdleBotNoticesARevokedToken(t *testing.T) {
	s := newFixture(t)
	s.identity.interval = 50 * time.Millisecond
	s.connect().app.SetRevoked(true)
	s.awaitProblem("token_revoked")
	s.app.SetRevoked(false)
	s.eventually("recovery", func() bool { return s.Problems() == nil })
}

func TestDisconnectEndsAHungDial(t *testing.T) {
	s := newFixture(t)
	hang := s.server.Inject(fake.Fault{Kind: fake.Hang})
	s.must(s.Connect(t.Context(), s))
	s.eventually("a call", func() bool { return hang.Hits() > 0 })
	s.must(s.Disconnect(t.Context()))
	assertEqual(t, s.Problems(), []string{notConnected})
}
