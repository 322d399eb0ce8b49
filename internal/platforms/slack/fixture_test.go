package slack

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
	"gatewayd/internal/platforms"
	fake "gatewayd/test/slack"
)

const testTimeout = 30 * time.Second

var _ interface {
	chat.Adapter
	chat.Previewer
	chat.Expander
	chat.Fetcher
	chat.Downloader
	chat.HistoryReader
	chat.Diagnoser
} = (*Adapter)(nil)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture holds an adapter and an emulated workspace. It is also the adapter's sink, and records what arrives.
type fixture struct {
	*Adapter
	t               *testing.T
	server          *fake.Server
	app             *fake.App
	direct, channel *fake.Chat

	onAccept  func(context.Context, chat.Message) error
	messages  chan chat.Message
	presses   chan chat.Press
	recalls   chan chat.MessageID
	reactions chan chat.Reaction
	resumed   chan struct{}
	malformed chan error
}

// newFixture returns a fixture whose adapter is not connected yet.
func newFixture(t *testing.T, adjust ...func(*Options)) *fixture {
	t.Parallel()
	server, err := fake.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	app := server.AddApp("gatewayd")
	app.SetClock(fake.Clock{PingInterval: time.Second, AckTimeout: testTimeout, Retries: []time.Duration{time.Second, time.Second, time.Second}})
	o := Options{
		Bot: "main", Config: Config{BotToken: app.BotToken, AppToken: app.AppToken, Domain: server.URL}, Log: zap.NewNop(),
		Metrics: platforms.NewMetrics(prometheus.NewRegistry()), PoolMetrics: executor.NewMetrics(nil),
	}
	for _, f := range adjust {
		f(&o)
	}
	s := &fixture{
		Adapter: New(o), t: t, server: server, app: app, direct: app.Direct("ada"), channel: server.NewGroup("ada", app),
		messages: make(chan chat.Message, 1000), presses: make(chan chat.Press, 10), recalls: make(chan chat.MessageID, 10),
		reactions: make(chan chat.Reaction, 10), resumed: make(chan struct{}, 100), malformed: make(chan error, 10),
	}
	t.Cleanup(func() { s.must(s.Disconnect(context.Background())) })
	return s
}

func connected(t *testing.T, adjust ...func(*Options)) *fixture {
	return newFixture(t, adjust...).connect()
}

func (s *fixture) connect() *fixture {
	s.must(s.Connect(s.t.Context(), s))
	receiveFrom(s.t, s.resumed)
	return s
}

func (s *fixture) Accept(ctx context.Context, m chat.Message) error {
	if s.onAccept != nil {
		if err := s.onAccept(ctx, m); err != nil {
			return err
		}
	}
	s.messages <- m
	return nil
}

func (s *fixture) Press(_ context.Context, p chat.Press) (string, error) {
	s.presses <- p
	return "Noted <!here>", nil
}

func (s *fixture) Departed(context.Context, chat.UserID) error { return nil }

func (s *fixture) Recall(_ context.Context, id chat.MessageID) error { s.recalls <- id; return nil }
func (s *fixture) React(_ context.Context, r chat.Reaction) error    { s.reactions <- r; return nil }
func (s *fixture) Recheck(int)                                       {}

func (*fixture) Opened(context.Context, chat.Opening) error    { return nil }
func (*fixture) Choose(context.Context, chat.MenuChoice) error { return nil }
func (s *fixture) Resumed()                                    { s.resumed <- struct{}{} }
func (s *fixture) Malformed(cause error)                       { s.malformed <- cause }

func (s *fixture) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func receiveFrom[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(testTimeout):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func assertEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// eventually polls until holds returns true. It is for health and sessions, which give no signal.
func (s *fixture) eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(testTimeout); !holds(); <-time.After(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("never saw %s; problems: %q", what, s.Problems())
		}
	}
}

func (s *fixture) awaitProblem(text string) {
	s.t.Helper()
	s.eventually(text, func() bool { return strings.Contains(strings.Join(s.Problems(), "\n"), text) })
}

func (s *fixture) awaitAcks(events ...*fake.Event) {
	s.t.Helper()
	for _, e := range events {
		receiveFrom(s.t, e.Settled())
		if !e.Acked() {
			s.t.Fatalf("not acknowledged: %v", e.Acks())
		}
	}
}

func addressOf(c *fake.Chat) chat.Address { return chat.Address{Chat: chat.ChatID(c.ID)} }

// deliver sends parts as the outbox does, including fallbacks, and returns the last message's id.
func (s *fixture) deliver(parts ...chat.Part) (id chat.MessageID) {
	s.t.Helper()
	for _, p := range parts {
		var err error
		id, err = s.Send(s.t.Context(), p)
		if failure, ok := errors.AsType[*chat.SendError](err); ok && len(failure.Replacements) > 0 {
			id, err = s.deliver(failure.Replacements...), nil
		}
		s.must(err)
	}
	return id
}

func (s *fixture) reply(r chat.Reply) chat.MessageID {
	s.t.Helper()
	return s.deliver(s.Split(r)...)
}

func (s *fixture) sendError(p chat.Part) *chat.SendError {
	s.t.Helper()
	_, err := s.Send(s.t.Context(), p)
	failure, ok := errors.AsType[*chat.SendError](err)
	if !ok {
		s.t.Fatalf("Send returned %v, want a SendError", err)
	}
	return failure
}

// botTexts lists the texts that bots sent in a chat.
func botTexts(c *fake.Chat) (texts []string) {
	for _, m := range c.Messages() {
		if m.FromBot {
			texts = append(texts, m.Text)
		}
	}
	return texts
}
