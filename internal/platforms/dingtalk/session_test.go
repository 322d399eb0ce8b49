package dingtalk

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	fake "gatewayd/test/dingtalk"
)

func TestTheSuccessorIsDialledBeforeARoutineDisconnect(t *testing.T) {
	s := newFixture(t).connect()
	s.server.AnnounceDisconnect()
	s.awaitSockets(2, 1)
	s.await("the ack", s.dm.Say("hello").Acked)
	assertEqual(t, s.Problems(), nil)
	assertEqual(t, len(s.resumed), 0)
}

func TestADeafSocketIsReplacedAtItsAge(t *testing.T) {
	s := newFixture(t, func(o *Options) { o.Config.MaxConnectionAge = 200 * time.Millisecond }).connect()
	s.server.Configure(func(c *fake.Settings) { c.RedeliverAfter = 50 * time.Millisecond })
	s.server.DeafenSockets()
	s.await("the ack", s.dm.Say("hello").Acked)
	s.awaitSockets(1, 1)
}

func TestAnOldSocketStaysUntilItHasASuccessor(t *testing.T) {
	s := newFixture(t, func(o *Options) { o.Config.MaxConnectionAge = 200 * time.Millisecond }).connect()
	outage := s.server.Inject(fake.Fault{Kind: fake.ServerError, Paths: []string{fake.PathOpen}})
	assertEqual(t, outage.WaitHits(patience, 2), true)
	s.await("the ack", s.dm.Say("hello").Acked)
	assertEqual(t, s.Problems(), nil)
}

func TestADroppedSocketIsReportedAndRedialled(t *testing.T) {
	s := newFixture(t).connect()
	outage := s.server.Inject(fake.Fault{Kind: fake.ServerError, Paths: []string{fake.PathOpen}})
	s.server.DropSockets()
	assertEqual(t, outage.WaitHits(patience, 2), true)
	s.assertProblem("system.error")
	outage.Lift()
	receiveFrom(t, s.resumed)
	s.await("the ack", s.dm.Say("back").Acked)
}

func TestRediallingNeverStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()
		var lastDial time.Time
		metrics := platforms.NewMetrics(prometheus.NewRegistry()).Bot("bot")
		platforms.Reconnector{
			Health: newHealth(zap.NewNop(), metrics).socket,
			Pause:  redialPause,
			Dial: func(context.Context) (platforms.Session, error) {
				lastDial = time.Now()
				return nil, &apiError{status: http.StatusBadGateway}
			},
		}.Run(ctx)
		if ctx.Err() == nil || time.Since(lastDial) > time.Minute {
			t.Errorf("the last dial was %v before the end, and the context has ended: %v", time.Since(lastDial), ctx.Err())
		}
	})
}

func TestFramesThatAreNoMessages(t *testing.T) {
	s := newFixture(t).connect()
	ping := s.server.Publish("SYSTEM", "ping", `{"opaque":"1"}`)
	unknown := s.server.Publish("EVENT", "chat_update_title", `{}`)
	for _, data := range []string{`{"msgId":`, `{}`, `null`} {
		s.await("the ack", s.server.Publish("CALLBACK", fake.TopicMessages, data).Acked)
		assertEqual(t, receiveFrom(t, s.malformed) != nil, true)
	}
	assertEqual(t, ping.Ack().Data, `{"opaque":"1"}`)
	assertEqual(t, unknown.Ack().Code, http.StatusNotFound)
}

func TestAMessageThatIsSentOnceOutlastsAFailingStore(t *testing.T) {
	s := newFixture(t)
	var attempts atomic.Int64
	s.onAccept = func(chat.Message) error {
		if attempts.Add(1) <= 2 {
			return errors.New("the disk is full")
		}
		return nil
	}
	s.connect()
	for i := range 200 {
		s.dm.Say(strconv.Itoa(i))
	}
	for i := range 200 {
		assertEqual(t, receiveFrom(t, s.messages).Text, strconv.Itoa(i))
	}
}

func TestAMessageThatComesWhileDrainingIsKept(t *testing.T) {
	s := newFixture(t)
	r := newReceiver(s.Adapter, s)
	r.queue.Drain(t.Context())
	acknowledged := false
	const event = `{"msgId": "m", "conversationId": "c", "senderId": "s", "msgtype": "text", "text": {"content": "late"}}`
	r.receive(t.Context(), []byte(event), func() { acknowledged = true })
	assertEqual(t, receiveFrom(t, s.messages).Text, "late")
	assertEqual(t, acknowledged, true)
}

func TestASpentInboundQuotaIsAProblem(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Configure(func(c *fake.Settings) { c.InboundQuotaSpent = true })
	s.await("the ack", s.dm.Say("hello").Acked)
	s.assertProblem("20001")
	assertEqual(t, len(s.messages), 0)

	s.server.Configure(func(c *fake.Settings) { c.InboundQuotaSpent = false })
	s.ask(s.dm)
	assertEqual(t, s.Problems(), nil)
}

func TestARepeatedClickIsOnePress(t *testing.T) {
	s := newFixture(t).connect()
	group := s.server.NewGroup("alice")
	const label, action = "/approve ［all］ #press/0123456789abcdef/x", "answer:a b/%+:1"
	id := s.mustDeliver(chat.Reply{Key: "ask", To: s.ask(group), Card: &chat.Card{
		Title: "Which?", Text: "```\nan open fence", Buttons: []chat.Button{{Label: label, Action: action}},
	}})
	click, err := group.Click("bob", fromBot(group)[0].ID, label)
	s.must(err)
	bob := chat.Person{ID: chat.UserID(fake.UserID("bob")), Name: "bob"}
	assertEqual(t, receiveFrom(t, s.presses), chat.Press{Action: action, Person: bob, Chat: chat.ChatID(group.ID), Message: id})
	s.await("the toast", func() bool { return len(fromBot(group)) == 2 })

	assertEqual(t, strings.HasPrefix(group.Messages()[2].Text, "“/approve"), true)

	click.Repeat()
	s.ask(group)
	s.StopReceiving(t.Context())
	assertEqual(t, []int{len(s.presses), len(s.messages), len(fromBot(group)), s.server.QuotaUsed()}, []int{0, 0, 2, 0})
}
